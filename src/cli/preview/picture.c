#include "cli/preview/picture.h"

#include "io/write/marks.h"
#include "lib/record/items.h"

#define POINT_COLOUR 0xff00ffU /* Few scenes are magenta. */
#define BOX_COLOUR 0x00ff00U
#define BOX_MARGIN 3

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
    const cli_channels *channels = &picture->channels;
    const nz_shape *shape = &frame->shape;
    bool is_new = !picture->surface || !nz_same_shape(&channels->each[0].shape, shape);

    if (is_new) {
        cli_picture_clear(picture);
        picture->surface =
            cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)shape->width, (int)shape->height);
    }
    cairo_status_t status = cairo_surface_status(picture->surface);
    if (status != CAIRO_STATUS_SUCCESS)
        return NZIO_FAIL(error, NZ_ERROR_LIMIT, "cannot draw a preview of %ux%u: %s",
                         (unsigned)shape->width, (unsigned)shape->height,
                         cairo_status_to_string(status));
    if (!cli_channels_read(&picture->channels, frame, picture->settings, error))
        return false;
    if (is_new)
        picture->contrast = choose_contrast(&channels->each[channels->is_colour]);

    uint32_t *pixels = pixels_of(picture);
    for (size_t at = 0; at < shape->width * shape->height; at++) {
        uint32_t pixel = 0;
        for (int i = 0; i < 3; i++) {
            float value = channels->each[channels->is_colour ? i : 0].values[at];
            pixel = pixel << 8 |
                    (uint8_t)lrint(nzio_contrast_apply(picture->contrast, value) * UINT8_MAX);
        }
        pixels[at] = pixel;
    }
    return true;
}

typedef struct pen {
    const cli_picture *picture;
    uint32_t colour;
} pen;

static void fill(const void *ink, int left, int top, int right, int bottom)
{
    const pen *with = ink;
    const nz_shape *shape = &with->picture->channels.each[0].shape;
    uint32_t *pixels = pixels_of(with->picture);
    for (int y = MAX(top, 0); y <= MIN(bottom, (int)shape->height - 1); y++)
        for (int x = MAX(left, 0); x <= MIN(right, (int)shape->width - 1); x++)
            pixels[y * shape->width + x] = with->colour;
}

static void draw_box(const pen *ink, const nz_blob *blob)
{
    int left = blob->left - BOX_MARGIN, right = blob->right + BOX_MARGIN;
    int top = blob->top - BOX_MARGIN, bottom = blob->bottom + BOX_MARGIN;
    fill(ink, left, top, right, top);
    fill(ink, left, bottom, right, bottom);
    fill(ink, left, top, left, bottom);
    fill(ink, right, top, right, bottom);
}

static void mark_blobs(const cli_picture *picture, const nz_blob_list *blobs)
{
    /* The centres of a laser line get a dot in place of a box. */
    bool is_line = nz_settings_get_number(picture->settings, "rows") != 0;
    for (uint32_t i = 0; i < blobs->count; i++) {
        const nz_blob *blob = &blobs->items[i];
        pen ink = {picture,
                   blobs->classes && !is_line ? nzio_class_colour(blobs->classes[i]) : BOX_COLOUR};
        if (is_line)
            fill(&ink, (int)round(blob->x), blob->top, (int)round(blob->x), blob->top);
        else
            draw_box(&ink, blob);
        nzio_draw_id(blobs, i, fill, &ink, &(pen){picture, 0});
    }
}

void cli_picture_mark(cli_picture *picture, const nz_points *points, const nz_record *result)
{
    uint32_t *pixels = pixels_of(picture);
    for (uint32_t i = 0, x, y; i < points->count; i++) {
        nz_list_position(points, i, &x, &y);
        pixels[(size_t)y * points->width + x] =
            points->flags & NZ_POINTS_CLASSES ? nzio_class_colour((int32_t)nz_list_value(points, i))
                                              : POINT_COLOUR;
    }
    if (result->kind == NZ_RECORD_BLOBS)
        mark_blobs(picture, &result->blobs);
}

void cli_picture_clear(cli_picture *picture)
{
    cli_channels_clear(&picture->channels);
    g_clear_pointer(&picture->surface, cairo_surface_destroy);
}
