#include "lib/settings/settings.h"

#include "lib/base/error.h"
#include "lib/base/view.h"
#include "lib/settings/classes.h"
#include "lib/settings/preset.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

nz_status nz_settings_create(nz_settings **settings)
{
    NZ_REQUIRE(settings);
    *settings = calloc(1, sizeof **settings);
    return *settings ? NZ_OK : nz_fail(NZ_ERROR_MEMORY, "out of memory for the settings");
}

nz_status nz_settings_copy(const nz_settings *settings, nz_settings **copy)
{
    NZ_TRY(nz_settings_create(copy));
    if (settings)
        **copy = *settings;
    return NZ_OK;
}

void nz_settings_destroy(nz_settings *settings)
{
    free(settings);
}

static nz_status set_preset(nz_settings *settings, const char *path,
                            nz_status (*read)(const char *, nz_layer *))
{
    nz_layer preset = {0};
    if (path)
        NZ_TRY(read(path, &preset));
    NZ_TRY(nz_layer_set(&settings->given, NZ_KEY_PRESET_FILE, path));
    settings->preset = preset;
    return NZ_OK;
}

nz_status nz_settings_set(nz_settings *settings, const char *name, const char *text)
{
    NZ_REQUIRE(settings);
    nz_key_id key;
    NZ_TRY(nz_setting_find(name, &key));
    if (key == NZ_KEY_PRESET_FILE)
        return set_preset(settings, text, nz_preset_read);
    return nz_layer_set(&settings->given, key, text);
}

nz_status nz_settings_use_preset(nz_settings *settings, const char *name)
{
    NZ_REQUIRE(settings);
    return set_preset(settings, name, nz_preset_read_shipped);
}

nz_status nz_settings_set_number(nz_settings *settings, const char *name, double number)
{
    nz_key_id key;
    NZ_TRY(nz_setting_find(name, &key));
    const char *const *choices = nz_setting_of(key)->choices;
    for (int i = 0; choices && choices[i]; i++)
        if (number == i)
            return nz_settings_set(settings, name, choices[i]);
    char text[NZ_NUMBER_TEXT_BYTES];
    nz_number_text(number, text);
    return nz_settings_set(settings, name, text);
}

nz_value nz_settings_value(const nz_settings *settings, nz_key_id key)
{
    if (settings && settings->given.values[key].size)
        return nz_layer_get(&settings->given, key);
    if (settings && settings->preset.values[key].size)
        return nz_layer_get(&settings->preset, key);
    const nz_setting *setting = nz_setting_of(key);
    nz_value value = {setting->default_text};
    if (value.text)
        (void)nz_setting_parse(setting, value.text, value.parts);
    return value;
}

bool nz_settings_has(const nz_settings *settings, nz_key_id key)
{
    return nz_settings_value(settings, key).text != nz_setting_of(key)->default_text;
}

static bool is_same_image(const nz_image *a, const nz_image *b)
{
    return nz_same_shape(&a->shape, &b->shape) && a->step == b->step &&
           memcmp((const void *)a->planes, (const void *)b->planes, sizeof a->planes) == 0 &&
           memcmp(a->strides, b->strides, sizeof a->strides) == 0;
}

bool nz_settings_differ(const nz_settings *a, const nz_settings *b, nz_key_id key)
{
    nz_value first = nz_settings_value(a, key), second = nz_settings_value(b, key);
    nz_setting_type type = nz_setting_of(key)->type;
    /* A preset counts by the values that it gives, and a table by its pixels. */
    if (key == NZ_KEY_PRESET_FILE)
        return false;
    if (type == NZ_SETTING_TABLE)
        return !is_same_image(&a->tables[key - NZ_KEY_MASK], &b->tables[key - NZ_KEY_MASK]) ||
               (!nz_settings_table(b, (nz_table_id)(key - NZ_KEY_MASK)) && second.text);
    if (!first.text || !second.text)
        return first.text != second.text;
    return type <= NZ_SETTING_CHOICE ? first.parts[0] != second.parts[0]
                                     : strcmp(first.text, second.text) != 0;
}

double nz_settings_number(const nz_settings *settings, nz_key_id key)
{
    return nz_settings_value(settings, key).parts[0];
}

uint64_t nz_settings_integer(const nz_settings *settings, nz_key_id key, uint64_t automatic)
{
    double number = nz_settings_number(settings, key);
    return number == NZ_AUTO ? automatic : (uint64_t)number;
}

const char *nz_settings_get(const nz_settings *settings, const char *name)
{
    nz_key_id key;
    return nz_setting_find(name, &key) == NZ_OK ? nz_settings_value(settings, key).text : NULL;
}

bool nz_settings_is_set(const nz_settings *settings, const char *name)
{
    nz_key_id key;
    return nz_setting_find(name, &key) == NZ_OK && nz_settings_has(settings, key);
}

double nz_settings_get_number(const nz_settings *settings, const char *name)
{
    nz_key_id key;
    if (nz_setting_find(name, &key) != NZ_OK || nz_setting_of(key)->type > NZ_SETTING_CHOICE)
        return NAN;
    return nz_settings_number(settings, key);
}

size_t nz_settings_get_classes(const nz_settings *settings, nz_class classes[NZ_MAX_CLASSES])
{
    const char *text = nz_settings_value(settings, NZ_KEY_CLASSES).text;
    size_t count = 0;
    return text && nz_classes_parse(text, classes, &count) == NZ_OK ? count : 0;
}

nz_status nz_settings_set_table(nz_settings *settings, const char *name, const nz_image *table)
{
    NZ_REQUIRE(settings);
    nz_table_id id;
    NZ_TRY(nz_table_find(name, &id));
    nz_image kept = {0};
    if (table) {
        const nz_format *format;
        if (nz_shape_check(&table->shape, &format) != NZ_OK)
            return nz_fail(NZ_ERROR_ARGUMENT, "%s: %s", name, nz_last_error());
        kept = *table;
        kept.shape.format = format->name; /* the caller's text need not last */
    }
    settings->tables[id] = kept;
    return NZ_OK;
}

const nz_image *nz_settings_table(const nz_settings *settings, nz_table_id table)
{
    return settings && settings->tables[table].shape.format ? &settings->tables[table] : NULL;
}

double nz_settings_min(const nz_settings *settings)
{
    double bound = nz_settings_number(settings, NZ_KEY_MIN);
    return isinf(bound) ? -INFINITY : bound;
}

double nz_settings_max(const nz_settings *settings)
{
    double bound = nz_settings_number(settings, NZ_KEY_MAX);
    return isinf(bound) ? INFINITY : bound;
}

nz_status nz_settings_check_bounds(const nz_settings *settings)
{
    if (nz_settings_min(settings) <= nz_settings_max(settings))
        return NZ_OK;
    return nz_fail(NZ_ERROR_ARGUMENT,
                   "min (%.40s) is above max (%.40s); swap them, and set invert to keep what lies "
                   "outside a range",
                   nz_settings_value(settings, NZ_KEY_MIN).text,
                   nz_settings_value(settings, NZ_KEY_MAX).text);
}

nz_status nz_settings_check(const nz_settings *settings)
{
    NZ_TRY(nz_settings_check_bounds(settings));

    bool wants_image = nz_settings_number(settings, NZ_KEY_REFERENCE) == NZ_REFERENCE_IMAGE;
    bool has_image = nz_settings_value(settings, NZ_KEY_REFERENCE_IMAGE).text ||
                     nz_settings_table(settings, NZ_TABLE_BACKDROP);
    if (wants_image && !has_image)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "reference=image needs a background; set reference-image too");
    if (has_image && !wants_image)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "reference-image is set but reference is %s; set reference=image to use it",
                       nz_settings_value(settings, NZ_KEY_REFERENCE).text);
    return NZ_OK;
}
