#include "cli/support/file_flags.h"

#include "io/write/writer.h"

#include <math.h>
#include <string.h>

/* A folder of a thousand like pictures needs one line, and not a thousand. */
static void say_once(const char *kind, const char *line)
{
    static GMutex lock;
    static GSList *said;
    g_mutex_lock(&lock);
    if (!g_slist_find(said, kind)) {
        said = g_slist_prepend(said, (char *)kind);
        cli_say("%s", line);
    }
    g_mutex_unlock(&lock);
}

static bool keeps_value(const cli_files *files, double value, double min, double max)
{
    bool passes =
        isinf(files->min) && isinf(files->max) ? value != 0 : value >= min && value <= max;
    return passes != files->inverts;
}

static bool is_masked(const nz_image *mask, uint64_t x, uint64_t y)
{
    static const struct {
        const char *format;
        ptrdiff_t bytes;
    } plain[] = {{"GRAY8", 1},  {"uint8", 1}, {"GRAY16_LE", 2},
                 {"uint16", 2}, {"int32", 4}, {"float32", 4}};
    for (size_t i = 0; mask && i < G_N_ELEMENTS(plain); i++) {
        if (strcmp(mask->shape.format, plain[i].format) != 0 || x >= mask->shape.width ||
            y >= mask->shape.height)
            continue;
        ptrdiff_t step = mask->step ? mask->step : plain[i].bytes;
        ptrdiff_t stride =
            mask->strides[0] ? mask->strides[0] : step * (ptrdiff_t)mask->shape.width;
        const char *sample =
            (const char *)mask->planes[0] + (ptrdiff_t)y * stride + (ptrdiff_t)x * step;
        return memcmp(sample, &(int32_t){0}, (size_t)plain[i].bytes) == 0;
    }
    return false;
}

static bool leaves_out(const nzio_reading *reading, uint64_t index, double value, double substitute)
{
    const cli_files *files = reading->rule;
    if (reading->width > 0) {
        uint64_t x = index % reading->width, y = index / reading->width;
        if (x - files->roi[0] >= files->roi[2] || y - files->roi[1] >= files->roi[3] ||
            (files->tables && is_masked(nzio_tables_find(files->tables, "mask"), x, y)))
            return true;
    }
    /* For float samples the library rounds the bounds too. */
    return files->rule_is_plain && !keeps_value(files, value, files->min, files->max) &&
           !keeps_value(files, substitute, files->min, files->max) &&
           !keeps_value(files, substitute, (float)files->min, (float)files->max);
}

bool cli_goes_by_colour(const nz_settings *settings)
{
    bool has_range = nz_settings_get(settings, "hue") || nz_settings_get(settings, "saturation");
    return nz_settings_get(settings, "classes") ||
           (has_range && g_strcmp0(nz_settings_get(settings, "channel"), "luma") != 0);
}

void cli_files_init(cli_files *files, const cli_args *args)
{
    nz_settings *settings = args->settings;
    const char *roi = nz_settings_get(settings, "roi");
    int shift = (int)nz_settings_get_number(settings, "shift");
    *files = (cli_files){
        .reading = {cli_value(args, "colours"), cli_value(args, "round"), .rule = files,
                    .say = say_once},
        .settings = settings,
        .rule_is_plain = shift == 0 && !nz_settings_get(settings, "min-map"),
        .inverts = nz_settings_get_number(settings, "invert") != 0,
        .min = nz_settings_get_number(settings, "min"),
        .max = nz_settings_get_number(settings, "max"),
        .roi = {0, 0, UINT64_MAX, UINT64_MAX},
    };
    g_auto(GStrv) parts = g_strsplit(roi ? roi : "", ",", G_N_ELEMENTS(files->roi));
    for (size_t i = 0; parts[i]; i++)
        files->roi[i] = (uint64_t)g_ascii_strtod(parts[i], NULL);
    files->reading.wants_rgb = cli_goes_by_colour(settings) || cli_value(args, "pick");
    files->reading.minimum = ldexp(MAX(files->min, 0), shift);
    /* With a reference, a pixel's value bears on other frames or other pixels. */
    if (g_strcmp0(nz_settings_get(settings, "reference"), "none") == 0)
        files->reading.leaves_out = leaves_out;
}

bool cli_files_load_tables(cli_files *files, const nzio_array *array, GError **error)
{
    files->tables = nzio_tables_load_as(files->settings, &files->reading, array, error);
    return files->tables != NULL;
}

void cli_files_clear(cli_files *files)
{
    g_clear_pointer(&files->tables, nzio_tables_free);
}

bool cli_check_outputs_differ(const cli_args *args, GError **error)
{
    static const char *const flags[] = {"output", "preview", "plot"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        const char *one = cli_value(args, flags[i]), *next = flags[(i + 1) % G_N_ELEMENTS(flags)];
        if (one && cli_value(args, next) && nzio_outputs_collide(one, cli_value(args, next)))
            return CLI_WRONG_USAGE(error, "--%s and --%s are both '%s'", flags[i], next, one);
    }
    return true;
}

bool cli_check_output_format(const cli_args *args, GError **error)
{
    const char *path = cli_value(args, "output");
    g_autoptr(GError) refusal = NULL;
    if (!path)
        return !args->output_format ||
               CLI_WRONG_USAGE(error, "--format %s needs --output; -o - is standard output",
                               args->output_format);
    return nzio_writer_check_name(path, args->output_format, &refusal) ||
           CLI_WRONG_USAGE(error, "%s", refusal->message);
}
