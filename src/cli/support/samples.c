#include "cli/support/samples.h"

#include "lib/base/format.h"
#include "lib/record/items.h"

#include <math.h>

static bool change(nz_settings *settings, const char *const *pairs, GError **error)
{
    for (; *pairs; pairs += 2)
        if (!cli_check(nz_settings_set(settings, pairs[0], pairs[1]), error))
            return false;
    return true;
}

static bool drop_unnamed(nz_settings *settings, const char *table, GError **error)
{
    return nz_settings_get(settings, table) ||
           cli_check(nz_settings_set_table(settings, table, NULL), error);
}

static bool start(cli_samples *samples, const nz_settings *rule, const char *const *changes,
                  GError **error)
{
    // clang-format off
    static const char *const keep_all[] = {
        "min", "-3.4e38", "max", NULL, "sigma", NULL, "invert", "false", "hue", NULL,
        "saturation", NULL, "min-map", NULL, "value", "signal", "coords", "index",
        "capacity", "auto", "overflow", "first", "backend", "cpu", "frame-slots", "0",
        "list-slots", "1", "record-reserve", "0", "memory-limit", NULL, "classes", NULL, NULL};
    // clang-format on
    g_autoptr(nz_settings) settings = NULL;

    /* Beside these, which are about to go, auto means OpenCV's V. */
    bool tests_v = rule && cli_setting_is(rule, "channel", "auto") &&
                   (nz_settings_get(rule, "hue") || nz_settings_get(rule, "saturation"));
    return cli_check(nz_settings_copy(rule, &settings), error) &&
           cli_absorb_preset(settings, error) &&
           (!tests_v || cli_check(nz_settings_set(settings, "channel", "max"), error)) &&
           change(settings, keep_all, error) && change(settings, changes, error) &&
           drop_unnamed(settings, "min-map", error) &&
           drop_unnamed(settings, "reference-image", error) &&
           cli_check(nz_processor_create(settings, NZ_RECORD_POINTS, &samples->processor), error);
}

bool cli_samples_read(cli_samples *samples, const nz_image *frame, const nz_settings *rule,
                      const char *const *changes, GError **error)
{
    const nz_record *record;
    if ((!samples->processor && !start(samples, rule, changes, error)) ||
        !cli_check(nz_process(samples->processor, frame, NULL, &record), error))
        return false;
    const nz_points *points = &record->points;
    float *values = g_try_renew(float, samples->values, (size_t)points->width * points->height);
    if (!values)
        return NZIO_FAIL(error, NZ_ERROR_MEMORY, "out of memory for a copy of a frame");
    samples->values = values;
    samples->shape = frame->shape;
    samples->shape.format = g_intern_string(frame->shape.format);
    samples->type = points->sample_type;
    const size_t pixels = frame->shape.width * frame->shape.height;
    const bool is_whole = points->count == pixels && points->sample_type == NZ_SAMPLE_UINT8;
    const uint8_t *bytes = points->values;
    for (size_t i = 0; i < pixels; i++)
        values[i] = is_whole ? (float)bytes[i] : NAN;
    for (uint32_t i = 0; !is_whole && i < points->count; i++)
        samples->values[((const uint32_t *)points->coords)[i]] = (float)nz_list_value(points, i);
    return true;
}

void cli_samples_clear(cli_samples *samples)
{
    nz_processor_destroy(samples->processor);
    g_free(samples->values);
    *samples = (cli_samples){0};
}

bool cli_channels_read(cli_channels *channels, const nz_image *frame, const nz_settings *settings,
                       GError **error)
{
    static const char *const names[] = {"red", "green", "blue"};
    bool is_colour = nz_format_find(frame->shape.format)->family != NZ_FAMILY_GREY;
    if (is_colour != channels->is_colour)
        cli_channels_clear(channels);
    channels->is_colour = is_colour;
    for (int i = 0; i < (is_colour ? 3 : 1); i++) {
        const char *const changes[] = {"channel", is_colour ? names[i] : "auto", "colorimetry",
                                       nz_settings_get(settings, "colorimetry"), NULL};
        if (!cli_samples_read(&channels->each[i], frame, NULL, changes, error))
            return false;
    }
    return true;
}

void cli_channels_clear(cli_channels *channels)
{
    for (size_t i = 0; i < G_N_ELEMENTS(channels->each); i++)
        cli_samples_clear(&channels->each[i]);
}
