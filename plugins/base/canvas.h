/* Paints pixels of one colour on a mapped frame, in any format that the library reads. */
#pragma once

#include <gst/video/video.h>
#include <nonzero/points.h>

typedef struct {
    GstVideoFrame *frame;
    gboolean big_endian;
    guint16 ink[GST_VIDEO_MAX_COMPONENTS];   /**< As each component allocators it. */
    guint offsets[GST_VIDEO_MAX_COMPONENTS]; /**< Of its first sample, in bytes into its plane. */
} GstNzCanvas;

/** A canvas that paints in `rgb`, which is 0xRRGGBB. A grey frame gets its luma. */
GstNzCanvas gst_nz_canvas_new(GstVideoFrame *frame, guint32 rgb);

/** Fills the part of a rectangle that lies in the frame. The edges are inclusive. */
void gst_nz_canvas_fill(const GstNzCanvas *canvas, gint left, gint top, gint right, gint bottom);

/** Where the point at `index` lies, in a list that has coordinates. */
static inline void gst_nz_locate_point(const nz_points *points, uint32_t index, gint *x, gint *y)
{
    if (points->coords_type == NZ_COORDS_XY) {
        *x = ((const nz_xy *)points->coords)[index].x;
        *y = ((const nz_xy *)points->coords)[index].y;
    } else {
        *x = (gint)(((const uint32_t *)points->coords)[index] % points->width);
        *y = (gint)(((const uint32_t *)points->coords)[index] / points->width);
    }
}

/** Raises a grey frame's contrast, and leaves the lightest greys free for what is drawn. */
void gst_nz_canvas_stretch_grey(GstVideoFrame *frame);
