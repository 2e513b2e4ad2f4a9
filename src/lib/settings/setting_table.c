#include "lib/settings/setting_table.h"

#include "lib/base/error.h"
#include "lib/base/suggestion.h"

#include <math.h>
#include <string.h>

#define CHOICES(...)                                                                               \
    .type = NZ_SETTING_CHOICE, .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define NUMBER(low, high) .type = NZ_SETTING_NUMBER, .minimum = (low), .maximum = (high)
#define INTEGER(low, high) .type = NZ_SETTING_INTEGER, .minimum = (low), .maximum = (high)
#define MOST_BYTES 0x1p50

#define STAGE_OF_rule NZ_STAGE_COMPACTOR
#define STAGE_OF_lists NZ_STAGE_COMPACTOR
#define STAGE_OF_memory NZ_STAGE_COMPACTOR
#define STAGE_OF_blobs NZ_STAGE_BLOBS
#define STAGE_OF_geometry NZ_STAGE_GEOMETRY
#define STAGE_OF_camera NZ_STAGE_CAMERA

static const nz_setting table[NZ_KEY_COUNT] = {
#define NZ_DECLARE(key, group_name, ...)                                                           \
    {__VA_ARGS__, .group = #group_name, .stage = STAGE_OF_##group_name},
#include "lib/settings/setting_list.h"
#undef NZ_DECLARE
};

const nz_setting *nz_setting_of(nz_key_id key)
{
    return &table[key];
}

const nz_setting *nz_setting_at(size_t index)
{
    return index < NZ_KEY_COUNT ? &table[index] : NULL;
}

const nz_setting *nz_group_setting_at(const char *group, size_t index)
{
    for (const nz_setting *setting = table; group && setting < table + NZ_KEY_COUNT; setting++)
        if (strcmp(setting->group, group) == 0 && index-- == 0)
            return setting;
    return NULL;
}

nz_status nz_setting_find(const char *name, nz_key_id *key)
{
    if (!name)
        return nz_fail(NZ_ERROR_ARGUMENT, "the setting's name is NULL");
    nz_suggestion nearest = {name};
    for (*key = 0; *key < NZ_KEY_COUNT; ++*key)
        if (strcmp(name, table[*key].name) == 0)
            return NZ_OK;
    for (int i = 0; i < NZ_KEY_COUNT; i++)
        nz_suggest(&nearest, table[i].name);
    if (nearest.best)
        return nz_fail(NZ_ERROR_ARGUMENT, "there is no setting '%s'; did you mean '%s'?", name,
                       nearest.best);
    return nz_fail(NZ_ERROR_ARGUMENT,
                   "there is no setting '%.80s'; 'nonzero replay --help' lists them", name);
}

nz_status nz_table_find(const char *name, nz_table_id *id)
{
    nz_key_id key;
    NZ_TRY(nz_setting_find(name, &key));
    if (table[key].type != NZ_SETTING_TABLE)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "%s is not a table; the tables are mask, min-map and reference-image", name);
    *id = (nz_table_id)(key - NZ_KEY_MASK);
    return NZ_OK;
}

const char *nz_table_name(nz_table_id id)
{
    return table[NZ_KEY_MASK + id].name;
}
