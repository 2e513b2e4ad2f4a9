/* The one declaration of each setting. */
#ifndef NZ_SETTINGS_SETTING_TABLE_H
#define NZ_SETTINGS_SETTING_TABLE_H

#include "lib/settings/choices.h"

#include <nonzero/settings.h>

typedef enum nz_key_id {
    NZ_KEY_MIN,
    NZ_KEY_MAX,
    NZ_KEY_INVERT,
    NZ_KEY_CHANNEL,
    NZ_KEY_HUE,
    NZ_KEY_SATURATION,
    NZ_KEY_SHIFT,
    NZ_KEY_ROI,
    NZ_KEY_MASK, /* the tables are consecutive, in the order of nz_table_id */
    NZ_KEY_MIN_MAP,
    NZ_KEY_REFERENCE_IMAGE,
    NZ_KEY_REFERENCE,
    NZ_KEY_ADAPT_RATE,
    NZ_KEY_POLARITY,
    NZ_KEY_VALUE,
    NZ_KEY_COORDS,
    NZ_KEY_CAPACITY,
    NZ_KEY_BACKEND,
    NZ_KEY_THREADS,
    NZ_KEY_SIMD,
    NZ_KEY_MEMORY,
    NZ_KEY_FRAME_SLOTS,
    NZ_KEY_LIST_SLOTS,
    NZ_KEY_RECORD_RESERVE,
    NZ_KEY_MEMORY_LIMIT,
    NZ_KEY_PRESET_FILE,
    NZ_KEY_COUNT,
} nz_key_id;

typedef enum nz_table_id {
    NZ_TABLE_MASK,
    NZ_TABLE_MIN_MAP,
    NZ_TABLE_BACKDROP,
    NZ_TABLE_COUNT,
} nz_table_id;

/* The error suggests the nearest name. */
nz_status nz_setting_find(const char *name, nz_key_id *key);
nz_status nz_table_find(const char *name, nz_table_id *id);
const char *nz_table_name(nz_table_id id);

#endif
