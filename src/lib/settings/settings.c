#include "lib/settings/settings.h"

#include "lib/base/error.h"
#include "lib/base/view.h"
#include "lib/settings/classes.h"
#include "lib/settings/preset.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct nz_settings {
    nz_layer given, preset;
    nz_image tables[NZ_TABLE_COUNT]; /* with a NULL format where there is none */
};

/* Faults that lie between the parts of one value. */
static nz_status check_parts(nz_key_id key, const char *text, const double *parts)
{
    if (key == NZ_KEY_ROI && (parts[2] == 0 || parts[3] == 0))
        return nz_fail(NZ_ERROR_ARGUMENT, "roi is %.80s, but its width and height must be above 0",
                       text);
    if (key == NZ_KEY_CONNECTIVITY && parts[0] != 4 && parts[0] != 8)
        return nz_fail(NZ_ERROR_ARGUMENT, "connectivity is %.80s, but must be 4 or 8", text);
    if (key == NZ_KEY_WINDOW && (int)parts[0] % 2 == 0)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "window is %.80s, but must be odd, to have a middle; use %d or %d", text,
                       (int)parts[0] - 1, (int)parts[0] + 1);
    if (key == NZ_KEY_SATURATION && parts[0] > parts[1])
        return nz_fail(NZ_ERROR_ARGUMENT, "saturation is %.80s, but the low end must come first",
                       text);
    return NZ_OK;
}

nz_status nz_layer_set(nz_layer *layer, nz_key_id key, const char *text)
{
    const nz_setting *setting = nz_setting_of(key);
    nz_value value = {.was_unset = !text};
    if (text) {
        NZ_TRY(nz_setting_parse(setting, text, value.parts));
        NZ_TRY(check_parts(key, text, value.parts));
        value.text = strdup(setting->choices ? setting->choices[(int)value.parts[0]] : text);
        if (!value.text)
            return nz_fail(NZ_ERROR_MEMORY, "out of memory while setting %s", setting->name);
    }
    free(layer->values[key].text);
    layer->values[key] = value;
    return NZ_OK;
}

void nz_layer_clear(nz_layer *layer)
{
    for (int key = 0; key < NZ_KEY_COUNT; key++)
        free(layer->values[key].text);
    *layer = (nz_layer){0};
}

static nz_status copy_layer(nz_layer *to, const nz_layer *from)
{
    for (int key = 0; key < NZ_KEY_COUNT; key++)
        if (from->values[key].text || from->values[key].was_unset)
            NZ_TRY(nz_layer_set(to, (nz_key_id)key, from->values[key].text));
    return NZ_OK;
}

nz_status nz_settings_create(nz_settings **settings)
{
    NZ_REQUIRE(settings);
    *settings = calloc(1, sizeof **settings);
    return *settings ? NZ_OK : nz_fail(NZ_ERROR_MEMORY, "out of memory for the settings");
}

nz_status nz_settings_copy(const nz_settings *settings, nz_settings **copy)
{
    NZ_TRY(nz_settings_create(copy));
    if (!settings)
        return NZ_OK;
    memcpy((*copy)->tables, settings->tables, sizeof settings->tables);
    nz_status status = copy_layer(&(*copy)->given, &settings->given);
    if (status == NZ_OK)
        status = copy_layer(&(*copy)->preset, &settings->preset);
    if (status != NZ_OK) {
        nz_settings_destroy(*copy);
        *copy = NULL;
    }
    return status;
}

void nz_settings_destroy(nz_settings *settings)
{
    if (!settings)
        return;
    nz_layer_clear(&settings->given);
    nz_layer_clear(&settings->preset);
    free(settings);
}

static nz_status set_preset(nz_settings *settings, const char *path)
{
    nz_layer preset = {0};
    nz_status status = path ? nz_preset_read(path, &preset) : NZ_OK;
    if (status == NZ_OK)
        status = nz_layer_set(&settings->given, NZ_KEY_PRESET_FILE, path);
    if (status != NZ_OK) {
        nz_layer_clear(&preset);
        return status;
    }
    nz_layer_clear(&settings->preset);
    settings->preset = preset;
    return NZ_OK;
}

nz_status nz_settings_set(nz_settings *settings, const char *name, const char *text)
{
    NZ_REQUIRE(settings);
    nz_key_id key;
    NZ_TRY(nz_setting_find(name, &key));
    if (key == NZ_KEY_PRESET_FILE)
        return set_preset(settings, text);
    return nz_layer_set(&settings->given, key, text);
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
    if (settings && settings->given.values[key].text)
        return settings->given.values[key];
    if (settings && settings->preset.values[key].text)
        return settings->preset.values[key];
    const nz_setting *setting = nz_setting_of(key);
    nz_value value = {.text = (char *)setting->default_text};
    if (value.text)
        (void)nz_setting_parse(setting, value.text, value.parts);
    return value;
}

bool nz_settings_has(const nz_settings *settings, nz_key_id key)
{
    return nz_settings_value(settings, key).text != nz_setting_of(key)->default_text;
}

bool nz_settings_was_unset(const nz_settings *settings, nz_key_id key)
{
    return settings && settings->given.values[key].was_unset;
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
