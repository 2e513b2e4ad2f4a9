#include "plugins/memory/frame_info.h"

#include <string.h>

#define RAW_MEDIA_TYPE "video/x-raw"
#define BAYER_MEDIA_TYPE "video/x-bayer"
#define NVMM_FEATURE "memory:NVMM"
#define BAYER_ORDER_LETTERS 4

static gboolean is_raw(const char *format)
{
    return gst_video_format_from_string(format) != GST_VIDEO_FORMAT_UNKNOWN;
}

/* Such as "rggb" and "rggb10le". */
static gboolean is_bayer(const char *format)
{
    return strspn(format, "rgb") == BAYER_ORDER_LETTERS;
}

static GstCaps *caps_of_formats(const char *media_type, gboolean (*belongs)(const char *))
{
    GstCaps *caps = gst_caps_new_simple(media_type, "width", GST_TYPE_INT_RANGE, 1, G_MAXINT,
                                        "height", GST_TYPE_INT_RANGE, 1, G_MAXINT, "framerate",
                                        GST_TYPE_FRACTION_RANGE, 0, 1, G_MAXINT, 1, NULL);
    GValue formats = G_VALUE_INIT;

    g_value_init(&formats, GST_TYPE_LIST);
    for (size_t i = 0; nz_format_name(i); i++) {
        GValue format = G_VALUE_INIT;

        if (!belongs(nz_format_name(i)))
            continue;
        g_value_set_static_string(g_value_init(&format, G_TYPE_STRING), nz_format_name(i));
        gst_value_list_append_and_take_value(&formats, &format);
    }
    gst_structure_take_value(gst_caps_get_structure(caps, 0), "format", &formats);
    return caps;
}

GstCaps *gst_nz_raw_caps(void)
{
    return caps_of_formats(RAW_MEDIA_TYPE, is_raw);
}

GstCaps *gst_nz_frame_caps(void)
{
    GstCaps *caps = gst_caps_merge(gst_nz_raw_caps(), caps_of_formats(BAYER_MEDIA_TYPE, is_bayer));
    GstCaps *nvmm = gst_nz_raw_caps();

    gst_caps_set_features(nvmm, 0, gst_caps_features_new(NVMM_FEATURE, NULL));
    return gst_caps_merge(caps, nvmm);
}

static gboolean describe_bayer(GstVideoInfo *info, const GstStructure *structure,
                               const char *format)
{
    gboolean deep = format[BAYER_ORDER_LETTERS] != '\0';
    GstVideoFormat deep_grey =
        g_str_has_suffix(format, "be") ? GST_VIDEO_FORMAT_GRAY16_BE : GST_VIDEO_FORMAT_GRAY16_LE;
    gint width = 0;
    gint height = 0;

    gst_video_info_init(info);
    if (!gst_structure_get_int(structure, "width", &width) ||
        !gst_structure_get_int(structure, "height", &height) ||
        !gst_video_info_set_format(info, deep ? deep_grey : GST_VIDEO_FORMAT_GRAY8, width, height))
        return FALSE;
    info->stride[0] = GST_ROUND_UP_4(width) * (deep ? 2 : 1);
    info->size = (gsize)info->stride[0] * height;
    return TRUE;
}

static uint32_t colour_flags(const GstVideoInfo *info)
{
    uint32_t flags = 0;

    if (!GST_VIDEO_INFO_IS_YUV(info))
        return 0;
    if (info->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255)
        flags |= NZ_SHAPE_FULL_RANGE;
    if (info->colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT709)
        flags |= NZ_SHAPE_BT709;
    if (info->colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT2020)
        flags |= NZ_SHAPE_BT2020;
    return flags;
}

gboolean gst_nz_frame_info_from_caps(GstNzFrameInfo *layout, const GstCaps *caps)
{
    const GstStructure *structure = gst_caps_get_structure(caps, 0);
    const char *format = gst_structure_get_string(structure, "format");
    GstVideoInfo *info = &layout->info;

    layout->bayer = gst_structure_has_name(structure, BAYER_MEDIA_TYPE);
    if (!format || !(layout->bayer ? is_bayer(format) && describe_bayer(info, structure, format)
                                   : gst_video_info_from_caps(info, caps)))
        return FALSE;
    layout->nvmm = gst_caps_features_contains(gst_caps_get_features(caps, 0), NVMM_FEATURE);
    /* What nvvidconv calls this has P010's two planes. */
    if (layout->nvmm && GST_VIDEO_INFO_FORMAT(info) == GST_VIDEO_FORMAT_I420_10LE) {
        format = "P010_10LE";
        info->finfo = gst_video_format_get_info(GST_VIDEO_FORMAT_P010_10LE);
    }
    layout->shape =
        (nz_shape){.format = g_intern_string(format),
                   .width = info->width,
                   .height = info->height,
                   .flags = colour_flags(info) | (layout->nvmm ? NZ_SHAPE_CUDA_ARRAYS : 0)};
    return TRUE;
}

GstVideoMeta *gst_nz_frame_info_add_meta(const GstNzFrameInfo *layout, GstBuffer *buffer)
{
    GstVideoInfo info = layout->info; /* Older GStreamers take no const arrays. */

    return gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE,
                                          GST_VIDEO_INFO_FORMAT(&info), info.width, info.height,
                                          GST_VIDEO_INFO_N_PLANES(&info), info.offset, info.stride);
}

GstNzPlaneExtent gst_nz_frame_info_plane(const GstNzFrameInfo *layout, guint plane)
{
    const GstVideoInfo *info = &layout->info;
    GstNzPlaneExtent extent = {0};

    for (guint i = 0; i < GST_VIDEO_INFO_N_COMPONENTS(info); i++) {
        gsize bytes =
            (gsize)GST_VIDEO_INFO_COMP_WIDTH(info, i) * GST_VIDEO_INFO_COMP_PSTRIDE(info, i);

        if (GST_VIDEO_INFO_COMP_PLANE(info, i) != plane)
            continue;
        extent.row_bytes = MAX(extent.row_bytes, bytes);
        extent.rows = MAX(extent.rows, (gsize)GST_VIDEO_INFO_COMP_HEIGHT(info, i));
    }
    return extent;
}
