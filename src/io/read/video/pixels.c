#include "io/read/video/pixels.h"

#include "io/read/samples/finish.h"

#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
#include <string.h>

#define PALETTE_ENTRIES 256

/* FFmpeg's names and ours, each without the byte order that deep formats add. */
static const char *const same_layouts[][2] = {
    {"gray", "GRAY8"},         {"gray9", "GRAY16_"},      {"gray10", "GRAY16_"},
    {"gray12", "GRAY16_"},     {"gray14", "GRAY16_"},     {"gray16", "GRAY16_"},
    {"yuv420p", "I420"},       {"yuvj420p", "I420"},      {"yuv422p", "Y42B"},
    {"yuvj422p", "Y42B"},      {"yuv444p", "Y444"},       {"yuvj444p", "Y444"},
    {"yuv411p", "Y41B"},       {"yuvj411p", "Y41B"},      {"yuv410p", "YUV9"},
    {"yuva420p", "A420"},      {"yuv420p10", "I420_10"},  {"yuv420p12", "I420_12"},
    {"yuv422p10", "I422_10"},  {"yuv422p12", "I422_12"},  {"yuv444p10", "Y444_10"},
    {"yuv444p12", "Y444_12"},  {"yuv444p16", "Y444_16"},  {"yuva420p10", "A420_10"},
    {"yuva422p10", "A422_10"}, {"yuva444p10", "A444_10"}, {"nv12", "NV12"},
    {"nv21", "NV21"},          {"nv16", "NV16"},          {"nv24", "NV24"},
    {"p010", "P010_10"},       {"p012", "P012_"},         {"p016", "P016_"},
    {"yuyv422", "YUY2"},       {"yvyu422", "YVYU"},       {"uyvy422", "UYVY"},
    {"rgb24", "RGB"},          {"bgr24", "BGR"},          {"rgb0", "RGBx"},
    {"bgr0", "BGRx"},          {"0rgb", "xRGB"},          {"0bgr", "xBGR"},
    {"rgba", "RGBA"},          {"bgra", "BGRA"},          {"argb", "ARGB"},
    {"abgr", "ABGR"},          {"rgba64", "RGBA64_"},     {"bgra64", "BGRA64_"},
    {"gbrp", "GBR"},           {"gbrap", "GBRA"},         {"gbrp10", "GBR_10"},
    {"gbrp12", "GBR_12"},      {"gbrp16", "GBR_16"},      {"gbrap10", "GBRA_10"},
    {"gbrap12", "GBRA_12"},
};

static const char *find_layout(const AVPixFmtDescriptor *format)
{
    bool is_deep = format->comp[0].depth > 8;
    size_t length = strlen(format->name) - (is_deep ? strlen("le") : 0);
    const char *order = !is_deep ? "" : format->flags & AV_PIX_FMT_FLAG_BE ? "BE" : "LE";
    for (size_t i = 0; i < G_N_ELEMENTS(same_layouts); i++) {
        if (strncmp(format->name, same_layouts[i][0], length) != 0 || same_layouts[i][0][length])
            continue;
        char name[16];
        g_snprintf(name, sizeof name, "%s%s", same_layouts[i][1], order);
        return g_intern_string(name);
    }
    return strcmp(format->name, G_BYTE_ORDER == G_LITTLE_ENDIAN ? "grayf32le" : "grayf32be") == 0
               ? "float32"
               : NULL;
}

static bool is_yuv(const AVPixFmtDescriptor *format)
{
    return format->nb_components >= 3 && !(format->flags & AV_PIX_FMT_FLAG_RGB);
}

static uint32_t colour_flags(const AVFrame *frame, const AVPixFmtDescriptor *format)
{
    if (!is_yuv(format))
        return 0;
    bool is_full = frame->color_range == AVCOL_RANGE_JPEG || g_str_has_prefix(format->name, "yuvj");
    uint32_t range = is_full ? NZ_SHAPE_FULL_RANGE : 0;
    if (frame->colorspace == AVCOL_SPC_BT2020_NCL || frame->colorspace == AVCOL_SPC_BT2020_CL)
        return range | NZ_SHAPE_BT2020;
    bool is_named =
        frame->colorspace != AVCOL_SPC_UNSPECIFIED && frame->colorspace != AVCOL_SPC_RESERVED;
    bool is_709 =
        is_named ? frame->colorspace == AVCOL_SPC_BT709 || frame->colorspace == AVCOL_SPC_SMPTE240M
                 : frame->height > NZIO_TALLEST_STANDARD_DEFINITION;
    return range | (is_709 ? NZ_SHAPE_BT709 : 0);
}

static bool has_grey_ramp(const AVFrame *frame)
{
    const uint32_t *palette = (const uint32_t *)frame->data[1];
    for (uint32_t i = 0; i < PALETTE_ENTRIES; i++)
        if ((palette[i] & 0xffffff) != i * 0x010101)
            return false;
    return true;
}

/* A mosaic is its stored samples, and so are indices that equal their greys. */
static const AVPixFmtDescriptor *describe_frame(const AVFrame *frame)
{
    const AVPixFmtDescriptor *format = av_pix_fmt_desc_get(frame->format);
    bool is_mosaic = g_str_has_prefix(format->name, "bayer_");
    if (is_mosaic && format->comp[0].step == 2)
        return av_pix_fmt_desc_get(format->flags & AV_PIX_FMT_FLAG_BE ? AV_PIX_FMT_GRAY16BE
                                                                      : AV_PIX_FMT_GRAY16LE);
    if (is_mosaic || (frame->format == AV_PIX_FMT_PAL8 && has_grey_ramp(frame)))
        return av_pix_fmt_desc_get(AV_PIX_FMT_GRAY8);
    return format;
}

static bool lack_memory(const AVFrame *frame, GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_MEMORY, "no memory for a frame of %dx%d", frame->width,
                     frame->height);
}

/* A raw frame lies wherever its container put it, which may be between two samples' addresses. */
static bool align_samples(AVFrame *frame, int depth, GError **error)
{
    if (depth <= 8 || (uintptr_t)frame->data[0] % (depth > 16 ? 4 : 2) == 0)
        return true;
    AVFrame *original = av_frame_clone(frame);
    bool copied = original && av_frame_make_writable(frame) >= 0;
    av_frame_free(&original);
    return copied || lack_memory(frame, error);
}

static void lend_planes(const AVFrame *frame, const AVPixFmtDescriptor *format, const char *layout,
                        nz_image *image)
{
    image->shape = (nz_shape){layout, (uint64_t)frame->width, (uint64_t)frame->height,
                              colour_flags(frame, format)};
    for (int i = 0; i < format->nb_components; i++) {
        int plane = format->comp[i].plane;
        image->planes[plane] = frame->data[plane];
        image->strides[plane] = frame->linesize[plane];
    }
}

/* Repeats the bits of a colour that has fewer than 8, so that RGB565's three share one scale. */
static uint16_t widen(unsigned value, int depth)
{
    unsigned wide = 0;
    for (int shift = 8 - depth; shift > -depth; shift -= depth)
        wide |= shift >= 0 ? value << shift : value >> -shift;
    return (uint16_t)wide;
}

/* Writes one component for every pixel, from the page's sample `first` on and `step` apart. */
static void copy_component(const AVFrame *frame, const AVPixFmtDescriptor *format, int component,
                           nzio_page *page, size_t first, size_t step)
{
    bool is_chroma = component == 1 || component == 2;
    int across = is_chroma ? format->log2_chroma_w : 0,
        down = is_chroma ? format->log2_chroma_h : 0;
    int depth = format->comp[component].depth;
    bool widens = depth < 8 && format->nb_components >= 3;
    uint16_t *row = g_new(uint16_t, page->width);

    for (int y = 0; y < frame->height; y++) {
        av_read_image_line(row, (const uint8_t **)frame->data, frame->linesize, format, 0,
                           y >> down, component, AV_CEIL_RSHIFT(frame->width, across), 0);
        for (int x = 0; x < frame->width; x++, first += step)
            nzio_page_set(page, first, widens ? widen(row[x], depth) : row[x >> across]);
    }
    g_free(row);
}

static bool allocate_like(const AVFrame *frame, size_t channels, int depth, nzio_page *page,
                          GError **error)
{
    page->width = (uint32_t)frame->width;
    page->height = (uint32_t)frame->height;
    page->channels = channels;
    page->element.size = depth > 8 ? 2 : 1;
    return nzio_page_allocate(page, NULL, 0, error);
}

/* Every pixel gets its nearest chroma sample, which is what the library would read for it. */
static bool repack_yuv(const AVFrame *frame, const AVPixFmtDescriptor *format,
                       const nzio_reading *reading, nzio_page *page, GError **error)
{
    int depth = format->comp[0].depth;
    bool has_alpha = format->nb_components == 4 && (depth == 8 || depth == 16);
    if (depth < 8 || (depth > 10 && depth % 2))
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "YUV of %d bits is not read; save it with 8, 10, 12 or 16", depth);
    if (!allocate_like(frame, has_alpha ? 4 : 3, depth, page, error))
        return false;
    size_t pixels = (size_t)page->width * page->height;
    for (size_t i = 0; i < page->channels; i++)
        copy_component(frame, format, (int)i, page, has_alpha ? (i + 1) % 4 : i * pixels,
                       has_alpha ? 4 : 1);

    char deep[sizeof "Y444_16LE"];
    g_snprintf(deep, sizeof deep, "Y444_%dLE", depth);
    const char *planar = depth == 8 ? "Y444" : g_intern_string(deep);
    const char *packed = depth == 8 ? "AYUV" : "AYUV64";
    page->image.shape = (nz_shape){has_alpha ? packed : planar, page->width, page->height,
                                   colour_flags(frame, format)};
    for (size_t plane = 0; plane < (has_alpha ? 1 : 3); plane++) {
        page->image.planes[plane] = page->pixels + plane * pixels * page->element.size;
        page->image.strides[plane] = (ptrdiff_t)(nzio_page_row_bytes(page) / (has_alpha ? 1 : 3));
    }
    if (format->nb_components == 4 && !has_alpha)
        nzio_note(reading, "holds %s frames, whose alpha is left out", format->name);
    if (depth < 16)
        nzio_note_depth(reading, (1U << depth) - 1);
    return true;
}

static bool repack(const AVFrame *frame, const AVPixFmtDescriptor *format, bool is_picture,
                   const nzio_reading *reading, nzio_page *page, GError **error)
{
    int depth = format->comp[0].depth;
    if (!allocate_like(frame, format->nb_components, depth, page, error))
        return false;
    for (size_t i = 0; i < page->channels; i++)
        copy_component(frame, format, (int)i, page, i, page->channels);
    page->zero_is_white = frame->format == AV_PIX_FMT_MONOWHITE;
    if (depth < 8 && page->channels >= 3)
        nzio_note(reading, "holds %s frames, which are converted to 8 bits a colour", format->name);
    else if (depth % 8)
        page->largest = (1U << depth) - 1;

    nzio_reading adjusted = *reading;
    if (frame->format == AV_PIX_FMT_PAL8) {
        nzio_page_add_palette(page);
        for (size_t i = 0; i < PALETTE_ENTRIES; i++) {
            uint32_t argb = ((const uint32_t *)frame->data[1])[i];
            memcpy(page->palette[i], (uint8_t[]){argb >> 16, argb >> 8, argb, argb >> 24}, 4);
        }
        adjusted.colours |= !is_picture;
    }
    if (adjusted.colours != reading->colours)
        nzio_note(reading, "holds frames with a palette, which are converted to their colours");
    return nzio_page_finish(page, &adjusted, error);
}

/* For colour in floats, and the like, which no format of the library holds. */
static bool approximate(const AVFrame *frame, const AVPixFmtDescriptor *format,
                        const nzio_reading *reading, nzio_page *page, GError **error)
{
    if (!reading->colours)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "no format holds the values of its %s frames; save them as grey or RGB, "
                         "or give the command --colours to convert them to 16-bit RGB",
                         format->name);
    if (!sws_isSupportedInput(frame->format))
        return NZIO_FAIL(error, NZ_ERROR_DATA, "frames in the format %s cannot be read",
                         format->name);
    if (!allocate_like(frame, 4, 16, page, error))
        return false;
    struct SwsContext *converter =
        sws_getContext(frame->width, frame->height, frame->format, frame->width, frame->height,
                       AV_PIX_FMT_RGBA64, SWS_POINT, NULL, NULL, NULL);
    if (!converter)
        return lack_memory(frame, error);
    sws_scale(converter, (const uint8_t *const *)frame->data, frame->linesize, 0, frame->height,
              (uint8_t *[4]){page->pixels}, (int[4]){(int)nzio_page_row_bytes(page)});
    sws_freeContext(converter);
    return nzio_page_finish(page, reading, error);
}

/* Half floats, or whole ones in the other byte order. */
static bool copy_floats(const AVFrame *frame, const AVPixFmtDescriptor *format,
                        const nzio_reading *reading, nzio_page *page, GError **error)
{
    bool swapped = !(format->flags & AV_PIX_FMT_FLAG_BE) == (G_BYTE_ORDER == G_BIG_ENDIAN);
    *page = (nzio_page){(uint32_t)frame->width, (uint32_t)frame->height, .channels = 1,
                        .element = {NZIO_FLOAT, (size_t)format->comp[0].step, swapped}};
    if (!nzio_page_allocate(page, NULL, 0, error))
        return false;
    size_t row_bytes = nzio_page_row_bytes(page);
    for (ptrdiff_t y = 0; y < frame->height; y++)
        memcpy(page->pixels + (size_t)y * row_bytes, frame->data[0] + y * frame->linesize[0],
               row_bytes);
    return nzio_page_finish(page, reading, error);
}

static bool holds_integers(const AVPixFmtDescriptor *format)
{
    return format->comp[0].depth <= 16 && !strstr(format->name, "f16") &&
           !g_str_has_prefix(format->name, "xyz") && !g_str_has_prefix(format->name, "uyyvyy");
}

/* Describes only the bits that were stored, where they are the top ones of 8 or 16. */
static bool undo_stretch(AVPixFmtDescriptor *format, int bits)
{
    int depth = format->comp[0].depth;
    if (bits <= 0 || bits >= depth || (depth != 8 && depth != 16) ||
        format->flags & AV_PIX_FMT_FLAG_PAL)
        return false;
    for (int i = 0; i < format->nb_components; i++) {
        format->comp[i].shift += depth - bits;
        format->comp[i].depth = bits;
    }
    return true;
}

bool nzio_view_frame(AVFrame *frame, nzio_coding coding, const nzio_reading *reading,
                     nzio_page *page, GError **error)
{
    AVPixFmtDescriptor stored = *describe_frame(frame);
    const AVPixFmtDescriptor *format = &stored;
    bool is_float_grey = g_str_has_prefix(format->name, "grayf");
    if (is_float_grey && !find_layout(format))
        return copy_floats(frame, format, reading, page, error);
    if (!is_float_grey && (coding.has_floats || !holds_integers(format)))
        return approximate(frame, format, reading, page, error);
    bool was_stretched = undo_stretch(&stored, coding.bits);
    const AVComponentDescriptor *first = &format->comp[0];
    const char *layout = was_stretched ? NULL : find_layout(format);
    bool masks_with_alpha = reading->is_mask && format->nb_components == 4 && !is_yuv(format);
    if (layout && !masks_with_alpha) {
        if (!align_samples(frame, first->depth, error))
            return false;
        if (first->depth % 8 && first->shift == 0)
            nzio_note_depth(reading, (1U << first->depth) - 1);
        lend_planes(frame, format, layout, &page->image);
        return true;
    }
    return is_yuv(format) ? repack_yuv(frame, format, reading, page, error)
                          : repack(frame, format, coding.is_picture, reading, page, error);
}
