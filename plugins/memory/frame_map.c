#include "plugins/memory/frame_map.h"

#include "io/file/error.h"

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
    GstNzPlaneExtent extent = gst_nz_frame_info_plane(layout, plane);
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
