#include "lib/settings/layer.h"

#include "lib/base/error.h"

#include <string.h>

/* Faults that lie between the parts of one value. */
static nz_status check_parts(nz_key_id key, const char *text, const double *parts)
{
    if (key == NZ_KEY_ROI && (parts[2] == 0 || parts[3] == 0))
        return nz_fail(NZ_ERROR_ARGUMENT, "roi is %.80s, but its width and height must be above 0",
                       text);
    if (key == NZ_KEY_WINDOW && (int)parts[0] % 2 == 0)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "window is %.80s, but must be odd, to have a middle; use %d or %d", text,
                       (int)parts[0] - 1, (int)parts[0] + 1);
    if (key == NZ_KEY_SATURATION && parts[0] > parts[1])
        return nz_fail(NZ_ERROR_ARGUMENT, "saturation is %.80s, but the low end must come first",
                       text);
    return NZ_OK;
}

static void remove_text(nz_layer *layer, uint16_t start, uint16_t size)
{
    layer->used -= size;
    memmove(layer->texts + start, layer->texts + start + size, layer->used - start);
    for (int key = 0; key < NZ_KEY_COUNT; key++)
        if (layer->values[key].start > start)
            layer->values[key].start -= size;
}

nz_status nz_layer_set(nz_layer *layer, nz_key_id key, const char *text)
{
    const nz_setting *setting = nz_setting_of(key);
    double parts[NZ_MAX_PARTS] = {0};
    size_t size = 0, room = sizeof layer->texts - layer->used;
    if (text) {
        NZ_TRY(nz_setting_parse(setting, text, parts));
        NZ_TRY(check_parts(key, text, parts));
        text = setting->choices ? setting->choices[(int)parts[0]] : text;
        size = strlen(text) + 1;
        if (size > room)
            return nz_fail(NZ_ERROR_LIMIT, "%s has %zu bytes, but the settings have room for %zu",
                           setting->name, size, room);
        /* Before the old text goes, since `text` may lie among these. */
        memcpy(layer->texts + layer->used, text, size);
    }
    uint16_t old_start = layer->values[key].start, old_size = layer->values[key].size;
    layer->values[key].start = layer->used;
    layer->values[key].size = (uint16_t)size;
    memcpy(layer->values[key].parts, parts, sizeof parts);
    layer->used += (uint16_t)size;
    if (old_size)
        remove_text(layer, old_start, old_size);
    return NZ_OK;
}

nz_value nz_layer_get(const nz_layer *layer, nz_key_id key)
{
    nz_value value = {layer->values[key].size ? layer->texts + layer->values[key].start : NULL};
    memcpy(value.parts, layer->values[key].parts, sizeof value.parts);
    return value;
}
