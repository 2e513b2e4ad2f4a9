/* From caps to the library's shapes, and from buffers to its images. */
#pragma once

#include <gst/video/video.h>
#include <nonzero/image.h>

/** What caps say about their frames. */
typedef struct {
    nz_shape shape;
    /** Where the planes lie by default. A Bayer mosaic is described as grey. */
    GstVideoInfo info;
    gboolean bayer;
} GstNzFrameInfo;

/** A frame's pixels, mapped. */
typedef struct {
    nz_image image;
    GstBuffer *buffer;
    GstVideoMeta *meta;
    GstMapInfo maps[GST_VIDEO_MAX_PLANES];
    guint mapped;
} GstNzMapping;

/** Every raw format that both the library and this GStreamer know, in system memory. */
GstCaps *gst_nz_raw_caps(void);
/** The same, and Bayer. */
GstCaps *gst_nz_frame_caps(void);

gboolean gst_nz_frame_info_from_caps(GstNzFrameInfo *layout, const GstCaps *caps);

/** Whether one compactor serves both. */
gboolean gst_nz_frame_info_same_shape(const GstNzFrameInfo *a, const GstNzFrameInfo *b);

/** Adds a video meta that describes the default layout. */
GstVideoMeta *gst_nz_frame_info_add_meta(const GstNzFrameInfo *layout, GstBuffer *buffer);

/** Maps each plane where it lies, after checking that it fits its memory. Allocates nothing. */
gboolean gst_nz_frame_map(const GstNzFrameInfo *layout, GstBuffer *buffer, GstMapFlags flags,
                          GstNzMapping *mapping, GError **error);
void gst_nz_frame_unmap(GstNzMapping *mapping);
