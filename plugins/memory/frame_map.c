#include "plugins/memory/frame_map.h"

#include "io/file/error.h"

#include <string.h>

#define RAW_MEDIA_TYPE "video/x-raw"
#define BAYER_MEDIA_TYPE "video/x-bayer"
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
    return gst_caps_merge(gst_nz_raw_caps(), caps_of_formats(BAYER_MEDIA_TYPE, is_bayer));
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
    layout->shape = (nz_shape){.format = g_intern_string(format),
                               .width = info->width,
                               .height = info->height,
                               .flags = colour_flags(info)};
    return TRUE;
}

gboolean gst_nz_frame_info_same_shape(const GstNzFrameInfo *a, const GstNzFrameInfo *b)
{
    return g_strcmp0(a->shape.format, b->shape.format) == 0 && a->shape.width == b->shape.width &&
           a->shape.height == b->shape.height && a->shape.flags == b->shape.flags;
}

GstVideoMeta *gst_nz_frame_info_add_meta(const GstNzFrameInfo *layout, GstBuffer *buffer)
{
    GstVideoInfo info = layout->info; /* Older GStreamers take no const arrays. */

    return gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE,
                                          GST_VIDEO_INFO_FORMAT(&info), info.width, info.height,
                                          GST_VIDEO_INFO_N_PLANES(&info), info.offset, info.stride);
}

typedef struct {
    gsize row_bytes;
    gsize rows;
} PlaneExtent;

static PlaneExtent plane_extent(const GstVideoInfo *info, guint plane)
{
    PlaneExtent extent = {0};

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

/* Bayer sources attach no meta, and pad their rows as the driver does: the size tells how. */
static gint default_stride(const GstNzFrameInfo *layout, GstBuffer *buffer, guint plane)
{
    gsize size = gst_buffer_get_size(buffer);
    gsize rows = layout->shape.height;

    if (layout->bayer && size % rows == 0 && size / rows <= G_MAXINT)
        return (gint)(size / rows);
    return layout->info.stride[plane];
}

/* Maps only the memories that hold the plane: mapping several would copy them into one. */
static guint8 *map_default_plane(const GstNzFrameInfo *layout, GstNzMapping *mapping, guint plane,
                                 gsize bytes, GstMapFlags flags)
{
    GstMapInfo *map = &mapping->maps[plane];
    guint first = 0;
    guint count = 0;
    gsize skip = 0;

    if (!gst_buffer_find_memory(mapping->buffer, layout->info.offset[plane], bytes, &first, &count,
                                &skip) ||
        !gst_buffer_map_range(mapping->buffer, first, (gint)count, map, flags))
        return NULL;
    return map->data + skip;
}

static gboolean map_next_plane(const GstNzFrameInfo *layout, GstNzMapping *mapping,
                               GstMapFlags flags, GError **error)
{
    guint plane = mapping->mapped;
    GstVideoMeta *meta = mapping->meta;
    GstMapInfo *map = &mapping->maps[plane];
    PlaneExtent extent = plane_extent(&layout->info, plane);
    gint stride = meta ? meta->stride[plane] : default_stride(layout, mapping->buffer, plane);
    gpointer data = NULL;

    if (!meta)
        data = map_default_plane(layout, mapping, plane,
                                 (extent.rows - 1) * stride + extent.row_bytes, flags);
    else if (!gst_video_meta_map(meta, plane, map, &data, &stride, flags))
        data = NULL;
    if (data)
        mapping->mapped++;

    if (stride < 0 || (gsize)stride < extent.row_bytes)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "plane %u of a frame has a stride of %d bytes, but a row takes %zu; "
                         "check the width and format in the caps",
                         plane, stride, extent.row_bytes);
    gsize bytes = (extent.rows - 1) * stride + extent.row_bytes;
    /* A meta with a map function of its own may leave `map` empty. */
    if (!data || (map->data && (guint8 *)data + bytes > map->data + map->size))
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "a buffer of %zu bytes is too short for a %dx%d %s frame, or cannot be "
                         "mapped: plane %u takes %zu; check the size and format in the caps",
                         gst_buffer_get_size(mapping->buffer), layout->info.width,
                         layout->info.height, layout->shape.format, plane, bytes);
    mapping->image.planes[plane] = data;
    mapping->image.strides[plane] = stride;
    return TRUE;
}

/* A decoder keeps its reference frames, and a tee's other branches read the same pixels. */
static gboolean others_may_read(GstBuffer *buffer)
{
    if (!gst_buffer_is_writable(buffer))
        return TRUE;
    for (guint i = 0; i < gst_buffer_n_memory(buffer); i++) {
        GstMemory *memory = gst_buffer_peek_memory(buffer, i);

        if (memory->parent || GST_MINI_OBJECT_REFCOUNT_VALUE(memory) > 1)
            return TRUE;
    }
    return FALSE;
}

gboolean gst_nz_frame_map(const GstNzFrameInfo *layout, GstBuffer *buffer, GstMapFlags flags,
                          GstNzMapping *mapping, GError **error)
{
    guint planes = GST_VIDEO_INFO_N_PLANES(&layout->info);

    *mapping = (GstNzMapping){
        .image = {.shape = layout->shape, .flags = others_may_read(buffer) ? NZ_IMAGE_SHARED : 0},
        .buffer = buffer,
        .meta = gst_buffer_get_video_meta(buffer)};
    if (mapping->meta && mapping->meta->n_planes < planes)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "a frame's video meta has %u planes, but %s has %u",
                         mapping->meta->n_planes, layout->shape.format, planes);
    while (mapping->mapped < planes) {
        if (!map_next_plane(layout, mapping, flags, error)) {
            gst_nz_frame_unmap(mapping);
            return FALSE;
        }
    }
    return TRUE;
}

void gst_nz_frame_unmap(GstNzMapping *mapping)
{
    for (guint plane = 0; plane < mapping->mapped; plane++) {
        if (mapping->meta)
            gst_video_meta_unmap(mapping->meta, plane, &mapping->maps[plane]);
        else
            gst_buffer_unmap(mapping->buffer, &mapping->maps[plane]);
    }
    mapping->mapped = 0;
}
