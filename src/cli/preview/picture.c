#include "cli/preview/picture.h"

#include "lib/record/items.h"

#define POINT_COLOUR 0xff00ffU /* Few scenes are magenta. */
#define BOX_MARGIN 2.5

static bool has_colour(const nz_shape *shape)
{
    g_autoptr(nz_settings) settings = NULL;
    nz_plan plan;
    return nz_settings_create(&settings) == NZ_OK &&
           nz_settings_set(settings, "backend", "cpu") == NZ_OK &&
           nz_settings_set(settings, "channel", "green") == NZ_OK &&
           nz_plan_compactor(shape, settings, &plan) == NZ_OK;
}

/* 8-bit frames are shown as they are. */
static nzio_contrast choose_contrast(const cli_samples *channel)
{
    float few[NZIO_CONTRAST_SAMPLES];
    if (channel->type == NZ_SAMPLE_UINT8)
        return (nzio_contrast){0, 1.0 / UINT8_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(few); i++)
        few[i] =
            channel->values[nzio_contrast_place(i, channel->shape.width * channel->shape.height)];
    return nzio_contrast_of(few, G_N_ELEMENTS(few));
}

/* Rows of this format have no padding. */
static uint32_t *pixels_of(const cli_picture *picture)
{
    return (uint32_t *)(void *)cairo_image_surface_get_data(picture->surface);
}

bool cli_picture_show(cli_picture *picture, const nz_image *frame, GError **error)
{
    static const char *const colours[][3] = {
        {"channel", "red"}, {"channel", "green"}, {"channel", "blue"}, {NULL}};
    const nz_shape *shape = &frame->shape;
    bool is_new = !picture->surface || !nz_same_shape(&picture->channels[0].shape, shape);

    if (is_new) {
        cli_picture_clear(picture);
        picture->is_colour = has_colour(shape);
        picture->surface =
            cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)shape->width, (int)shape->height);
    }
    cairo_status_t status = cairo_surface_status(picture->surface);
    if (status != CAIRO_STATUS_SUCCESS)
        return NZIO_FAIL(error, NZ_ERROR_LIMIT, "cannot draw a preview of %ux%u: %s",
                         (unsigned)shape->width, (unsigned)shape->height,
                         cairo_status_to_string(status));
    for (int i = 0; i < (picture->is_colour ? 3 : 1); i++)
        if (!cli_samples_read(&picture->channels[i], frame, NULL,
                              colours[picture->is_colour ? i : 3], error))
            return false;
    if (is_new)
        picture->contrast = choose_contrast(&picture->channels[picture->is_colour]);

    uint32_t *pixels = pixels_of(picture);
    for (size_t at = 0; at < shape->width * shape->height; at++) {
        uint32_t pixel = 0;
        for (int i = 0; i < 3; i++) {
            float value = picture->channels[picture->is_colour ? i : 0].values[at];
            pixel = pixel << 8 |
                    (uint8_t)lrint(nzio_contrast_apply(picture->contrast, value) * UINT8_MAX);
        }
        pixels[at] = pixel;
    }
    return true;
}

void cli_picture_mark(cli_picture *picture, const nz_points *points, const nz_record *result)
{
    uint32_t *pixels = pixels_of(picture);
    for (uint32_t i = 0, x, y; i < points->count; i++) {
        nz_list_position(points, i, &x, &y);
        pixels[(size_t)y * points->width + x] = POINT_COLOUR;
    }
    cairo_surface_mark_dirty(picture->surface);

    cairo_t *cairo = cairo_create(picture->surface);
    cairo_set_source_rgb(cairo, 0, 1, 0);
    cairo_set_line_width(cairo, 1);
    for (uint32_t i = 0; result->kind == NZ_RECORD_BLOBS && i < result->blobs.count; i++) {
        const nz_blob *blob = &result->blobs.items[i];
        if (picture->shows_rows) {
            cairo_rectangle(cairo, round(blob->x), blob->y, 1, 1);
            cairo_fill(cairo);
            continue;
        }
        cairo_rectangle(cairo, blob->left - BOX_MARGIN, blob->top - BOX_MARGIN,
                        blob->right - blob->left + 1 + 2 * BOX_MARGIN,
                        blob->bottom - blob->top + 1 + 2 * BOX_MARGIN);
        cairo_stroke(cairo);
    }
    cairo_destroy(cairo);
    cairo_surface_flush(picture->surface);
}

void cli_picture_clear(cli_picture *picture)
{
    for (size_t i = 0; i < G_N_ELEMENTS(picture->channels); i++)
        cli_samples_clear(&picture->channels[i]);
    g_clear_pointer(&picture->surface, cairo_surface_destroy);
}
