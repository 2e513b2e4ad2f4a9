#include "plugins/ros/nzrossink.h"

#include "plugins/base/element_class.h"
#include "plugins/base/setting_properties.h"
#include "plugins/ros/outbox.h"
#include "plugins/ros/stamp.h"

#define POLL_MS 50
#define MOST_HISTORY 5000 /* Fast DDS keeps no more samples unless it is configured to. */

G_DECLARE_FINAL_TYPE(GstNzRosSink, gst_nz_ros_sink, GST, NZ_ROS_SINK, GstBaseSink)

struct _GstNzRosSink {
    GstBaseSink parent;

    /* Under the object lock. */
    GstNzNodeOptions options;
    guint subscriber_wait_ms, next_linger_ms;
    GstNzValues values; /* Only the settings of geometry are read. */

    /* From start() to stop(). */
    GstNzOutbox outbox;
    GstNzNode *node;
    nz_geometry *geometry;
    gboolean is_reliable;
    guint linger_ms;

    /* The streaming thread's. */
    gboolean is_live, has_warned;
};

G_DEFINE_TYPE(GstNzRosSink, gst_nz_ros_sink, GST_TYPE_BASE_SINK)

#define PARENT_CLASS GST_BASE_SINK_CLASS(gst_nz_ros_sink_parent_class)

enum {
    PROP_PUBLISHED = 1,
    PROP_DROPPED,
    PROP_PRESET_FILE,
    PROP_FIRST_GEOMETRY,
};

#define AT(member) offsetof(GstNzRosSink, member)

static const GstNzField fields[] = {
    {"topic", G_TYPE_STRING, AT(options.topic), "The topic to publish on", .usual_text = "points"},
    {"frame-id", G_TYPE_STRING, AT(options.frame_id),
     "The camera's optical frame: x right, y down and z forward", .usual_text = "camera_optical"},
    {"node-name", G_TYPE_STRING, AT(options.name), "The name of the ROS node",
     .usual_text = "nonzero"},
    {"namespace", G_TYPE_STRING, AT(options.name_space), "The node's namespace", .usual_text = "/"},
    {"ros-args", G_TYPE_STRING, AT(options.arguments),
     "What would follow --ros-args, such as -r points:=markers"},
    {"reliable", G_TYPE_BOOLEAN, AT(options.is_reliable),
     "Send lost messages again. Otherwise the QoS is the sensor-data profile", TRUE},
    {"history", G_TYPE_UINT, AT(options.history),
     "The messages that ROS keeps for a subscriber that is behind: the depth of the QoS", 5, 1,
     MOST_HISTORY},
    {"use-sim-time", G_TYPE_BOOLEAN, AT(options.uses_sim_time),
     "Stamp each message with the latest time on /clock"},
    {"subscriber-wait", G_TYPE_UINT, AT(subscriber_wait_ms),
     "Milliseconds to wait for a subscriber before the stream starts", 0, 0, G_MAXINT},
    {"linger", G_TYPE_UINT, AT(next_linger_ms),
     "Milliseconds to wait at the end of the stream for the last messages to arrive", 5000, 0,
     G_MAXINT},
    {NULL},
};

/* The copy has text of its own, so it can be used without the lock. */
static GstNzNodeOptions copy_options(const GstNzNodeOptions *options)
{
    GstNzNodeOptions copy = *options;

    copy.name = g_strdup(options->name);
    copy.name_space = g_strdup(options->name_space);
    copy.topic = g_strdup(options->topic);
    copy.frame_id = g_strdup(options->frame_id);
    copy.arguments = g_strdup(options->arguments);
    return copy;
}

static void clear_options(GstNzNodeOptions *options)
{
    g_free(options->name);
    g_free(options->name_space);
    g_free(options->topic);
    g_free(options->frame_id);
    g_free(options->arguments);
}

static void stop(GstNzRosSink *self)
{
    gst_nz_outbox_stop(&self->outbox);
    g_clear_pointer(&self->node, gst_nz_node_close);
    g_clear_pointer(&self->geometry, nz_geometry_destroy);
}

/* Sinks start before sources, so no frame is captured meanwhile. */
static void await_subscriber(GstNzRosSink *self, guint wait_ms)
{
    for (guint waited = 0; wait_ms && !gst_nz_node_has_subscriber(self->node); waited += POLL_MS) {
        if (waited >= wait_ms) {
            GST_NZ_WARN(self, RESOURCE, NOT_FOUND,
                        "no subscriber came in %u ms; check the topic and ROS_DOMAIN_ID, and keep "
                        "reliable=true if the subscriber asks for that",
                        wait_ms);
            return;
        }
        g_usleep(POLL_MS * G_TIME_SPAN_MILLISECOND);
    }
}

static gboolean start(GstNzRosSink *self)
{
    GST_OBJECT_LOCK(self);
    g_autofree char *fault = g_strdup(gst_nz_values_refusal(&self->values));
    if (!fault && nz_geometry_create(self->values.settings, &self->geometry) != NZ_OK)
        fault = g_strdup(nz_last_error());
    GstNzNodeOptions options = copy_options(&self->options);
    guint wait_ms = self->subscriber_wait_ms;
    self->linger_ms = self->next_linger_ms;
    GST_OBJECT_UNLOCK(self);

    self->is_reliable = options.is_reliable;
    self->is_live = self->has_warned = FALSE;
    if (!fault)
        fault = gst_nz_node_open(&options, &self->node);
    if (!fault)
        fault = gst_nz_outbox_start(&self->outbox, self->node, self->geometry, options.history);
    clear_options(&options);
    if (fault) {
        GST_NZ_FAIL(self, LIBRARY, SETTINGS, "%s", fault);
        stop(self);
        return FALSE;
    }
    await_subscriber(self, wait_ms);
    return TRUE;
}

/* The base class's own start comes before READY, where properties may still change. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstNzRosSink *self = GST_NZ_ROS_SINK(element);
    gboolean is_starting = transition == GST_STATE_CHANGE_READY_TO_PAUSED;

    if (is_starting && !start(self))
        return GST_STATE_CHANGE_FAILURE;
    GstStateChangeReturn result =
        GST_ELEMENT_CLASS(PARENT_CLASS)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
        (is_starting && result == GST_STATE_CHANGE_FAILURE))
        stop(self);
    return result;
}

static gboolean set_caps(GstBaseSink *sink, G_GNUC_UNUSED GstCaps *caps)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();

    if (gst_pad_peer_query(GST_BASE_SINK_PAD(sink), query))
        gst_query_parse_latency(query, &GST_NZ_ROS_SINK(sink)->is_live, NULL, NULL);
    return TRUE;
}

/* A recording is played at its own pace, but a camera's frame has no reason to wait. */
static void get_times(GstBaseSink *sink, GstBuffer *record, GstClockTime *begin, GstClockTime *end)
{
    *begin = *end = GST_CLOCK_TIME_NONE;
    if (!GST_NZ_ROS_SINK(sink)->is_live)
        PARENT_CLASS->get_times(sink, record, begin, end);
}

/* An interruption may be only a pause, after which the work goes on. */
static gboolean resumes(GstNzRosSink *self, GstFlowReturn *flow)
{
    return *flow == GST_FLOW_FLUSHING &&
           (*flow = gst_base_sink_wait_preroll(&self->parent)) == GST_FLOW_OK;
}

static GstFlowReturn render(GstBaseSink *sink, GstBuffer *record)
{
    GstNzRosSink *self = GST_NZ_ROS_SINK(sink);
    GstNzLetter letter = {record, gst_nz_ros_stamp(sink, record, self->is_live)};
    GstFlowReturn flow;

    do
        flow = gst_nz_outbox_put(&self->outbox, letter, self->is_live);
    while (resumes(self, &flow));
    if (self->outbox.dropped && !self->has_warned) {
        self->has_warned = TRUE;
        GST_NZ_WARN(self, RESOURCE, BUSY,
                    "ROS takes messages more slowly than the camera gives frames, so the oldest "
                    "are dropped; keep fewer points, or publish blobs");
    }
    return flow;
}

static GstFlowReturn drain(GstNzRosSink *self)
{
    GstFlowReturn flow;

    do
        flow = gst_nz_outbox_drain(&self->outbox);
    while (resumes(self, &flow));
    return flow;
}

/* Closing the node would lose what is still on its way. */
static GstFlowReturn linger(GstNzRosSink *self)
{
    GstNzDelivery delivery = GST_NZ_DELIVERY_DONE;
    GstFlowReturn flow = drain(self);

    for (guint waited = 0; flow == GST_FLOW_OK && waited < self->linger_ms; waited += POLL_MS) {
        delivery = gst_nz_node_await_delivery(self->node, POLL_MS);
        if (delivery == GST_NZ_DELIVERY_DONE || !self->is_reliable)
            return GST_FLOW_OK;
        flow = drain(self); /* It is empty, but tells of a flush or a pause. */
    }
    if (flow == GST_FLOW_OK && delivery == GST_NZ_DELIVERY_PENDING)
        GST_NZ_WARN(self, RESOURCE, WRITE,
                    "a subscriber has not acknowledged the last messages after %u ms; raise linger",
                    self->linger_ms);
    return flow;
}

static GstFlowReturn wait_event(GstBaseSink *sink, GstEvent *event)
{
    GstFlowReturn flow = PARENT_CLASS->wait_event(sink, event);

    if (flow == GST_FLOW_OK && GST_EVENT_TYPE(event) == GST_EVENT_EOS)
        flow = linger(GST_NZ_ROS_SINK(sink));
    return flow;
}

static gboolean unlock(GstBaseSink *sink)
{
    gst_nz_outbox_interrupt(&GST_NZ_ROS_SINK(sink)->outbox, TRUE);
    return TRUE;
}

static gboolean unlock_stop(GstBaseSink *sink)
{
    gst_nz_outbox_interrupt(&GST_NZ_ROS_SINK(sink)->outbox, FALSE);
    return TRUE;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    if (id >= GST_NZ_FIRST_FIELD) {
        gst_nz_set_field(object, id, value, spec);
        return;
    }
    GST_OBJECT_LOCK(object);
    gst_nz_values_set(&GST_NZ_ROS_SINK(object)->values, spec->name, value);
    GST_OBJECT_UNLOCK(object);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstNzRosSink *self = GST_NZ_ROS_SINK(object);

    if (id >= GST_NZ_FIRST_FIELD) {
        gst_nz_get_field(object, id, value, spec);
    } else if (id >= PROP_PRESET_FILE) {
        GST_OBJECT_LOCK(self);
        gst_nz_values_get(&self->values, spec->name, value);
        GST_OBJECT_UNLOCK(self);
    } else {
        g_value_set_uint64(value,
                           id == PROP_PUBLISHED ? self->outbox.published : self->outbox.dropped);
    }
}

static void finalize(GObject *object)
{
    GstNzRosSink *self = GST_NZ_ROS_SINK(object);

    gst_nz_outbox_clear(&self->outbox);
    clear_options(&self->options);
    gst_nz_values_clear(&self->values);
    G_OBJECT_CLASS(PARENT_CLASS)->finalize(object);
}

static void gst_nz_ros_sink_class_init(GstNzRosSinkClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    GstBaseSinkClass *sink_class = GST_BASE_SINK_CLASS(klass);
    const nz_setting *setting;

    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    gst_nz_install_fields(object_class, fields, GST_PARAM_MUTABLE_READY);
    for (guint i = 0; (setting = nz_group_setting_at("geometry", i)); i++)
        g_object_class_install_property(object_class, PROP_FIRST_GEOMETRY + i,
                                        gst_nz_setting_property(setting, FALSE));
    g_object_class_install_property(
        object_class, PROP_PRESET_FILE,
        g_param_spec_string("preset-file", "preset-file",
                            "Read geometry settings from this file. Those given explicitly win",
                            NULL, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
    gst_nz_install_counter(object_class, PROP_PUBLISHED, "published", "Messages given to ROS");
    gst_nz_install_counter(object_class, PROP_DROPPED, "dropped",
                           "Lists that were never given to ROS, because it was behind");
    gst_element_class_set_static_metadata(element_class, "Publish to ROS 2", "Sink/Network",
                                          "Publishes points or blobs as sensor_msgs/PointCloud2",
                                          GST_NZ_AUTHOR);
    gst_nz_add_pad_template(
        element_class, GST_PAD_SINK,
        gst_caps_from_string(GST_NZ_LIST_MEDIA_TYPE ";" GST_NZ_BLOBS_MEDIA_TYPE));
    element_class->change_state = change_state;
    sink_class->set_caps = set_caps;
    sink_class->get_times = get_times;
    sink_class->render = render;
    sink_class->wait_event = wait_event;
    sink_class->unlock = unlock;
    sink_class->unlock_stop = unlock_stop;
}

static void gst_nz_ros_sink_init(GstNzRosSink *self)
{
    gst_nz_values_init(&self->values);
    gst_nz_outbox_init(&self->outbox, GST_ELEMENT(self));
    gst_base_sink_set_last_sample_enabled(&self->parent, FALSE); /* It would tie up a slot. */
}

gboolean gst_nz_rossink_register(GstPlugin *plugin)
{
    return gst_element_register(plugin, "nzrossink", GST_RANK_NONE, gst_nz_ros_sink_get_type());
}
