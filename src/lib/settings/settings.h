/* The inside of nz_settings. Every reader accepts NULL, which means the defaults. */
#pragma once

#include "lib/settings/layer.h"

/* Assignment copies it. */
struct nz_settings {
    nz_layer given, preset;
    nz_image tables[NZ_TABLE_COUNT]; /* with a NULL format where there is none */
};

/* The value in force; its text is NULL if there is none. */
nz_value nz_settings_value(const nz_settings *settings, nz_key_id key);
/* Whether the caller or a preset gave one. */
bool nz_settings_has(const nz_settings *settings, nz_key_id key);
/* Whether going from `a` to `b` changes this setting. Neither may be NULL. */
bool nz_settings_differ(const nz_settings *a, const nz_settings *b, nz_key_id key);
double nz_settings_number(const nz_settings *settings, nz_key_id key);
/* An integer, or `automatic` where it is auto. */
uint64_t nz_settings_integer(const nz_settings *settings, nz_key_id key, uint64_t automatic);

/* NULL if no pixels were given. */
const nz_image *nz_settings_table(const nz_settings *settings, nz_table_id table);

/* Infinite bounds are unset, whatever their sign. */
double nz_settings_min(const nz_settings *settings);
double nz_settings_max(const nz_settings *settings);
nz_status nz_settings_check_bounds(const nz_settings *settings);
