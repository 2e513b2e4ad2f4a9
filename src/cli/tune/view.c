#include "cli/tune/view.h"

#include "cli/tune/json.h"
#include "io/write/marks.h"
#include "lib/base/format.h"
#include "lib/record/items.h"
#include "lib/rule/pixel.h"

#include <png.h>

#define LONGEST_SIDE 1920 /* A larger frame is shown by every second pixel, or third. */
#define MOST_BOXES 500
#define BINS 256
#define HUES 180
#define LEAST_CHROMA 16      /* Below it, a hue is mostly noise. */
#define COUNTED_PIXELS 40000 /* For a histogram. */
#define SMOOTHING 0.2 /* A new frame's weight in the contrast, so that it does not flicker. */

typedef struct canvas {
    unsigned width, height, step;
} canvas;

static void add_image(GString *json, const char *key, const char *type, const void *bytes,
                      size_t size)
{
    g_autofree char *text = g_base64_encode(bytes, size);
    json_add(json, key, "\"data:");
    g_string_append_printf(json, "image/%s;base64,", type);
    g_string_append_c(g_string_append(json, text), '"');
}

static void follow_contrast(tune_view *view, bool is_fresh)
{
    const cli_samples *channel = &view->channels.each[view->channels.is_colour];
    float few[NZIO_CONTRAST_SAMPLES];
    for (size_t i = 0; i < G_N_ELEMENTS(few); i++)
        few[i] =
            channel->values[nzio_contrast_place(i, channel->shape.width * channel->shape.height)];
    nzio_contrast best = nzio_contrast_of(few, G_N_ELEMENTS(few)), *now = &view->contrast;
    *now = is_fresh ? best
                    : (nzio_contrast){now->black + SMOOTHING * (best.black - now->black),
                                      1 / ((1 - SMOOTHING) / now->gain + SMOOTHING / best.gain)};
}

static void add_picture(const tune_view *view, canvas size)
{
    g_autofree uint8_t *rgb = g_malloc_n((size_t)size.width * size.height, 3);
    for (size_t i = 0; i < 3; i++) {
        const cli_samples *channel = &view->channels.each[view->channels.is_colour ? i : 0];
        const bool is_plain = channel->type == NZ_SAMPLE_UINT8;
        for (size_t y = 0; y < size.height; y++) {
            const float *from = channel->values + y * size.step * channel->shape.width;
            uint8_t *to = rgb + y * size.width * 3 + i;
            for (size_t x = 0; x < size.width; x++, from += size.step)
                to[x * 3] = is_plain ? (uint8_t)*from
                                     : (uint8_t)(nzio_contrast_apply(view->contrast, *from) * 255);
        }
    }
    g_autoptr(GBytes) jpeg = view->http->make_jpeg(rgb, size.width, size.height);
    add_image(view->json, "picture", "jpeg", g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg));
}

/* It loses nothing, so that a single kept pixel shows, even in a frame that is shown smaller. */
static void add_mask(GString *json, const nz_points *points, canvas size)
{
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = size.width,
                     .height = size.height,
                     .format = PNG_FORMAT_RGBA_COLORMAP,
                     .flags = PNG_IMAGE_FLAG_FAST,
                     .colormap_entries = NZ_MAX_CLASSES + 1};
    uint8_t palette[NZ_MAX_CLASSES + 1][4] = {{0}};
    for (int i = 1; i <= NZ_MAX_CLASSES; i++)
        memcpy(palette[i], &(guint32){g_htonl(nzio_class_colour(i) << 8 | UINT8_MAX)}, 4);
    g_autofree uint8_t *marks = g_malloc0_n(size.width, size.height);
    for (uint32_t i = 0, x, y; i < points->count; i++) {
        nz_list_position(points, i, &x, &y);
        int number = points->flags & NZ_POINTS_CLASSES ? (int)nz_list_value(points, i) : 1;
        marks[y / size.step * size.width + x / size.step] = number ? number : NZ_MAX_CLASSES;
    }
    png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(png);
    g_autofree void *file = g_malloc(bytes);
    if (png_image_write_to_memory(&png, file, &bytes, 0, marks, 0, palette))
        add_image(json, "mask", "png", file, bytes);
}

static void add_blobs(GString *json, const nz_blob_list *blobs)
{
    json_number(json, "blobCount", blobs->total);
    json_add(json, "blobs", "[");
    for (uint32_t i = 0; i < MIN(blobs->count, MOST_BOXES); i++) {
        const nz_blob *blob = &blobs->items[i];
        json_add(json, NULL, "");
        g_string_append_printf(json, "{\"box\":[%u,%u,%u,%u],\"area\":%u,\"class\":%d,\"id\":%u}",
                               blob->left, blob->top, blob->right, blob->bottom, blob->area,
                               blobs->classes ? blobs->classes[i] : 0,
                               blobs->ids ? blobs->ids[i].id : 0);
    }
    g_string_append_c(json, ']');
}

static void add_histogram(GString *json, const char *key, const unsigned *counts, int bins,
                          double low, double high)
{
    json_add(json, key, "{");
    json_number(json, "low", low);
    json_number(json, "high", high);
    json_add(json, "counts", "[");
    for (int i = 0; i < bins; i++)
        json_number(json, NULL, counts[i]);
    g_string_append(json, "]}");
}

static nz_hsv hsv_of(const cli_channels *frame, int depth, size_t at)
{
    nz_rgb rgb;
    for (int i = 0; i < 3; i++)
        rgb.channel[i] = (int32_t)frame->each[i].values[at];
    return nz_hsv_of(&(nz_rule){.depth = depth}, rgb);
}

/* It is odd, so that it seldom keeps to a few columns. */
static size_t counting_step(const nz_shape *shape)
{
    return shape->width * shape->height / COUNTED_PIXELS | 1;
}

static void add_colour_histograms(GString *json, const cli_channels *frame)
{
    const nz_shape *shape = &frame->each[0].shape;
    const int depth = nz_format_find(shape->format)->depth;
    unsigned counts[3][BINS] = {{0}};
    for (size_t at = 0; at < shape->width * shape->height; at += counting_step(shape)) {
        nz_hsv hsv = hsv_of(frame, depth, at);
        counts[0][hsv.hue % HUES] += hsv.saturation * hsv.value >= LEAST_CHROMA * UINT8_MAX;
        counts[1][hsv.saturation]++;
        counts[2][hsv.value]++;
    }
    add_histogram(json, "hue", counts[0], HUES, 0, HUES);
    add_histogram(json, "saturation", counts[1], BINS, 0, BINS);
    add_histogram(json, "value", counts[2], BINS, 0, BINS);
}

/* Its ends are powers of two, so that they keep still. */
static void add_signal_histogram(GString *json, const cli_samples *signals)
{
    const size_t pixels = signals->shape.width * signals->shape.height;
    double low = 0, high = signals->type == NZ_SAMPLE_FLOAT32 ? 1 : BINS;
    unsigned counts[BINS] = {0};
    for (size_t at = 0; at < pixels; at += counting_step(&signals->shape))
        for (double value = signals->values[at]; isfinite(value) && (value < low || value >= high);)
            *(value < low ? &low : &high) = value < low ? MIN(2 * low, -high) : 2 * high;
    for (size_t at = 0; at < pixels; at += counting_step(&signals->shape))
        if (isfinite(signals->values[at]))
            counts[MIN((int)((signals->values[at] - low) / (high - low) * BINS), BINS - 1)]++;
    add_histogram(json, "signal", counts, BINS, low, high);
}

bool tune_view_show(tune_view *view, const tune_shot *shot, const nz_settings *settings,
                    GError **error)
{
    const nz_shape *shape = &shot->image.shape;
    nz_record list, blobs;
    if (shot->serial == view->serial)
        return true;
    bool is_fresh = !view->serial || !nz_same_shape(shape, &view->channels.each[0].shape);
    if (view->colorimetry != nz_settings_get_number(settings, "colorimetry"))
        cli_channels_clear(&view->channels);
    view->colorimetry = nz_settings_get_number(settings, "colorimetry");
    view->serial = 0;
    if (!cli_check(nz_record_read(shot->list->data, shot->list->len, &list), error) ||
        !cli_check(nz_record_read(shot->blobs->data, shot->blobs->len, &blobs), error) ||
        !cli_channels_read(&view->channels, &shot->image, settings, error))
        return false;
    if (nz_settings_get(settings, "classes") ||
        !cli_samples_read(&view->signals, &shot->image, settings, (const char *[]){NULL}, NULL))
        cli_samples_clear(&view->signals);
    view->has_history = g_strv_contains((const char *[]){"previous", "average", "adaptive", NULL},
                                        nz_settings_get(settings, "reference"));
    follow_contrast(view, is_fresh);

    const unsigned step = (MAX(shape->width, shape->height) - 1) / LONGEST_SIDE + 1;
    const canvas size = {(shape->width - 1) / step + 1, (shape->height - 1) / step + 1, step};
    GString *json = view->json = view->json ? g_string_truncate(view->json, 0) : g_string_new(NULL);
    json_number(json, "serial", (double)shot->serial);
    json_number(json, "number", (double)shot->number);
    json_text(json, "format", shape->format);
    json_number(json, "width", (double)shape->width);
    json_number(json, "height", (double)shape->height);
    json_number(json, "rate", shot->rate);
    json_number(json, "milliseconds", shot->milliseconds);
    json_number(json, "drops", (double)shot->drops);
    json_number(json, "kept", list.points.total);
    json_bool(json, "truncated", blobs.blobs.flags & NZ_POINTS_TRUNCATED);
    json_number(json, "bound", list.points.flags & NZ_POINTS_BOUND ? list.points.bound : NAN);
    add_picture(view, size);
    add_mask(json, &list.points, size);
    add_blobs(json, &blobs.blobs);
    json_add(json, "histograms", "{");
    if (view->signals.values)
        add_signal_histogram(json, &view->signals);
    if (view->channels.is_colour)
        add_colour_histograms(json, &view->channels);
    g_string_append_c(json, '}');
    view->serial = shot->serial;
    return true;
}

void tune_view_probe(const tune_view *view, uint64_t x, uint64_t y, GString *json)
{
    const cli_channels *frame = &view->channels;
    const nz_shape *shape = &frame->each[0].shape;
    const size_t at = y * shape->width + x;
    if (!view->serial || x >= shape->width || y >= shape->height)
        return;
    if (frame->is_colour) {
        nz_hsv hsv = hsv_of(frame, nz_format_find(shape->format)->depth, at);
        for (int i = 0; i < 3; i++)
            json_number(json, (const char *[]){"R", "G", "B"}[i], frame->each[i].values[at]);
        json_number(json, "H", hsv.hue);
        json_number(json, "S", hsv.saturation);
        json_number(json, "V", hsv.value);
    } else {
        json_number(json, "sample", frame->each[0].values[at]);
    }
    if (view->signals.values && !view->has_history && isfinite(view->signals.values[at]))
        json_number(json, "signal", view->signals.values[at]);
}

void tune_view_clear(tune_view *view)
{
    cli_channels_clear(&view->channels);
    cli_samples_clear(&view->signals);
    if (view->json)
        g_string_free(view->json, TRUE);
}
