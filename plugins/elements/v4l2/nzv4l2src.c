/* nzv4l2src: captures through libv4l2 straight into downstream's buffers. */
#include "camera/controls.h"
#include "plugins/base/element_class.h"
#include "plugins/base/setting_properties.h"
#include "plugins/elements/v4l2/caps.h"
#include "plugins/elements/v4l2/capture.h"
#include "plugins/memory/list_meta.h"

#include <gst/base/gstpushsrc.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define DEFAULT_DEVICE "/dev/video0"
/* The Jetson Nano's CSI driver releases a frame only when the second after it has begun. */
#define MIN_BUFFERS 3
#define DEFAULT_BUFFERS 4
/* The latency of a camera that states no rate. */
#define USUAL_PERIOD (GST_SECOND / 30)

G_DECLARE_FINAL_TYPE(GstNzV4l2Src, gst_nz_v4l2_src, GST, NZ_V4L2_SRC, GstPushSrc)

struct _GstNzV4l2Src {
    GstPushSrc parent;

    /* Under the object lock. */
    GstNzCaptureOptions options;
    char *pixel_format;
    GstNzValues values; /* Only the camera's settings are read. */

    _Atomic GstClockTime period;
    GstNzCapture capture;
    const nz_camera_format *only_format;
    GstClockTime latest_time;
    atomic_bool was_paused, is_ending;
};

G_DEFINE_TYPE(GstNzV4l2Src, gst_nz_v4l2_src, GST_TYPE_PUSH_SRC)

enum {
    PROP_CONTROLS = 1,
    PROP_PRESET_FILE,
    PROP_FIRST_COUNTER,
};

static gboolean start(GstBaseSrc *source)
{
    GstNzV4l2Src *self = GST_NZ_V4L2_SRC(source);

    GST_OBJECT_LOCK(self);
    GstNzCaptureOptions options = self->options;
    g_autofree char *device = options.device =
        g_strdup(options.device ? options.device : DEFAULT_DEVICE);
    g_autofree char *code = g_strdup(self->pixel_format);
    g_autofree char *refusal = g_strdup(gst_nz_values_refusal(&self->values));
    GST_OBJECT_UNLOCK(self);

    if (refusal) {
        GST_NZ_FAIL(self, RESOURCE, SETTINGS, "%s", refusal);
        return FALSE;
    }
    self->only_format = code ? nz_camera_format_find(code) : NULL;
    if (code && *code && !self->only_format) {
        GST_NZ_FAIL(self, RESOURCE, SETTINGS,
                    "pixel-format is '%s' but must be an uncompressed V4L2 code such as GREY, Y10 "
                    "or YUYV; 'nonzero doctor' lists each camera's",
                    code);
        return FALSE;
    }
    if (self->capture.wake_fd < 0) {
        GST_NZ_FAIL(self, RESOURCE, FAILED, "cannot open %s: too many open files", device);
        return FALSE;
    }
    if (!gst_nz_capture_open(&self->capture, GST_ELEMENT(self), &options))
        return FALSE;
    self->latest_time = 0;
    self->was_paused = false;
    self->is_ending = false;
    return TRUE;
}

static gboolean stop(GstBaseSrc *source)
{
    gst_nz_capture_close(&GST_NZ_V4L2_SRC(source)->capture);
    return TRUE;
}

static gboolean negotiate(GstBaseSrc *source)
{
    GstNzV4l2Src *self = GST_NZ_V4L2_SRC(source);
    GstNzFeed *feed = &self->capture.feed;
    g_autoptr(GstCaps) accepted = gst_pad_peer_query_caps(source->srcpad, NULL);
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(source->srcpad);
    g_autoptr(GError) error = NULL;

    if (current && feed->layout.mode.format && gst_caps_can_intersect(current, accepted))
        return TRUE;
    gst_nz_feed_stop(feed);
    feed->layout.mode.format = NULL;
    /* The base class sends an EOS only once negotiation has succeeded, so that needs no camera. */
    if (self->is_ending || gst_nz_capture_await_camera(&self->capture) != GST_FLOW_OK)
        return self->is_ending;

    nz_camera_layout layout;
    g_autoptr(GstCaps) caps =
        gst_nz_camera_choose_mode(feed->camera, self->only_format, accepted, &layout, &error);
    if (!caps) {
        gst_nz_capture_report(&self->capture, error);
        return FALSE;
    }
    if (!gst_base_src_set_caps(source, caps))
        return FALSE;
    feed->layout = layout;
    nz_camera_rate rate = layout.mode.rate;
    self->period = rate.frames ? gst_util_uint64_scale(GST_SECOND, rate.seconds, rate.frames)
                               : GST_CLOCK_TIME_NONE;
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
    return TRUE;
}

static gboolean decide_allocation(GstBaseSrc *source, GstQuery *query)
{
    GstNzCapture *capture = &GST_NZ_V4L2_SRC(source)->capture;

    if (!capture->feed.layout.mode.format)
        return TRUE;
    if (!gst_nz_feed_choose_pool(&capture->feed, query))
        return FALSE;
    if (capture->options.io_mode != GST_NZ_IO_USERPTR || gst_nz_feed_can_lend(&capture->feed))
        return TRUE;
    if (!GST_PAD_IS_FLUSHING(source->srcpad))
        GST_NZ_FAIL(source, RESOURCE, SETTINGS,
                    "io-mode=userptr needs a pool from downstream that takes the rows as %s lays "
                    "them out, and a tee offers none; use io-mode=auto",
                    capture->options.device);
    return FALSE;
}

/* A frame with no stamp, or one from the future, counts as taken now. */
static gint64 clock_time_of(GstClock *clock, gint64 capture_ns)
{
    gint64 before = (gint64)gst_util_get_timestamp();
    gint64 now = (gint64)gst_clock_get_time(clock);
    gint64 after = (gint64)gst_util_get_timestamp();

    if (capture_ns <= 0 || capture_ns > after)
        return now;
    /* The usual pipeline clock is the monotonic one, and then the stamp is kept exactly. */
    if (before <= now && now <= after)
        return capture_ns;
    return now - (before + (after - before) / 2 - capture_ns);
}

static void stamp(GstNzV4l2Src *self, GstBuffer *buffer, gint64 capture_ns)
{
    g_autoptr(GstClock) clock = gst_element_get_clock(GST_ELEMENT(self));

    gst_buffer_get_reference_timestamp_meta(buffer, gst_nz_capture_time_caps())->timestamp =
        MAX(capture_ns, 0);
    GST_BUFFER_DURATION(buffer) = self->period;
    if (!clock)
        return;
    gint64 running =
        clock_time_of(clock, capture_ns) - (gint64)gst_element_get_base_time(GST_ELEMENT(self));
    self->latest_time = MAX(running, (gint64)self->latest_time);
    GST_BUFFER_PTS(buffer) = self->latest_time;
}

static GstFlowReturn create(GstPushSrc *source, GstBuffer **buffer)
{
    GstNzV4l2Src *self = GST_NZ_V4L2_SRC(source);
    int64_t capture_ns = 0;

    if (!self->capture.feed.layout.mode.format) /* No camera came, and an EOS is on its way. */
        return GST_FLOW_FLUSHING;
    /* What the driver filled during a pause is stale. */
    if (atomic_exchange(&self->was_paused, false)) {
        gst_nz_feed_stop(&self->capture.feed);
        self->capture.after_gap = TRUE;
        self->capture.latest_ns = 0;
    }
    GstFlowReturn flow = gst_nz_capture_next(&self->capture, buffer, &capture_ns);
    if (flow == GST_FLOW_OK)
        stamp(self, *buffer, capture_ns);
    return flow;
}

static gboolean unlock(GstBaseSrc *source)
{
    gst_nz_capture_set_flushing(&GST_NZ_V4L2_SRC(source)->capture, TRUE);
    return TRUE;
}

/* The base class holds the stream lock here. A flush may set the running time back. */
static gboolean unlock_stop(GstBaseSrc *source)
{
    gst_nz_capture_set_flushing(&GST_NZ_V4L2_SRC(source)->capture, FALSE);
    GST_NZ_V4L2_SRC(source)->latest_time = 0;
    return TRUE;
}

static gboolean query(GstBaseSrc *source, GstQuery *question)
{
    GstNzV4l2Src *self = GST_NZ_V4L2_SRC(source);

    if (GST_QUERY_TYPE(question) != GST_QUERY_LATENCY)
        return GST_BASE_SRC_CLASS(gst_nz_v4l2_src_parent_class)->query(source, question);
    GST_OBJECT_LOCK(self);
    GstClockTime period = self->period;
    period = GST_CLOCK_TIME_IS_VALID(period) ? period : USUAL_PERIOD;
    gst_query_set_latency(question, TRUE, period, period * self->options.depth);
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static gboolean send_event(GstElement *element, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS || GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
        GST_NZ_V4L2_SRC(element)->is_ending = GST_EVENT_TYPE(event) == GST_EVENT_EOS;
    return GST_ELEMENT_CLASS(gst_nz_v4l2_src_parent_class)->send_event(element, event);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    if (transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED)
        GST_NZ_V4L2_SRC(element)->was_paused = true;
    return GST_ELEMENT_CLASS(gst_nz_v4l2_src_parent_class)->change_state(element, transition);
}

/* By a handle of its own, since the streaming thread may be waiting for a frame. */
static gboolean try_controls(GstNzV4l2Src *self, const char *controls)
{
    g_autofree char *device = NULL;
    g_autoptr(GError) error = NULL;

    g_object_get(self, "device", &device, NULL);
    g_autoptr(nz_camera) camera = nz_camera_open(device ? device : DEFAULT_DEVICE, NULL);
    /* An absent camera gets them when it is back. */
    if (camera && !nz_camera_controls_set(camera, controls, &error))
        GST_NZ_WARN(self, RESOURCE, SETTINGS, "keeping the last good controls: %s", error->message);
    return !error;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstNzV4l2Src *self = GST_NZ_V4L2_SRC(object);

    if (id >= GST_NZ_FIRST_FIELD) {
        gst_nz_set_field(object, id, value, spec);
    } else if (id != PROP_CONTROLS || !GST_BASE_SRC_IS_STARTED(self) ||
               try_controls(self, g_value_get_string(value))) {
        GST_OBJECT_LOCK(self);
        gst_nz_values_set(&self->values, spec->name, value);
        GST_OBJECT_UNLOCK(self);
    }
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstNzV4l2Src *self = GST_NZ_V4L2_SRC(object);

    if (id >= GST_NZ_FIRST_FIELD) {
        gst_nz_get_field(object, id, value, spec);
    } else if (id >= PROP_FIRST_COUNTER) {
        g_value_set_uint64(value, self->capture.counters[id - PROP_FIRST_COUNTER]);
    } else {
        GST_OBJECT_LOCK(self);
        gst_nz_values_get(&self->values, spec->name, value);
        GST_OBJECT_UNLOCK(self);
    }
}

#define AT(member) offsetof(GstNzV4l2Src, member)

static void install_options(GObjectClass *klass)
{
    static const GEnumValue io_modes[] = {
        {GST_NZ_IO_AUTO, "Write into downstream's buffers if possible, else copy", "auto"},
        {GST_NZ_IO_USERPTR, "Write into downstream's buffers, or fail", "userptr"},
        {GST_NZ_IO_MMAP, "Copy each frame out of the driver's buffers", "mmap"},
        {0}};
    const GstNzField fields[] = {
        {"device", G_TYPE_STRING, AT(options.device), "The camera's device node",
         .usual_text = DEFAULT_DEVICE},
        {"pixel-format", G_TYPE_STRING, AT(pixel_format),
         "A V4L2 code, to choose among formats with the same caps, such as Y10, Y16 and Z16"},
        {"io-mode", g_enum_register_static("GstNzIoMode", io_modes), AT(options.io_mode),
         "How frames reach downstream's buffers", GST_NZ_IO_AUTO},
        {"buffers", G_TYPE_UINT, AT(options.depth), "Buffers kept with the driver", DEFAULT_BUFFERS,
         MIN_BUFFERS, GST_NZ_FEED_MAX_DEPTH},
        {"reconnect", G_TYPE_BOOLEAN, AT(options.reconnect),
         "Wait for a camera that is absent or unplugged, and resume"},
        {NULL},
    };

    gst_nz_install_fields(klass, fields, GST_PARAM_MUTABLE_READY);
    g_object_class_install_property(
        klass, PROP_CONTROLS, gst_nz_setting_property(nz_group_setting_at("camera", 0), TRUE));
    g_object_class_install_property(
        klass, PROP_PRESET_FILE,
        g_param_spec_string("preset-file", "preset-file",
                            "Read controls from this file, unless they are given", NULL,
                            G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY));
}

static void install_counters(GObjectClass *klass)
{
    static const struct {
        const char *name, *help;
    } counters[GST_NZ_CAPTURE_COUNTERS] = {
        [GST_NZ_CAPTURED] = {"frames", "Frames sent downstream"},
        [GST_NZ_COPIED] = {"frames-copied", "Frames copied out of the driver's buffers"},
        [GST_NZ_DAMAGED] = {"frames-damaged", "Frames skipped because they were flagged or short"},
        [GST_NZ_LOST] = {"frames-lost", "Frames that were due from the camera, and never came"},
        [GST_NZ_RESTARTS] = {"restarts", "Times that a driver error restarted the stream"},
        [GST_NZ_RECONNECTS] = {"reconnects", "Times that frames came after waiting for the camera"},
    };

    for (guint i = 0; i < GST_NZ_CAPTURE_COUNTERS; i++)
        gst_nz_install_counter(klass, PROP_FIRST_COUNTER + i, counters[i].name, counters[i].help);
}

static void finalize(GObject *object)
{
    GstNzV4l2Src *self = GST_NZ_V4L2_SRC(object);

    if (self->capture.wake_fd >= 0)
        close(self->capture.wake_fd);
    g_free(self->options.device);
    g_free(self->pixel_format);
    gst_nz_values_clear(&self->values);
    G_OBJECT_CLASS(gst_nz_v4l2_src_parent_class)->finalize(object);
}

static void gst_nz_v4l2_src_class_init(GstNzV4l2SrcClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    GstBaseSrcClass *source_class = GST_BASE_SRC_CLASS(klass);

    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    install_options(object_class);
    install_counters(object_class);

    gst_element_class_set_static_metadata(
        element_class, "V4L2 camera", "Source/Video/Hardware",
        "Captures through libv4l2 straight into downstream's buffers", GST_NZ_AUTHOR);
    gst_nz_add_pad_template(element_class, GST_PAD_SRC, gst_nz_camera_template_caps());
    element_class->send_event = send_event;
    element_class->change_state = change_state;

    source_class->start = start;
    source_class->stop = stop;
    source_class->negotiate = negotiate;
    source_class->decide_allocation = decide_allocation;
    source_class->unlock = unlock;
    source_class->unlock_stop = unlock_stop;
    source_class->query = query;
    GST_PUSH_SRC_CLASS(klass)->create = create;
}

static void gst_nz_v4l2_src_init(GstNzV4l2Src *self)
{
    self->period = GST_CLOCK_TIME_NONE;
    gst_nz_values_init(&self->values);
    self->capture.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    gst_base_src_set_live(GST_BASE_SRC(self), TRUE);
    gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
}
