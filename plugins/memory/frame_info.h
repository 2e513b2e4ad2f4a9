/* From caps to the library's shapes. */
#pragma once

#include <gst/video/video.h>
#include <nonzero/image.h>

/** What caps say about their frames. */
typedef struct {
    nz_shape shape;
    /** Where the planes lie by default. A Bayer mosaic is described as grey. */
    GstVideoInfo info;
    gboolean bayer;
    gboolean nvmm; /**< A buffer holds a descriptor of NVIDIA's, and not pixels. */
} GstNzFrameInfo;

/** Every raw format that both the library and this GStreamer know, in system memory. */
GstCaps *gst_nz_raw_caps(void);
/** The same, then Bayer, and then the raw formats in NVMM. */
GstCaps *gst_nz_frame_caps(void);

gboolean gst_nz_frame_info_from_caps(GstNzFrameInfo *layout, const GstCaps *caps);

/** Adds a video meta that describes the default layout. */
GstVideoMeta *gst_nz_frame_info_add_meta(const GstNzFrameInfo *layout, GstBuffer *buffer);

typedef struct {
    gsize row_bytes;
    gsize rows;
} GstNzPlaneExtent;

GstNzPlaneExtent gst_nz_frame_info_plane(const GstNzFrameInfo *layout, guint plane);
