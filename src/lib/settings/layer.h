/* Values from one source: the caller, or a preset file. */
#pragma once

#include "lib/settings/setting_table.h"
#include "lib/settings/setting_text.h"

#include <limits.h>

typedef struct nz_value {
    const char *text; /* NULL if it is not set */
    double parts[NZ_MAX_PARTS];
} nz_value;

/* It holds no pointer, so that a change allocates nothing and assignment copies it. Zero is empty.
 */
typedef struct nz_layer {
    struct {
        uint16_t start, size; /* of its text in `texts`; no size if it is not set */
        double parts[NZ_MAX_PARTS];
    } values[NZ_KEY_COUNT];
    uint16_t used;
    char texts[5 * PATH_MAX];
} nz_layer;

/* NULL unsets the value. A failure changes nothing. */
nz_status nz_layer_set(nz_layer *layer, nz_key_id key, const char *text);
nz_value nz_layer_get(const nz_layer *layer, nz_key_id key);
