/* Keeps frames coming: restarts the stream, falls back to copying, and reconnects. */
#pragma once

#include "plugins/elements/v4l2/feed.h"

#include <stdatomic.h>

typedef enum {
    GST_NZ_IO_AUTO,
    GST_NZ_IO_USERPTR,
    GST_NZ_IO_MMAP,
} GstNzIoMode;

typedef struct {
    char *device;
    GstNzIoMode io_mode;
    guint depth;
    gboolean reconnect;
} GstNzCaptureOptions;

typedef enum {
    GST_NZ_CAPTURED,
    GST_NZ_COPIED,
    GST_NZ_DAMAGED,
    GST_NZ_LOST,
    GST_NZ_RESTARTS,
    GST_NZ_RECONNECTS,
    GST_NZ_CAPTURE_COUNTERS,
} GstNzCaptureCounter;

/** The streaming thread owns all but the counters. Failures are posted on the element's bus. */
typedef struct {
    GstElement *element;
    GstNzCaptureOptions options;
    GstNzFeed feed;
    int wake_fd;    /**< An eventfd that the element owns. */
    guint failures; /**< Since the latest frame. */
    char *refusal;  /**< Why lending failed, until copying is seen to work. */
    gboolean in_outage;
    gboolean lacks_controls; /**< The element's `controls` are yet to be set on this camera. */
    gboolean has_been_silent;
    gboolean after_gap; /**< Frames are missing before the next one. */
    gboolean is_fresh;  /**< The stream has given no whole frame since it started. */
    guint64 next_number, latest_number;
    int64_t latest_ns; /**< When the latest frame was taken; 0 after a pause. */
    _Atomic guint64 counters[GST_NZ_CAPTURE_COUNTERS];
} GstNzCapture;

/** Opens the camera. With `reconnect` it may be absent. */
gboolean gst_nz_capture_open(GstNzCapture *capture, GstElement *element,
                             const GstNzCaptureOptions *options);
/** The counters keep their values. */
void gst_nz_capture_close(GstNzCapture *capture);

/** Returns once the camera is open, and in the feed's mode if that has one. */
GstFlowReturn gst_nz_capture_await_camera(GstNzCapture *capture);

/** Waits for a whole frame. `*capture_ns` is as in nz_camera_frame. */
GstFlowReturn gst_nz_capture_next(GstNzCapture *capture, GstBuffer **buffer, int64_t *capture_ns);

/** While this is set, from any thread, waits end with GST_FLOW_FLUSHING. */
void gst_nz_capture_set_flushing(GstNzCapture *capture, gboolean flushing);

/** Posts `error`, with the GStreamer code that fits it. */
void gst_nz_capture_report(const GstNzCapture *capture, const GError *error);
