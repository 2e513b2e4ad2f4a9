#include "core/preset.h"

#include "core/error.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MOST_BYTES 65536

static char *trimmed(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

/* Quotes keep everything. Without them a comment starts at a # that follows a blank. */
static char *value_of(char *text)
{
    char *value = text + strspn(text, BLANKS);
    char *close = *value == '"' ? strchr(value + 1, '"') : NULL;
    if (close) {
        char after = close[1 + strspn(close + 1, BLANKS)];
        if (after == '\0' || after == '#') {
            *close = '\0';
            return value + 1;
        }
    }
    for (char *at = text; *at; at++) {
        if (strchr(BLANKS, *at) && at[1] == '#') {
            *at = '\0';
            break;
        }
    }
    return trimmed(text);
}

static nz_status set_path(nz_layer *layer, nz_key_id key, const char *value, const char *preset)
{
    const char *slash = strrchr(preset, '/');
    int folder = slash && *value && *value != '/' ? (int)(slash + 1 - preset) : 0;
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s%s", folder, preset, value) >= (int)sizeof path)
        return nz_fail(NZ_ERROR_ARGUMENT, "the path is longer than %d bytes", PATH_MAX - 1);
    return nz_layer_set(layer, key, path);
}

static nz_status parse_line(char *line, const char *path, nz_layer *layer)
{
    line = trimmed(line);
    if (*line == '\0' || *line == '#')
        return NZ_OK;
    char *equals = strchr(line, '=');
    if (!equals)
        return nz_fail(NZ_ERROR_ARGUMENT, "expected 'name = value' but found '%.80s'", line);
    *equals = '\0';

    nz_key_id key;
    NZ_TRY(nz_setting_find(trimmed(line), &key));
    if (key == NZ_KEY_PRESET_FILE)
        return nz_fail(NZ_ERROR_ARGUMENT, "a preset cannot name another preset");
    if (layer->values[key].text)
        return nz_fail(NZ_ERROR_ARGUMENT, "%s is set twice; remove one", line);
    const char *value = value_of(equals + 1);
    if (nz_setting_at(key)->type == NZ_SETTING_TABLE)
        return set_path(layer, key, value, path);
    return nz_layer_set(layer, key, value);
}

nz_status nz_preset_parse(char *text, const char *path, nz_layer *layer)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    for (int number = 1; *text; number++) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        nz_status status = parse_line(line, path, layer);
        if (status != NZ_OK)
            return nz_fail(status, "%s, line %d: %s", path, number, nz_last_error());
    }
    return NZ_OK;
}

static nz_status read_text(const char *path, char *text)
{
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(text, 1, MOST_BYTES + 1, file) : 0;
    int error = !file || ferror(file) ? errno : 0;
    if (file)
        (void)fclose(file);
    if (error)
        return nz_fail(NZ_ERROR_FILE, "cannot read the preset '%s': %s", path, strerror(error));
    if (size > MOST_BYTES || memchr(text, '\0', size))
        return nz_fail(NZ_ERROR_DATA, "the preset '%s' is not UTF-8 text of at most %d bytes", path,
                       MOST_BYTES);
    text[size] = '\0';
    return NZ_OK;
}

nz_status nz_preset_read(const char *path, nz_layer *layer)
{
    char *text = malloc(MOST_BYTES + 1);
    if (!text)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the preset '%s'", path);
    nz_status status = read_text(path, text);
    if (status == NZ_OK)
        status = nz_preset_parse(text, path, layer);
    free(text);
    return status;
}
