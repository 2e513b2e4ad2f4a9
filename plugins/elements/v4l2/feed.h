/* Fills a pool's buffers from a camera: by lending them to the driver, or else by one copy. */
#pragma once

#include "camera/stream.h"
#include "plugins/memory/frame_map.h"

#define GST_NZ_FEED_MAX_DEPTH 16

/** A buffer that the driver is filling. It stays mapped meanwhile. */
typedef struct {
    GstBuffer *buffer;
    GstMapInfo map;
} GstNzLoan;

/** Start it zeroed. The streaming thread owns it. */
typedef struct {
    /* Set by the user, while the feed is stopped. */
    nz_camera *camera;
    nz_camera_layout layout; /**< The driver's. */
    guint depth;
    gboolean must_copy;

    GstBufferPool *pool;
    GstNzFrameInfo frame; /**< What the caps say, with the planes where our buffers have them. */
    gboolean pool_is_downstream;
    gboolean needs_video_meta; /**< The planes are not where the caps imply. */

    nz_camera_stream *stream;
    gboolean lending;
    GstNzLoan loans[GST_NZ_FEED_MAX_DEPTH];
} GstNzFeed;

/** Chooses and configures a pool from an answered allocation query, and leaves it first there. */
gboolean gst_nz_feed_choose_pool(GstNzFeed *feed, GstQuery *query);

/** Whether frames need no copy, unless the driver refuses the pool's memory. */
gboolean gst_nz_feed_can_lend(const GstNzFeed *feed);

/** As nz_camera_stream_next(). A frame comes in `*buffer`, which has no other holder. */
nz_camera_outcome gst_nz_feed_next(GstNzFeed *feed, int wake_fd, int timeout_ms,
                                   nz_camera_frame *frame, GstBuffer **buffer, GError **error);

/** Takes every buffer back, until the next frame is asked for. A camera that refuses is closed. */
void gst_nz_feed_stop(GstNzFeed *feed);
