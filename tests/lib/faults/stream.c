#include "stream.h"

#include "lib/base/error.h"

#include <string.h>

enum {
    WIDTH = 48,
    HEIGHT = 20,
    PIXELS = WIDTH * HEIGHT,
};

static const nz_shape shape = {"GRAY8", WIDTH, HEIGHT};

static nz_status make_settings(stream *self, const char *backend)
{
    static uint8_t mask[PIXELS];
    memset(mask, 1, sizeof mask);
    NZ_TRY(nz_settings_create(&self->settings));
    NZ_TRY(nz_settings_set(self->settings, "preset-file", PRESET));
    NZ_TRY(nz_settings_set(self->settings, "backend", backend));
    NZ_TRY(nz_settings_set_number(self->settings, "threads", 3));
    NZ_TRY(nz_settings_set_table(self->settings, "mask", &(nz_image){shape, {mask}}));
    return nz_settings_copy(self->settings, &self->copy);
}

nz_status stream_open(stream *self, const char *backend)
{
    *self = (stream){0};
    NZ_TRY(make_settings(self, backend));
    NZ_TRY(nz_compactor_create(&shape, self->copy, &self->compactor));
    NZ_TRY(nz_compactor_update(self->compactor, self->settings));
    NZ_TRY(nz_frame_allocate(self->compactor, 0, &self->frame));
    NZ_TRY(nz_list_acquire(self->compactor, &self->lists[0]));
    return nz_list_allocate(self->compactor, &self->lists[1]);
}

void stream_close(stream *self)
{
    nz_compactor_destroy(self->compactor);
    nz_list_release(self->lists[0]);
    nz_list_release(self->lists[1]);
    nz_frame_release(self->frame);
    nz_settings_destroy(self->copy);
    nz_settings_destroy(self->settings);
}

static uint8_t value_of(uint32_t frame)
{
    return 100 + frame % 100;
}

nz_status stream_compact(stream *self, uint32_t frame, nz_list *list)
{
    uint8_t own[PIXELS];
    uint8_t *pixels = frame % 2 ? own : nz_frame_data(self->frame, NULL);
    memset(pixels, 9, PIXELS); /* below the preset's `min` */
    pixels[frame % PIXELS] = value_of(frame);
    return nz_compact(self->compactor, &(nz_image){shape, {pixels}}, list);
}

void expect_frame(const nz_list *list, uint32_t frame)
{
    const nz_points *points = nz_list_points(list);
    const nz_xy *xy = points->coords;
    assert_int_equal(points->count, 1);
    assert_int_equal(xy->y * WIDTH + xy->x, frame % PIXELS);
    assert_int_equal(*(const uint8_t *)points->values, value_of(frame));
}

void expect_words(const char *text, const char *words)
{
    if (!text || !strstr(text, words))
        fail_msg("\"%s\" does not say \"%s\"", text ? text : "(nothing)", words);
}
