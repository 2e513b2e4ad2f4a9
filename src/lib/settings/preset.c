#include "lib/settings/preset.h"

#include "lib/base/error.h"
#include "lib/base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define BLANKS " \t"
#define SEPARATORS "=:;,"
#define NO_BREAK_SPACE "\xc2\xa0"
#define MOST_BYTES 65536

typedef struct parser {
    const char *path;
    nz_layer *layer;
    bool is_first; /* Only the first statement may be a heading. */
} parser;

/* No-break spaces come with text that is copied from a web page. */
static size_t blank_length(const char *text)
{
    if (*text && strchr(BLANKS, *text))
        return 1;
    return strncmp(text, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

static char *skip_blanks(char *text)
{
    while (blank_length(text))
        text += blank_length(text);
    return text;
}

static bool ends_statement(char letter)
{
    return letter == '\0' || letter == '#' || letter == ';';
}

/* A path may hold # and ;, so there they end the value only where they stand apart from it. */
static char *find_value_end(char *value, bool is_path)
{
    char *at = value;
    for (; *at; at++) {
        if (blank_length(at) && ends_statement(*skip_blanks(at)))
            break;
        if (is_path ? *at == ';' && (!at[1] || blank_length(at + 1)) : ends_statement(*at))
            break;
    }
    return at;
}

/* Cuts the value at `*cursor` out of its line, and moves on to the line's next statement. */
static char *take_value(char **cursor, bool is_path)
{
    char *value = *cursor;
    char *quote = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    bool is_quoted = quote && ends_statement(*skip_blanks(quote + 1));
    char *end = is_quoted ? quote : find_value_end(value, is_path);
    char *after = end + is_quoted;
    char *stop = skip_blanks(after);
    /* After a blank a semicolon starts a comment, as in INI files, unless a setting follows. */
    bool has_more = *stop == ';' && (stop == after || strchr(stop, '='));
    *cursor = has_more ? stop + 1 : end;
    *end = '\0';
    return value + is_quoted;
}

static nz_status set_path(const parser *self, nz_key_id key, const char *value)
{
    const char *slash = strrchr(self->path, '/');
    int folder = slash && *value && *value != '/' ? (int)(slash + 1 - self->path) : 0;
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s%s", folder, self->path, value) >= (int)sizeof path)
        return nz_fail(NZ_ERROR_ARGUMENT, "the path is longer than %d bytes", PATH_MAX - 1);
    return nz_layer_set(self->layer, key, path);
}

/* Not tolower(), which follows the locale. */
static void lower_case(char *text)
{
    for (; *text; text++)
        if (*text >= 'A' && *text <= 'Z')
            *text += 'a' - 'A';
}

static bool is_column_heading(const char *name, const char *value)
{
    return strcasecmp(value, "value") == 0 &&
           (strcmp(name, "name") == 0 || strcmp(name, "setting") == 0 || strcmp(name, "key") == 0);
}

static nz_status parse_statement(const parser *self, char **cursor)
{
    char *name = *cursor;
    char *name_end = name;
    while (*name_end && !blank_length(name_end) && !strchr(SEPARATORS, *name_end))
        name_end++;
    char *separator = skip_blanks(name_end);
    if (*separator == '\0')
        return nz_fail(NZ_ERROR_ARGUMENT, "expected 'name = value' but found '%.80s'", name);
    *cursor = skip_blanks(strchr(SEPARATORS, *separator) ? separator + 1 : separator);
    *name_end = '\0';
    lower_case(name);

    nz_key_id key;
    nz_status found = nz_setting_find(name, &key);
    bool is_path = found == NZ_OK && nz_setting_of(key)->type >= NZ_SETTING_PATH;
    const char *value = take_value(cursor, is_path);
    if (found != NZ_OK)
        return self->is_first && is_column_heading(name, value) ? NZ_OK : found;
    if (key == NZ_KEY_PRESET_FILE)
        return nz_fail(NZ_ERROR_ARGUMENT, "a preset cannot name another preset");
    if (self->layer->values[key].size)
        return nz_fail(NZ_ERROR_ARGUMENT, "%s is set twice; remove one", name);
    return is_path ? set_path(self, key, value) : nz_layer_set(self->layer, key, value);
}

static nz_status parse_line(parser *self, char *line)
{
    for (line = skip_blanks(line); !ends_statement(*line); line = skip_blanks(line)) {
        char *section_end = self->is_first && *line == '[' ? strchr(line, ']') : NULL;
        if (section_end)
            line = section_end + 1;
        else
            NZ_TRY(parse_statement(self, &line));
        self->is_first = false;
    }
    return NZ_OK;
}

static nz_status parse_text(char *text, const char *path, nz_layer *layer)
{
    parser self = {path, layer, true};
    for (int number = 1; *text; number++) {
        char *line = text;
        char *end = text + strcspn(text, "\r\n");
        text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        nz_status status = parse_line(&self, line);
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
    if (size == 0)
        return nz_fail(NZ_ERROR_DATA, "the preset '%s' is empty; it needs 'name = value' lines",
                       path);

    nz_text decoded = {0};
    nz_status status = size > MOST_BYTES ? NZ_ERROR_DATA : nz_text_decode(text, size, &decoded);
    if (status == NZ_OK) {
        memmove(text, decoded.start, decoded.size);
        text[decoded.size] = '\0';
    }
    free(decoded.converted);
    if (status == NZ_ERROR_DATA)
        return nz_fail(status, "the preset '%s' is not UTF-8 or UTF-16 text of at most %d bytes",
                       path, MOST_BYTES);
    return status == NZ_OK ? NZ_OK : nz_fail(status, "out of memory for the preset '%s'", path);
}

nz_status nz_preset_read_shipped(const char *name, nz_layer *layer)
{
    const nz_shipped_preset *preset = nz_shipped_presets;
    while (preset->name && strcmp(preset->name, name) != 0)
        preset++;
    if (!preset->name) {
        nz_set_error("there is no preset '%.80s'; give a file as preset-file, or choose from",
                     name);
        for (preset = nz_shipped_presets; preset->name; preset++)
            nz_set_error("%s %s%s", nz_last_error(), preset->name, preset[1].name ? "," : "");
        return NZ_ERROR_FILE;
    }
    char *text = strdup(preset->text);
    if (!text)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the preset '%s'", name);
    nz_status status = parse_text(text, name, layer);
    free(text);
    return status;
}

nz_status nz_preset_read(const char *path, nz_layer *layer)
{
    struct stat file;
    if (*path && !strpbrk(path, "/.") && (stat(path, &file) != 0 || S_ISDIR(file.st_mode)))
        return nz_preset_read_shipped(path, layer);
    char *text = malloc((size_t)2 * MOST_BYTES); /* UTF-16 may grow by half. */
    if (!text)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the preset '%s'", path);
    nz_status status = read_text(path, text);
    if (status == NZ_OK)
        status = parse_text(text, path, layer);
    free(text);
    return status;
}
