#include "lib/settings/setting_table.h"

#include "lib/base/error.h"

#include <math.h>
#include <string.h>

#define CHOICES(...)                                                                               \
    .type = NZ_SETTING_CHOICE, .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define NUMBER(low, high) .type = NZ_SETTING_NUMBER, .minimum = (low), .maximum = (high)
#define INTEGER(low, high) .type = NZ_SETTING_INTEGER, .minimum = (low), .maximum = (high)
#define MOST_BYTES 0x1p50

static const nz_setting table[NZ_KEY_COUNT] = {
#define NZ_ROW(key, group_name, ...) {__VA_ARGS__, .group = #group_name},
#include "lib/settings/setting_rows.h"
#undef NZ_ROW
};

const nz_setting *nz_setting_of(nz_key_id key)
{
    return &table[key];
}

static const nz_setting *row_among(bool blobs, size_t index)
{
    for (const nz_setting *row = table; row < table + NZ_KEY_COUNT; row++)
        if ((strcmp(row->group, "blobs") == 0) == blobs && index-- == 0)
            return row;
    return NULL;
}

const nz_setting *nz_setting_at(size_t index)
{
    return row_among(false, index);
}

const nz_setting *nz_blob_setting_at(size_t index)
{
    return row_among(true, index);
}

/* Levenshtein distance from `typed` to the name of a setting. */
static size_t edits_between(const char *typed, const char *name)
{
    size_t row[32] = {0}, length = strlen(name);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (*typed != name[j - 1]);
            size_t skip = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replace < skip ? replace : skip;
        }
    }
    return row[length];
}

nz_status nz_setting_find(const char *name, nz_key_id *key)
{
    if (!name)
        return nz_fail(NZ_ERROR_ARGUMENT, "the setting's name is NULL");
    for (int i = 0; i < NZ_KEY_COUNT; i++) {
        if (strcmp(name, table[i].name) == 0) {
            *key = (nz_key_id)i;
            return NZ_OK;
        }
    }
    const char *nearest = NULL;
    size_t fewest = 3;
    for (int i = 0; i < NZ_KEY_COUNT; i++) {
        size_t edits = edits_between(name, table[i].name);
        if (edits < fewest) {
            fewest = edits;
            nearest = table[i].name;
        }
    }
    if (nearest)
        return nz_fail(NZ_ERROR_ARGUMENT, "there is no setting '%s'; did you mean '%s'?", name,
                       nearest);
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
