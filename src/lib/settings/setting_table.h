/* The one declaration of each setting. */
#ifndef NZ_SETTINGS_SETTING_TABLE_H
#define NZ_SETTINGS_SETTING_TABLE_H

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

/* Indices of choices. Those of `reference` and `polarity` are in job.h. */
enum {
    NZ_CHANNEL_AUTO,
    NZ_CHANNEL_LUMA,
    NZ_CHANNEL_MAX,
    NZ_CHANNEL_RED,
    NZ_CHANNEL_GREEN,
    NZ_CHANNEL_BLUE,
    NZ_CHANNEL_ALPHA,
};
enum {
    NZ_VALUE_SAMPLE,
    NZ_VALUE_SIGNAL
};
enum {
    NZ_WANT_COORDS_AUTO,
    NZ_WANT_XY,
    NZ_WANT_INDEX,
    NZ_WANT_NO_COORDS
};
enum {
    NZ_BACKEND_AUTO,
    NZ_BACKEND_CUDA,
    NZ_BACKEND_CPU
};
enum {
    NZ_SIMD_AUTO,
    NZ_SIMD_NONE
};
enum {
    NZ_WANT_MEMORY_AUTO,
    NZ_WANT_MANAGED,
    NZ_WANT_PINNED,
    NZ_WANT_DEVICE
};

/* The error suggests the nearest name. */
nz_status nz_setting_find(const char *name, nz_key_id *key);
nz_status nz_table_find(const char *name, nz_table_id *id);
const char *nz_table_name(nz_table_id id);

#endif
