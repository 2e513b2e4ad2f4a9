/* Finding a setting. */
#pragma once

#include "lib/settings/choices.h"

#include <nonzero/settings.h>

typedef enum nz_key_id {
#define NZ_DECLARE(key, ...) NZ_KEY_##key,
#include "lib/settings/setting_list.h"
#undef NZ_DECLARE
    NZ_KEY_COUNT,
} nz_key_id;

typedef enum nz_table_id {
    NZ_TABLE_MASK,
    NZ_TABLE_MIN_MAP,
    NZ_TABLE_BACKDROP,
    NZ_TABLE_COUNT,
} nz_table_id;

const nz_setting *nz_setting_of(nz_key_id key);

/* The error suggests the nearest name. */
nz_status nz_setting_find(const char *name, nz_key_id *key);
nz_status nz_table_find(const char *name, nz_table_id *id);
const char *nz_table_name(nz_table_id id);
