#include "tests/lib/harness.h"

#include <stdio.h>

void check_ok(nz_status status, const char *call)
{
    if (status != NZ_OK) {
        fail_msg("%s: %s", call, nz_last_error());
        abort();
    }
}

void assert_refused(nz_status status, nz_status expected, const char *words)
{
    assert_int_equal(status, expected);
    if (!strstr(nz_last_error(), words))
        fail_msg("'%s' is not in: %s", words, nz_last_error());
}

static bool variable_is(const char *name, const char *value)
{
    const char *found = getenv(name);
    return found && strcmp(found, value) == 0;
}

bool on_cuda(void)
{
    return variable_is("NZ_TEST_BACKEND", "cuda");
}

bool under_gpusim(void)
{
    return variable_is("NZ_TEST_DRIVER", "gpusim");
}

nz_settings *settings_from(const char *text)
{
    nz_settings *settings;
    assert_ok(nz_settings_create(&settings));
    assert_ok(nz_settings_set(settings, "backend", on_cuda() ? "cuda" : "cpu"));
    char name[32], value[256];
    for (int used = 0; sscanf(text, " %31[^=]=%255s%n", name, value, &used) == 2; text += used)
        assert_ok(nz_settings_set(settings, name, value));
    assert_int_equal(strspn(text, " "), strlen(text));
    return settings;
}

rig rig_with(nz_shape shape, nz_settings *settings)
{
    rig r;
    assert_ok(nz_compactor_create(&shape, settings, &r.compactor));
    assert_ok(nz_list_acquire(r.compactor, &r.list));
    nz_settings_destroy(settings);
    return r;
}

rig rig_for(nz_shape shape, const char *settings)
{
    return rig_with(shape, settings_from(settings));
}

const nz_points *rig_run(rig r, const nz_image *image)
{
    assert_ok(nz_compact(r.compactor, image, r.list));
    return nz_list_points(r.list);
}

void rig_update(rig r, const char *settings)
{
    nz_settings *live = settings_from(settings);
    assert_ok(nz_compactor_update(r.compactor, live));
    nz_settings_destroy(live);
}

uint64_t rig_counter(rig r, const char *name)
{
    return nz_compactor_counter(r.compactor, name);
}

void rig_close(rig r)
{
    nz_list_release(r.list);
    nz_compactor_destroy(r.compactor);
}

nz_status try_create(nz_shape shape, const char *settings)
{
    nz_settings *parsed = settings_from(settings);
    nz_compactor *compactor;
    nz_status status = nz_compactor_create(&shape, parsed, &compactor);
    nz_compactor_destroy(compactor);
    nz_settings_destroy(parsed);
    return status;
}

nz_image image_of(const char *format, uint64_t width, uint64_t height, const void *pixels)
{
    return (nz_image){{format, width, height}, {pixels}};
}

double value_at(const nz_points *points, uint32_t index)
{
    switch (points->sample_type) {
    case NZ_SAMPLE_UINT8:
        return ((const uint8_t *)points->values)[index];
    case NZ_SAMPLE_UINT16:
        return ((const uint16_t *)points->values)[index];
    case NZ_SAMPLE_INT32:
        return ((const int32_t *)points->values)[index];
    default:
        return ((const float *)points->values)[index];
    }
}

void assert_points(const nz_points *points, const char *expected)
{
    char text[4096] = "";
    assert_in_range(points->count, 0, 80);
    for (uint32_t i = 0; i < points->count; i++) {
        char *end = text + strlen(text);
        const char *gap = i ? " " : "";
        double value = value_at(points, i);
        const nz_xy *xy = points->coords;
        const uint32_t *indices = points->coords;
        if (points->coords_type == NZ_COORDS_XY)
            (void)snprintf(end, 48, "%s(%u,%u,%.10g)", gap, xy[i].x, xy[i].y, value);
        else if (points->coords_type == NZ_COORDS_INDEX)
            (void)snprintf(end, 48, "%s(%u,%.10g)", gap, indices[i], value);
        else
            (void)snprintf(end, 48, "%s%.10g", gap, value);
    }
    assert_string_equal(text, expected);
}

void assert_same_points(const nz_points *expected, const nz_points *found)
{
    assert_int_equal(found->total, expected->total);
    assert_int_equal(found->count, expected->count);
    assert_int_equal(found->flags, expected->flags);
    assert_memory_equal(&found->bound, &expected->bound, sizeof found->bound);
    size_t count = expected->count;
    assert_true(memcmp(found->values, expected->values,
                       count * nz_sample_size(expected->sample_type)) == 0);
    if (expected->coords)
        assert_true(memcmp(found->coords, expected->coords, count * sizeof(uint32_t)) == 0);
}

void assert_compacts(nz_image image, const char *settings, const char *expected)
{
    rig r = rig_for(image.shape, settings);
    assert_points(rig_run(r, &image), expected);
    rig_close(r);
}
