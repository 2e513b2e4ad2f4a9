/* The inside of nz_settings. Every reader accepts NULL, which means the defaults. */
#pragma once

#include "lib/settings/setting_table.h"
#include "lib/settings/setting_text.h"

typedef struct nz_value {
    char *text; /* NULL if it is not set */
    double parts[NZ_MAX_PARTS];
    bool was_unset; /* by the caller, as against never mentioned */
} nz_value;

/* Values from one source: the caller, or a preset file. */
typedef struct nz_layer {
    nz_value values[NZ_KEY_COUNT];
} nz_layer;

nz_status nz_layer_set(nz_layer *layer, nz_key_id key, const char *text);
void nz_layer_clear(nz_layer *layer);

/* The value in force; its text is NULL if there is none. */
nz_value nz_settings_value(const nz_settings *settings, nz_key_id key);
/* Whether the caller or a preset gave one. */
bool nz_settings_has(const nz_settings *settings, nz_key_id key);
bool nz_settings_was_unset(const nz_settings *settings, nz_key_id key);
double nz_settings_number(const nz_settings *settings, nz_key_id key);
/* An integer, or `automatic` where it is auto. */
uint64_t nz_settings_integer(const nz_settings *settings, nz_key_id key, uint64_t automatic);

/* NULL if no pixels were given. */
const nz_image *nz_settings_table(const nz_settings *settings, nz_table_id table);

/* Infinite bounds are unset, whatever their sign. */
double nz_settings_min(const nz_settings *settings);
double nz_settings_max(const nz_settings *settings);
nz_status nz_settings_check_bounds(const nz_settings *settings);
