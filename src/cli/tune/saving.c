#include "cli/tune/saving.h"

#include "camera/formats.h"
#include "cli/tune/adjusting.h"
#include "cli/tune/json.h"
#include "io/write/output.h"

#include <string.h>
#include <sys/stat.h>

#define PLAIN G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=_"

static bool is_plain(const char *word)
{
    return !word[strspn(word, PLAIN)];
}

/* To free. */
static char *absolute(const char *path)
{
    g_autofree char *folder = g_get_current_dir();
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

static bool is_preset(const char *path)
{
    g_autoptr(nz_settings) settings = NULL;
    return nz_settings_create(&settings) == NZ_OK &&
           nz_settings_set(settings, "preset-file", path) == NZ_OK;
}

static nzio_output *open_preset(const cli_args *args, GError **error)
{
    const char *path = cli_value(args, "save");
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (g_str_equal(path, "-") || (exists && !S_ISREG(file.st_mode))) {
        (void)CLI_WRONG_USAGE(error, "--save is '%s' but must name a regular file", path);
        return NULL;
    }
    /* The only input that it may replace is the preset, which the settings have absorbed. */
    bool replaces_preset = exists && is_preset(path);
    nzio_output *output =
        nzio_output_open(path, replaces_preset ? NULL : args->inputs, NZIO_OUTPUT_WHOLE, error);
    /* Nor any other file, since a pipeline may be reading it. */
    if (!output || !exists || file.st_size == 0 || replaces_preset)
        return output;
    (void)CLI_WRONG_USAGE(
        error,
        "--save would replace '%s', which is no preset (%s); remove it, or choose another name",
        path, nz_last_error());
    g_free(nzio_output_abandon(output));
    return NULL;
}

static bool add_lines(GString *preset, const nz_settings *settings, GError **error)
{
    const nz_setting *setting;
    g_string_append(preset, "# Saved by nonzero tune.\n");
    for (size_t i = 0; (setting = cli_setting_at(NULL, i)); i++) {
        const char *text = nz_settings_get(settings, setting->name);
        if (!nz_settings_is_set(settings, setting->name))
            continue;
        /* A relative path in a preset starts from the preset's folder. */
        g_autofree char *value = tune_names_a_file(setting) ? absolute(text) : g_strdup(text);
        const char *quote = is_plain(value) ? "" : strchr(value, '"') ? "'" : "\"";
        if (strpbrk(value, quote) || strpbrk(value, "\r\n") || !g_utf8_validate(value, -1, NULL))
            return CLI_WRONG_USAGE(error,
                                   "a preset cannot hold %s '%s', which must be one line of UTF-8 "
                                   "without both kinds of quotation mark",
                                   setting->name, value);
        g_string_append_printf(preset, "%s = %s%s%s\n", setting->name, quote, value, quote);
    }
    return true;
}

bool tune_check_save(const cli_args *args, GError **error)
{
    g_autoptr(GString) preset = g_string_new(NULL);
    if (!cli_value(args, "save"))
        return true;
    nzio_output *output =
        add_lines(preset, args->settings, error) ? open_preset(args, error) : NULL;
    bool is_open = output != NULL;
    g_free(nzio_output_abandon(output));
    return is_open;
}

/* gst-launch-1.0 parses again what the shell gives it. */
static void add_property(GString *line, const char *name, const char *value)
{
    const char *quote = is_plain(value) && !strpbrk(value, ",=") ? "" : "\"";
    g_autoptr(GString) word = g_string_new(NULL);
    g_string_printf(word, "%s=%s", name, quote);
    for (const char *at = value; *at; at++)
        g_string_append_printf(word, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
    cli_add_word(line, " ", g_string_append(word, quote)->str);
}

static void add_camera(GString *line, const cli_args *args, const char *preset)
{
    const char *format = cli_value(args, "format"), *rate = cli_value(args, "rate");
    const nz_camera_format *by_code = format ? nz_camera_format_find(format) : NULL;
    const char *name = by_code ? by_code->name : format;
    g_autoptr(GString) mode = g_string_new(NULL);
    g_string_append(line,
                    cli_value(args, "reconnect") ? " nzv4l2src reconnect=true" : " nzv4l2src");
    add_property(line, "device", args->operands[0]);
    add_property(line, "preset-file", preset);
    if (by_code)
        add_property(line, "pixel-format", by_code->code);
    if (name)
        g_string_append_printf(mode, ",format=%s", name);
    for (const char *const *side = (const char *const[]){"width", "height", NULL}; *side; side++)
        if (cli_value(args, *side))
            g_string_append_printf(mode, ",%s=%s", *side, cli_value(args, *side));
    if (rate)
        g_string_append_printf(mode, ",framerate=%.0f/1000", g_ascii_strtod(rate, NULL) * 1000);
    g_autofree char *caps = g_strdup_printf("video/x-raw%s;video/x-bayer%s", mode->str, mode->str);
    if (mode->len)
        cli_add_word(line, " ! ", caps);
}

static void add_launch(GString *json, const cli_args *args, const replay_input *input,
                       const char *preset)
{
    g_autoptr(GString) line = g_string_new("gst-launch-1.0 -e");
    if (input->kind == REPLAY_CAMERA) {
        add_camera(line, args, preset);
    } else if (input->kind == REPLAY_LAUNCH) {
        g_auto(GStrv) words = g_strsplit(input->path, " ", -1);
        for (char **word = words; *word; word++)
            cli_add_word(line, " ", *word);
    } else if (input->kind == REPLAY_FILE && !input->is_stdin && !cli_value(args, "format")) {
        g_autofree char *path = absolute(input->path);
        add_property(g_string_append(line, " filesrc"), "location", path);
        g_string_append(line, " ! decodebin");
    } else {
        add_property(g_string_append(line, " nzv4l2src"), "preset-file", preset);
    }
    add_property(g_string_append(line, " ! nzcompact"), "preset-file", preset);
    add_property(g_string_append(line, " ! nzblobs"), "preset-file", preset);
    json_text(json, "launch",
              g_string_append(line, " ! filesink location=blobs.nz buffer-mode=unbuffered")->str);
}

static void add_replay(GString *json, const cli_args *args, const replay_input *input,
                       const char *preset)
{
    static const char *const our_own[] = {"save", "listen", "pipeline", "preset", NULL};
    g_autoptr(GString) line = g_string_new("nonzero replay");
    g_autofree char *path = absolute(input->path);
    cli_add_word(line, " ", input->kind == REPLAY_LAUNCH ? "INPUT" : input->is_stdin ? "-" : path);
    for (guint i = 0; i < args->flags->len; i++) {
        const cli_flag *flag = &g_array_index(args->flags, cli_flag, i);
        g_autofree char *word =
            g_strdup_printf("--%s%s%s", flag->name, *flag->value ? "=" : "", flag->value);
        if (!flag->setting && !g_strv_contains(our_own, flag->name))
            cli_add_word(line, " ", word);
    }
    cli_add_word(line, " --preset-file ", preset);
    json_text(json, "replay", g_string_append(line, " --blobs -o blobs.csv")->str);
}

bool tune_save(const cli_args *args, const replay_input *input, const nz_settings *settings,
               GString *json, GError **error)
{
    g_autoptr(GString) preset = g_string_new(NULL);
    if (!add_lines(preset, settings, error))
        return false;
    json_text(json, "preset", preset->str);
    if (!cli_value(args, "save"))
        return true;
    nzio_output *output = open_preset(args, error);
    if (!output || !nzio_output_write(output, preset->str, preset->len, error)) {
        g_free(nzio_output_abandon(output));
        return false;
    }
    g_autofree char *path = absolute(cli_value(args, "save"));
    add_launch(json, args, input, path);
    add_replay(json, args, input, path);
    return nzio_output_close(output, error);
}
