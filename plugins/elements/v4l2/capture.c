#include "plugins/elements/v4l2/capture.h"

#include "camera/controls.h"
#include "plugins/memory/messages.h"

#include <poll.h>
#include <sys/eventfd.h>

#define RETRY_MS 250
#define SILENCE_SECONDS 5
/* One failure may be a passing one, so lending and copying each get a second try. */
#define TRIES 2

void gst_nz_capture_report(const GstNzCapture *capture, const GError *error)
{
    static const GstResourceError codes[] = {
        [NZ_CAMERA_ERROR_ABSENT] = GST_RESOURCE_ERROR_NOT_FOUND,
        [NZ_CAMERA_ERROR_DENIED] = GST_RESOURCE_ERROR_NOT_AUTHORIZED,
        [NZ_CAMERA_ERROR_BUSY] = GST_RESOURCE_ERROR_BUSY,
        [NZ_CAMERA_ERROR_NOT_CAMERA] = GST_RESOURCE_ERROR_NOT_FOUND,
        [NZ_CAMERA_ERROR_MODE] = GST_RESOURCE_ERROR_SETTINGS,
        [NZ_CAMERA_ERROR_DRIVER] = GST_RESOURCE_ERROR_READ,
    };
    GstResourceError code =
        error->domain == NZ_CAMERA_ERROR ? codes[error->code] : GST_RESOURCE_ERROR_FAILED;

    gst_element_message_full(capture->element, GST_MESSAGE_ERROR, GST_RESOURCE_ERROR, code,
                             g_strdup(error->message), NULL, __FILE__, GST_FUNCTION, __LINE__);
}

static gboolean is(const GError *error, nz_camera_error code)
{
    return g_error_matches(error, NZ_CAMERA_ERROR, (gint)code);
}

static void begin_outage(GstNzCapture *capture, const GError *cause)
{
    if (!capture->in_outage)
        GST_NZ_WARN(capture->element, RESOURCE, NOT_FOUND, "waiting to reconnect: %s",
                    cause->message);
    capture->in_outage = TRUE;
}

static gboolean restore_mode(GstNzFeed *feed, GError **error)
{
    nz_camera_mode mode = feed->layout.mode;
    nz_camera_layout layout;

    if (!nz_camera_set_mode(feed->camera, &mode, &layout, error))
        return FALSE;
    if (layout.mode.width != mode.width || layout.mode.height != mode.height)
        return NZ_CAMERA_FAIL(error, MODE, "%s (%s) came back without its %ux%u %s mode",
                              feed->camera->path, feed->camera->name, mode.width, mode.height,
                              mode.format->code);
    feed->layout = layout;
    return TRUE;
}

static gboolean open_camera(GstNzCapture *capture, GError **error)
{
    GstNzFeed *feed = &capture->feed;

    capture->lacks_controls = TRUE;
    feed->camera = nz_camera_open(capture->options.device, error);
    if (feed->camera && feed->layout.mode.format && !restore_mode(feed, error))
        g_clear_pointer(&feed->camera, nz_camera_close);
    return feed->camera != NULL;
}

static void forget_failures(GstNzCapture *capture)
{
    capture->failures = 0;
    capture->feed.must_copy = capture->options.io_mode == GST_NZ_IO_MMAP;
    g_clear_pointer(&capture->refusal, g_free);
}

gboolean gst_nz_capture_open(GstNzCapture *capture, GstElement *element,
                             const GstNzCaptureOptions *options)
{
    g_autoptr(GError) error = NULL;

    capture->element = element;
    capture->options = *options;
    capture->options.device = g_strdup(options->device);
    capture->feed = (GstNzFeed){.depth = options->depth};
    capture->in_outage = capture->after_gap = capture->has_been_silent = FALSE;
    capture->next_number = capture->latest_ns = 0;
    forget_failures(capture);
    for (guint i = 0; i < GST_NZ_CAPTURE_COUNTERS; i++)
        capture->counters[i] = 0;
    if (open_camera(capture, &error))
        return TRUE;
    if (options->reconnect && is(error, NZ_CAMERA_ERROR_ABSENT)) {
        begin_outage(capture, error);
        return TRUE;
    }
    gst_nz_capture_report(capture, error);
    gst_nz_capture_close(capture);
    return FALSE;
}

void gst_nz_capture_close(GstNzCapture *capture)
{
    gst_nz_feed_stop(&capture->feed);
    g_clear_pointer(&capture->feed.camera, nz_camera_close);
    g_clear_object(&capture->feed.pool);
    g_clear_pointer(&capture->options.device, g_free);
    g_clear_pointer(&capture->refusal, g_free);
}

void gst_nz_capture_set_flushing(GstNzCapture *capture, gboolean flushing)
{
    eventfd_t count = 0;

    if (flushing)
        eventfd_write(capture->wake_fd, 1);
    else
        eventfd_read(capture->wake_fd, &count);
}

/* A camera that has just been plugged in is briefly forbidden or busy, so every failure waits. */
GstFlowReturn gst_nz_capture_await_camera(GstNzCapture *capture)
{
    while (!capture->feed.camera) {
        struct pollfd wake = {capture->wake_fd, POLLIN};
        g_autoptr(GError) error = NULL;

        if (poll(&wake, 1, RETRY_MS) > 0)
            return GST_FLOW_FLUSHING;
        if (open_camera(capture, &error))
            break;
        if (!capture->options.reconnect || is(error, NZ_CAMERA_ERROR_MODE)) {
            gst_nz_capture_report(capture, error);
            return GST_FLOW_ERROR;
        }
        begin_outage(capture, error);
    }
    return GST_FLOW_OK;
}

/* Whether the stream, which has been stopped, is to start again on the same descriptor. */
static gboolean restart(GstNzCapture *capture, const GError *cause)
{
    GstNzFeed *feed = &capture->feed;

    if (!feed->camera || !is(cause, NZ_CAMERA_ERROR_DRIVER))
        return FALSE;
    if (++capture->failures < TRIES)
        return TRUE;
    if (!feed->lending || capture->options.io_mode == GST_NZ_IO_USERPTR)
        return FALSE;
    feed->must_copy = TRUE;
    capture->failures = 0;
    capture->refusal = g_strdup(cause->message);
    return TRUE;
}

/* Whether to go on. */
static gboolean recover(GstNzCapture *capture, const GError *cause)
{
    gboolean was_flowing = capture->counters[GST_NZ_CAPTURED] > 0 && !capture->failures &&
                           !capture->refusal && !capture->in_outage;
    gboolean passing = is(cause, NZ_CAMERA_ERROR_ABSENT) || is(cause, NZ_CAMERA_ERROR_DRIVER);

    gst_nz_feed_stop(&capture->feed);
    capture->after_gap = TRUE;
    if (restart(capture, cause)) {
        if (was_flowing && capture->counters[GST_NZ_RESTARTS]++ == 0)
            GST_NZ_WARN(capture->element, RESOURCE, READ, "restarting the stream: %s",
                        cause->message);
        return TRUE;
    }
    if (capture->options.reconnect && passing) {
        /* While it is open, the kernel would give the camera another number on its return. */
        g_clear_pointer(&capture->feed.camera, nz_camera_close);
        forget_failures(capture);
        begin_outage(capture, cause);
        return TRUE;
    }
    if (is(cause, NZ_CAMERA_ERROR_ABSENT))
        GST_NZ_FAIL(capture->element, RESOURCE, NOT_FOUND,
                    "%s; with 'reconnect' set, capture would wait for it", cause->message);
    else
        gst_nz_capture_report(capture, cause);
    return FALSE;
}

/* `counter` says why. Numbers start with the first whole frame. */
static void count_missing(GstNzCapture *capture, GstNzCaptureCounter counter, guint64 frames)
{
    capture->counters[counter] += frames;
    capture->next_number += capture->counters[GST_NZ_CAPTURED] ? frames : 0;
    capture->after_gap |= frames > 0;
}

/* Only the clock tells what the camera would have given between two streams. */
static void count_downtime(GstNzCapture *capture, int64_t capture_ns)
{
    int64_t taken_ns = capture_ns > 0 ? capture_ns : g_get_monotonic_time() * 1000;
    guint64 due = capture->latest_number + nz_camera_frames_in(capture->feed.layout.mode.rate,
                                                               taken_ns - capture->latest_ns);

    if (capture->is_fresh && capture->latest_ns && due > capture->next_number)
        count_missing(capture, GST_NZ_LOST, due - capture->next_number);
    capture->is_fresh = FALSE;
    capture->latest_ns = taken_ns;
    capture->latest_number = capture->next_number;
}

static void count_frame(GstNzCapture *capture, GstBuffer *buffer)
{
    capture->counters[GST_NZ_CAPTURED]++;
    GST_BUFFER_OFFSET(buffer) = capture->next_number++;
    GST_BUFFER_OFFSET_END(buffer) = capture->next_number;
    if (capture->after_gap)
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    capture->counters[GST_NZ_COPIED] += !capture->feed.lending;
    capture->counters[GST_NZ_RECONNECTS] += capture->in_outage;
    if (capture->refusal)
        GST_NZ_WARN(capture->element, RESOURCE, SETTINGS, "each frame is copied once, since %s",
                    capture->refusal);
    /* The stride may have changed meanwhile, and with it the pool that suits the camera. */
    if (capture->in_outage && !capture->feed.lending)
        gst_pad_mark_reconfigure(capture->element->srcpads->data);
    g_clear_pointer(&capture->refusal, g_free);
    capture->failures = 0;
    capture->in_outage = capture->after_gap = FALSE;
}

/* No error: a camera may be waiting for its trigger. */
static void watch_silence(GstNzCapture *capture, gint64 since_us)
{
    if (capture->has_been_silent || capture->in_outage ||
        g_get_monotonic_time() - since_us < SILENCE_SECONDS * G_TIME_SPAN_SECOND)
        return;
    capture->has_been_silent = TRUE;
    GST_NZ_WARN(capture->element, RESOURCE, FAILED,
                "%s has given no whole frame for %d s (%" G_GUINT64_FORMAT
                " damaged so far); check its cable, signal or trigger, or try io-mode=mmap",
                capture->options.device, SILENCE_SECONDS,
                (guint64)capture->counters[GST_NZ_DAMAGED]);
}

static gboolean set_controls(GstNzCapture *capture, GError **error)
{
    g_autofree char *controls = NULL;

    g_object_get(capture->element, "controls", &controls, NULL);
    capture->lacks_controls = !nz_camera_controls_set(capture->feed.camera, controls, error);
    return !capture->lacks_controls;
}

GstFlowReturn gst_nz_capture_next(GstNzCapture *capture, GstBuffer **buffer, int64_t *capture_ns)
{
    gint64 since_us = g_get_monotonic_time();
    GstFlowReturn flow = GST_FLOW_OK;

    while ((flow = gst_nz_capture_await_camera(capture)) == GST_FLOW_OK) {
        g_autoptr(GError) error = NULL;
        nz_camera_frame frame = {0};
        nz_camera_outcome outcome = NZ_CAMERA_FAILED;

        if (!capture->lacks_controls || set_controls(capture, &error))
            outcome = gst_nz_feed_next(&capture->feed, capture->wake_fd, SILENCE_SECONDS * 1000,
                                       &frame, buffer, &error);
        count_missing(capture, GST_NZ_LOST, frame.lost);
        count_missing(capture, GST_NZ_DAMAGED, outcome == NZ_CAMERA_DAMAGED);
        if (outcome == NZ_CAMERA_STARTED) {
            capture->is_fresh = TRUE;
            /* Starting a CSI sensor resets its gain and exposure. */
            capture->lacks_controls = capture->feed.camera->is_tegra;
        }
        if (outcome == NZ_CAMERA_FRAME) {
            count_downtime(capture, frame.capture_ns);
            count_frame(capture, *buffer);
            *capture_ns = frame.capture_ns;
            break;
        }
        if (outcome == NZ_CAMERA_WOKEN)
            return GST_FLOW_FLUSHING;
        if (outcome == NZ_CAMERA_FAILED && !recover(capture, error))
            return GST_FLOW_ERROR;
        watch_silence(capture, since_us);
    }
    return flow;
}
