/* From a buffer in ordinary memory to one of the library's images. */
#pragma once

#include "plugins/memory/frame_info.h"

/** A frame's pixels, mapped. */
typedef struct {
    nz_image image;
    GstBuffer *buffer;
    GstVideoMeta *meta;
    GstMapInfo maps[GST_VIDEO_MAX_PLANES];
    guint mapped;
} GstNzMapping;

/** Maps each plane where it lies, after checking that it fits its memory. Allocates nothing. */
gboolean gst_nz_frame_map(const GstNzFrameInfo *layout, GstBuffer *buffer, GstMapFlags flags,
                          GstNzMapping *mapping, GError **error);
void gst_nz_frame_unmap(GstNzMapping *mapping);
