#include "plugins/base/canvas.h"

#include "io/write/contrast.h"

#include <math.h>

/* The colour as the frame's own components, each from 0 to 1; chroma from -0.5 to 0.5. */
static void convert_colour(const GstVideoInfo *info, guint32 rgb, double *components)
{
    double red = (guint8)(rgb >> 16) / 255.0;
    double green = (guint8)(rgb >> 8) / 255.0;
    double blue = (guint8)rgb / 255.0;
    double red_weight = 0;
    double blue_weight = 0;

    components[GST_VIDEO_COMP_A] = 1;
    if (GST_VIDEO_INFO_IS_RGB(info)) {
        components[GST_VIDEO_COMP_R] = red;
        components[GST_VIDEO_COMP_G] = green;
        components[GST_VIDEO_COMP_B] = blue;
        return;
    }
    if (!gst_video_color_matrix_get_Kr_Kb(info->colorimetry.matrix, &red_weight, &blue_weight))
        gst_video_color_matrix_get_Kr_Kb(GST_VIDEO_COLOR_MATRIX_BT601, &red_weight, &blue_weight);
    double luma = red_weight * red + (1 - red_weight - blue_weight) * green + blue_weight * blue;
    components[GST_VIDEO_COMP_Y] = luma;
    components[GST_VIDEO_COMP_U] = (blue - luma) / (2 * (1 - blue_weight));
    components[GST_VIDEO_COMP_V] = (red - luma) / (2 * (1 - red_weight));
}

/* GStreamer's table leaves out where the samples of Y210 and Y212 lie: as in YUY2, aligned high. */
static gboolean is_deep_yuy2(const GstVideoFormatInfo *format)
{
    return g_str_has_prefix(format->name, "Y21");
}

static guint sample_offset(const GstVideoFormatInfo *format, guint component)
{
    guint offset = format->poffset[component];

    if (is_deep_yuy2(format))
        return 2 * gst_video_format_get_info(GST_VIDEO_FORMAT_YUY2)->poffset[component];
    /* The table has VYUY's chroma in the order of UYVY. */
    if (format->format == GST_VIDEO_FORMAT_VYUY && component != GST_VIDEO_COMP_Y)
        return component == GST_VIDEO_COMP_U ? 2 : 0;
    /* For P010 and its kin, the table gives V's offset in samples. */
    return format->depth[component] > 8 ? GST_ROUND_UP_2(offset) : offset;
}

GstNzCanvas gst_nz_canvas_new(GstVideoFrame *frame, guint32 rgb)
{
    const GstVideoFormatInfo *format = frame->info.finfo;
    /* Several little-endian formats lack the flag that says so. */
    GstNzCanvas canvas = {.frame = frame, .big_endian = g_str_has_suffix(format->name, "BE")};
    double components[GST_VIDEO_MAX_COMPONENTS];
    gint offsets[GST_VIDEO_MAX_COMPONENTS];
    gint scales[GST_VIDEO_MAX_COMPONENTS];

    convert_colour(&frame->info, rgb, components);
    gst_video_color_range_offsets(frame->info.colorimetry.range, format, offsets, scales);
    for (guint i = 0; i < GST_VIDEO_MAX_COMPONENTS && i < format->n_components; i++) {
        long largest = (1L << format->depth[i]) - 1;
        long level = lround(offsets[i] + components[i] * scales[i]);
        guint shift = is_deep_yuy2(format) ? 16 - format->depth[i] : format->shift[i];

        canvas.ink[i] = (guint16)(CLAMP(level, 0, largest) << shift);
        canvas.offsets[i] = sample_offset(format, i);
    }
    return canvas;
}

static void paint(const GstNzCanvas *canvas, guint component, gint x, gint y)
{
    const GstVideoFrame *frame = canvas->frame;
    const GstVideoFormatInfo *format = frame->info.finfo;
    guint16 ink = canvas->ink[component];
    guint8 *sample =
        (guint8 *)frame->data[format->plane[component]] + canvas->offsets[component] +
        (gsize)(y >> format->h_sub[component]) * GST_VIDEO_FRAME_COMP_STRIDE(frame, component) +
        (gsize)(x >> format->w_sub[component]) * GST_VIDEO_FRAME_COMP_PSTRIDE(frame, component);

    if (format->depth[component] <= 8)
        *sample = (guint8)ink;
    else if (canvas->big_endian)
        GST_WRITE_UINT16_BE(sample, ink);
    else
        GST_WRITE_UINT16_LE(sample, ink);
}

void gst_nz_canvas_fill(const GstNzCanvas *canvas, gint left, gint top, gint right, gint bottom)
{
    const GstVideoInfo *info = &canvas->frame->info;

    for (guint component = 0; component < GST_VIDEO_INFO_N_COMPONENTS(info); component++) {
        for (gint y = MAX(top, 0); y <= MIN(bottom, info->height - 1); y++) {
            for (gint x = MAX(left, 0); x <= MIN(right, info->width - 1); x++)
                paint(canvas, component, x, y);
        }
    }
}

static float grey_at(const GstNzCanvas *canvas, gint x, gint y)
{
    const GstVideoFrame *frame = canvas->frame;
    const guint8 *row =
        (guint8 *)frame->data[0] + (gsize)y * GST_VIDEO_FRAME_PLANE_STRIDE(frame, 0);

    if (GST_VIDEO_FRAME_COMP_DEPTH(frame, 0) <= 8)
        return row[x];
    return canvas->big_endian ? GST_READ_UINT16_BE(row + 2 * (gsize)x)
                              : GST_READ_UINT16_LE(row + 2 * (gsize)x);
}

void gst_nz_canvas_stretch_grey(GstVideoFrame *frame)
{
    GstNzCanvas canvas = gst_nz_canvas_new(frame, 0x999999);
    gsize width = (gsize)frame->info.width;
    guint16 lightest = canvas.ink[0];
    float few[NZIO_CONTRAST_SAMPLES];

    for (gsize i = 0; i < G_N_ELEMENTS(few); i++) {
        gsize place = nzio_contrast_place(i, width * (gsize)frame->info.height);

        few[i] = grey_at(&canvas, (gint)(place % width), (gint)(place / width));
    }
    nzio_contrast contrast = nzio_contrast_of(few, G_N_ELEMENTS(few));
    for (gint y = 0; y < frame->info.height; y++) {
        for (gint x = 0; x < frame->info.width; x++) {
            canvas.ink[0] =
                (guint16)(lightest * nzio_contrast_apply(contrast, grey_at(&canvas, x, y)));
            paint(&canvas, 0, x, y);
        }
    }
}
