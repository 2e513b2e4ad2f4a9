#include "cli/support/samples.h"

#include <math.h>

bool cli_same_shape(const nz_shape *earlier, const nz_shape *shape)
{
    return g_strcmp0(earlier->format, shape->format) == 0 && earlier->width == shape->width &&
           earlier->height == shape->height && earlier->flags == shape->flags;
}

static bool change(nz_settings *settings, const char *const *pairs, GError **error)
{
    for (; *pairs; pairs += 2)
        if (!cli_check(nz_settings_set(settings, pairs[0], pairs[1]), error))
            return false;
    return true;
}

static bool start(cli_samples *samples, const nz_shape *shape, const nz_settings *rule,
                  const char *const *changes, GError **error)
{
    // clang-format off
    static const char *const keep_all[] = {
        "min", "-3.4e38", "max", NULL, "sigma", NULL, "invert", "false", "hue", NULL,
        "saturation", NULL, "min-map", NULL, "value", "signal", "coords", "index",
        "capacity", "auto", "overflow", "first", "backend", "cpu", "frame-slots", "0",
        "list-slots", "1", "record-reserve", "0", "memory-limit", NULL, NULL};
    // clang-format on
    g_autoptr(nz_settings) settings = NULL;

    cli_samples_clear(samples);
    if (!cli_check(rule ? nz_settings_copy(rule, &settings) : nz_settings_create(&settings),
                   error) ||
        !cli_check(nz_settings_set_table(settings, "min-map", NULL), error) ||
        !change(settings, keep_all, error) || !change(settings, changes, error) ||
        !cli_compactor_start(&samples->worker, shape, settings, error))
        return false;
    samples->values = g_try_new(float, shape->width * shape->height);
    if (!samples->values)
        return NZIO_FAIL(error, NZ_ERROR_MEMORY, "out of memory for a copy of a frame");
    samples->shape = *shape;
    samples->shape.format = g_intern_string(shape->format);
    return true;
}

static float value_at(const nz_points *points, uint32_t index)
{
    switch (points->sample_type) {
    case NZ_SAMPLE_UINT8:
        return ((const uint8_t *)points->values)[index];
    case NZ_SAMPLE_UINT16:
        return ((const uint16_t *)points->values)[index];
    case NZ_SAMPLE_INT32:
        return (float)((const int32_t *)points->values)[index];
    default:
        return ((const float *)points->values)[index];
    }
}

bool cli_samples_read(cli_samples *samples, const nz_image *frame, const nz_settings *rule,
                      const char *const *changes, GError **error)
{
    if (!cli_same_shape(&samples->shape, &frame->shape) &&
        !start(samples, &frame->shape, rule, changes, error))
        return false;
    const nz_points *points = cli_compactor_run(&samples->worker, frame, error);
    if (!points)
        return false;
    samples->type = points->sample_type;
    for (size_t i = 0; i < frame->shape.width * frame->shape.height; i++)
        samples->values[i] = NAN;
    for (uint32_t i = 0; i < points->count; i++)
        samples->values[((const uint32_t *)points->coords)[i]] = value_at(points, i);
    return true;
}

void cli_samples_clear(cli_samples *samples)
{
    cli_compactor_stop(&samples->worker);
    g_free(samples->values);
    *samples = (cli_samples){0};
}
