#include "plugins/base/mask_sample.h"

#include "io/file/error.h"

#include <gst/video/video.h>

static gboolean read_caps(const GstCaps *caps, nz_shape *shape)
{
    const GstStructure *fields =
        caps && gst_caps_is_fixed(caps) ? gst_caps_get_structure(caps, 0) : NULL;
    gint width = 0, height = 0;
    gboolean on_device = FALSE;

    if (!fields || g_strcmp0(gst_structure_get_string(fields, "format"), "GRAY8") != 0 ||
        gst_caps_features_contains(gst_caps_get_features(caps, 0), "memory:NVMM"))
        return FALSE;
    gst_structure_get(fields, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, NULL);
    gst_structure_get_boolean(fields, "on-device", &on_device);
    *shape = (nz_shape){"GRAY8", (guint)width, (guint)height, on_device ? NZ_SHAPE_ON_DEVICE : 0};
    return width > 0 && height > 0;
}

gboolean gst_nz_mask_sample_open(GstNzMaskSample *mask, GstSample *sample, GError **error)
{
    nz_shape shape;

    *mask = (GstNzMaskSample){0};
    if (!sample)
        return TRUE;
    GstBuffer *buffer = gst_sample_get_buffer(sample);
    if (!buffer || !read_caps(gst_sample_get_caps(sample), &shape))
        return NZIO_FAIL(error, NZ_ERROR_ARGUMENT,
                         "a mask needs a buffer, and caps with format=GRAY8, a width and a height, "
                         "in memory that is not NVMM");

    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    gsize size = gst_buffer_get_size(buffer), offset = meta ? meta->offset[0] : 0;
    gsize stride = meta ? (gsize)MAX(meta->stride[0], 0) : size / shape.height;
    if (stride < shape.width || offset + stride * (shape.height - 1) + shape.width > size ||
        (!meta && size % shape.height != 0))
        return NZIO_FAIL(error, NZ_ERROR_ARGUMENT,
                         "a mask's buffer of %zu bytes does not hold the %u rows of %u of its caps",
                         size, (guint)shape.height, (guint)shape.width);
    /* Mapping several memories would have the CPU copy them, which it cannot do on the device. */
    if ((shape.flags && gst_buffer_n_memory(buffer) > 1) ||
        !gst_buffer_map(buffer, &mask->map, GST_MAP_READ))
        return NZIO_FAIL(error, NZ_ERROR_ARGUMENT, "a mask's buffer cannot be mapped in one piece");
    mask->buffer = gst_buffer_ref(buffer);
    mask->image = (nz_image){shape, {mask->map.data + offset}, {(ptrdiff_t)stride}};
    return TRUE;
}

void gst_nz_mask_sample_close(GstNzMaskSample *mask)
{
    if (mask->buffer)
        gst_buffer_unmap(mask->buffer, &mask->map);
    g_clear_pointer(&mask->buffer, gst_buffer_unref);
}
