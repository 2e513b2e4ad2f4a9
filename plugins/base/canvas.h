/* Paints pixels of one colour on a mapped frame, in any format that the library reads. */
#pragma once

#include <gst/video/video.h>

typedef struct {
    GstVideoFrame *frame;
    gboolean big_endian;
    guint16 ink[GST_VIDEO_MAX_COMPONENTS];   /**< As each component stores it. */
    guint offsets[GST_VIDEO_MAX_COMPONENTS]; /**< Of its first sample, in bytes into its plane. */
} GstNzCanvas;

/** A canvas that paints in `rgb`, which is 0xRRGGBB. A grey frame gets its luma. */
GstNzCanvas gst_nz_canvas_new(GstVideoFrame *frame, guint32 rgb);

/** Fills the part of a rectangle that lies in the frame. The edges are inclusive. */
void gst_nz_canvas_fill(const GstNzCanvas *canvas, gint left, gint top, gint right, gint bottom);

/** Raises a grey frame's contrast, and leaves the lightest greys free for what is drawn. */
void gst_nz_canvas_stretch_grey(GstVideoFrame *frame);
