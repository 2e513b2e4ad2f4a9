#include "plugins/ros/node.h"

#include <diagnostic_msgs/msg/diagnostic_array.h>
#include <rcl/error_handling.h>
#include <rcl/rcl.h>
#include <rmw/qos_profiles.h>
#include <rosgraph_msgs/msg/clock.h>
#include <rosidl_runtime_c/string_functions.h>
#include <sensor_msgs/msg/point_cloud2.h>
#include <sensor_msgs/msg/point_field.h>
#include <string.h>

struct GstNzNode {
    rcl_context_t context;
    rcl_node_t node;
    rcl_publisher_t publisher, diagnostics;
    rcl_subscription_t clock;
    gboolean has_context, has_node, has_publisher, has_diagnostics, has_clock;

    sensor_msgs__msg__PointCloud2 message;
    const nz_field *fields; /* Those that the message now has. */
    rosgraph_msgs__msg__Clock sim_time;
};

/* rcl complains on standard error if its last error is never taken. */
static char *take_fault(const char *action, const char *object)
{
    char *fault = g_strdup_printf("ROS cannot %s '%s': %s", action, object ? object : "",
                                  rcl_get_error_string().str);
    rcl_reset_error();
    return fault;
}

static gboolean succeeds(rcl_ret_t result)
{
    if (result != RCL_RET_OK)
        rcl_reset_error();
    return result == RCL_RET_OK;
}

/* rcl would accept these, and they would do nothing. */
static char *refuse_idle_words(char **words)
{
    for (; words && *words; words++) {
        if (g_strv_contains((const char *[]){"-p", "--param", "--params-file", NULL}, *words))
            return g_strdup_printf("ros-args has %s, but this node has no ROS parameters; set "
                                   "properties, such as use-sim-time",
                                   *words);
        if (strcmp(*words, "--") == 0)
            return g_strdup("ros-args has --, after which ROS would read nothing; leave it out");
    }
    return NULL;
}

static char *refuse_unknown_words(GstNzNode *self, const char *const *argv)
{
    const rcl_arguments_t *parsed = &self->context.global_arguments;
    rcl_allocator_t allocator = rcl_get_default_allocator();
    int *unknown = NULL;

    if (rcl_arguments_get_count_unparsed_ros(parsed) <= 0)
        return NULL;
    if (rcl_arguments_get_unparsed_ros(parsed, allocator, &unknown) != RCL_RET_OK)
        return take_fault("read", "ros-args");
    char *fault = g_strdup_printf("ROS does not know '%s' in ros-args; write a remapping as "
                                  "-r FROM:=TO",
                                  argv[unknown[0]]);
    allocator.deallocate(unknown, allocator.state);
    return fault;
}

/* A context of our own, with no signal handler or logging, leaves the application's alone. */
static char *open_context(GstNzNode *self, const char *arguments)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) argv = g_ptr_array_new();

    if (arguments && !g_shell_parse_argv(arguments, NULL, &words, &error) &&
        error->code != G_SHELL_ERROR_EMPTY_STRING)
        return g_strdup_printf("ros-args cannot be split into words: %s", error->message);
    char *fault = refuse_idle_words(words);
    if (fault)
        return fault;
    g_ptr_array_add(argv, "--ros-args");
    for (char **word = words; word && *word; word++)
        g_ptr_array_add(argv, *word);

    rcl_init_options_t options = rcl_get_zero_initialized_init_options();
    if (rcl_init_options_init(&options, rcl_get_default_allocator()) != RCL_RET_OK)
        return take_fault("load its middleware, with RMW_IMPLEMENTATION",
                          g_getenv("RMW_IMPLEMENTATION"));
    const char *const *given = (const char *const *)argv->pdata;
    self->has_context = rcl_init((int)argv->len, given, &options, &self->context) == RCL_RET_OK;
    fault = self->has_context ? refuse_unknown_words(self, given)
                              : take_fault("start with the ros-args", arguments);
    succeeds(rcl_init_options_fini(&options));
    return fault;
}

static char *open_node(GstNzNode *self, const GstNzNodeOptions *options)
{
    rcl_node_options_t chosen = rcl_node_get_default_options();
    const char *name = options->name ? options->name : "";

    chosen.enable_rosout = false; /* Its table is the whole process's, under a lock we lack. */
    rcl_ret_t result = rcl_node_init(
        &self->node, name, options->name_space ? options->name_space : "", &self->context, &chosen);
    self->has_node = result == RCL_RET_OK;
    if (result == RCL_RET_NODE_INVALID_NAMESPACE)
        return take_fault("use the namespace", options->name_space);
    return self->has_node ? NULL : take_fault("make a node with the node-name", name);
}

static char *open_publisher(GstNzNode *self, const GstNzNodeOptions *options)
{
    rcl_publisher_options_t chosen = rcl_publisher_get_default_options();

    chosen.qos = rmw_qos_profile_sensor_data;
    chosen.qos.depth = options->history;
    if (options->is_reliable)
        chosen.qos.reliability = RMW_QOS_POLICY_RELIABILITY_RELIABLE;
    self->has_publisher =
        rcl_publisher_init(&self->publisher, &self->node,
                           ROSIDL_GET_MSG_TYPE_SUPPORT(sensor_msgs, msg, PointCloud2),
                           options->topic ? options->topic : "", &chosen) == RCL_RET_OK;
    return self->has_publisher ? NULL : take_fault("publish on the topic", options->topic);
}

static char *open_diagnostics(GstNzNode *self)
{
    rcl_publisher_options_t usual = rcl_publisher_get_default_options();

    self->has_diagnostics =
        rcl_publisher_init(&self->diagnostics, &self->node,
                           ROSIDL_GET_MSG_TYPE_SUPPORT(diagnostic_msgs, msg, DiagnosticArray),
                           "/diagnostics", &usual) == RCL_RET_OK;
    return self->has_diagnostics ? NULL : take_fault("publish on", "/diagnostics");
}

static char *open_clock(GstNzNode *self)
{
    rcl_subscription_options_t chosen = rcl_subscription_get_default_options();

    chosen.qos = rmw_qos_profile_sensor_data;
    chosen.qos.depth = 1;
    self->has_clock = rcl_subscription_init(&self->clock, &self->node,
                                            ROSIDL_GET_MSG_TYPE_SUPPORT(rosgraph_msgs, msg, Clock),
                                            "/clock", &chosen) == RCL_RET_OK;
    return self->has_clock ? NULL : take_fault("subscribe to", "/clock");
}

static char *prepare_message(GstNzNode *self, const char *frame_id)
{
    if (frame_id && !g_utf8_validate(frame_id, -1, NULL))
        return g_strdup("frame-id is not UTF-8 text");
    if (!sensor_msgs__msg__PointCloud2__init(&self->message) ||
        !rosidl_runtime_c__String__assign(&self->message.header.frame_id, frame_id ? frame_id : ""))
        return g_strdup("out of memory for a message");
    self->message.height = 1;
    self->message.is_bigendian = G_BYTE_ORDER == G_BIG_ENDIAN;
    return NULL;
}

char *gst_nz_node_open(const GstNzNodeOptions *options, GstNzNode **node)
{
    GstNzNode *self = g_new0(GstNzNode, 1);
    char *fault = NULL;

    self->context = rcl_get_zero_initialized_context();
    self->node = rcl_get_zero_initialized_node();
    self->publisher = self->diagnostics = rcl_get_zero_initialized_publisher();
    self->clock = rcl_get_zero_initialized_subscription();
    if ((fault = prepare_message(self, options->frame_id)) ||
        (fault = open_context(self, options->arguments)) || (fault = open_node(self, options)) ||
        (options->uses_sim_time && (fault = open_clock(self))) ||
        (fault = open_diagnostics(self)) || (fault = open_publisher(self, options)))
        g_clear_pointer(&self, gst_nz_node_close);
    *node = self;
    return fault;
}

void gst_nz_node_close(GstNzNode *node)
{
    if (node->has_publisher)
        succeeds(rcl_publisher_fini(&node->publisher, &node->node));
    if (node->has_diagnostics)
        succeeds(rcl_publisher_fini(&node->diagnostics, &node->node));
    if (node->has_clock)
        succeeds(rcl_subscription_fini(&node->clock, &node->node));
    if (node->has_node)
        succeeds(rcl_node_fini(&node->node));
    if (node->has_context && succeeds(rcl_shutdown(&node->context)))
        succeeds(rcl_context_fini(&node->context));
    sensor_msgs__msg__PointCloud2__fini(&node->message);
    g_free(node);
}

gboolean gst_nz_node_has_subscriber(GstNzNode *node)
{
    size_t count = 0;

    return succeeds(rcl_publisher_get_subscription_count(&node->publisher, &count)) && count > 0;
}

/* PointField numbers its types from 1, in this order. 0 if it has no such type. */
static guint8 datatype_of(const char *type)
{
    static const char *const types[] = {"int8",  "uint8",  "int16",   "uint16",
                                        "int32", "uint32", "float32", "float64"};

    for (gsize i = 0; i < G_N_ELEMENTS(types); i++)
        if (strcmp(type, types[i]) == 0)
            return (guint8)(sensor_msgs__msg__PointField__INT8 + i);
    return 0;
}

static gboolean describe_fields(GstNzNode *self, const nz_field *fields)
{
    sensor_msgs__msg__PointField__Sequence *described = &self->message.fields;
    gsize count = 0;

    while (fields[count].name)
        count++;
    self->fields = NULL;
    sensor_msgs__msg__PointField__Sequence__fini(described);
    if (!sensor_msgs__msg__PointField__Sequence__init(described, count))
        return FALSE;
    for (gsize i = 0; i < count; i++) {
        sensor_msgs__msg__PointField *field = &described->data[i];
        field->offset = (guint32)fields[i].offset;
        field->datatype = datatype_of(fields[i].type);
        field->count = 1;
        if (!rosidl_runtime_c__String__assign(&field->name, fields[i].name))
            return FALSE;
    }
    self->fields = fields;
    return TRUE;
}

static builtin_interfaces__msg__Time stamp_of(GstNzNode *self, gint64 stamp_ns)
{
    if (!self->has_clock)
        return (builtin_interfaces__msg__Time){(gint32)(stamp_ns / GST_SECOND),
                                               (guint32)(stamp_ns % GST_SECOND)};
    /* With no news, the last time stands. ROS's own clock is 0 until the first. */
    succeeds(rcl_take(&self->clock, &self->sim_time, NULL, NULL));
    return self->sim_time.clock;
}

char *gst_nz_node_publish(GstNzNode *node, const GstNzCloud *cloud, gint64 stamp_ns)
{
    sensor_msgs__msg__PointCloud2 *message = &node->message;

    if (cloud->fields != node->fields && !describe_fields(node, cloud->fields))
        return g_strdup("out of memory for a message's fields");
    message->header.stamp = stamp_of(node, stamp_ns);
    message->width = cloud->count;
    message->point_step = cloud->item_bytes;
    message->row_step = cloud->count * cloud->item_bytes;
    message->is_dense = cloud->is_dense;

    /* The message borrows the cloud's bytes. */
    const rosidl_runtime_c__uint8__Sequence own = message->data;
    message->data.data = cloud->data;
    message->data.size = message->row_step;
    message->data.capacity = cloud->room;
    rcl_ret_t result = rcl_publish(&node->publisher, message, NULL);
    message->data = own;
    return result == RCL_RET_OK ? NULL : take_fault("send", "PointCloud2");
}

static rosidl_runtime_c__String borrow(const char *text)
{
    return (rosidl_runtime_c__String){(char *)text, strlen(text), strlen(text) + 1};
}

void gst_nz_node_report(GstNzNode *node, GstNzCounts counts, gboolean is_losing)
{
    static const char *const names[] = {"published", "dropped", "truncated", "frames-lost"};
    const guint64 numbers[] = {counts.published, counts.dropped, counts.truncated,
                               counts.frames_lost};
    char texts[G_N_ELEMENTS(names)][sizeof "18446744073709551615"];
    diagnostic_msgs__msg__KeyValue values[G_N_ELEMENTS(names)];

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        g_snprintf(texts[i], sizeof texts[i], "%" G_GUINT64_FORMAT, numbers[i]);
        values[i] = (diagnostic_msgs__msg__KeyValue){borrow(names[i]), borrow(texts[i])};
    }
    diagnostic_msgs__msg__DiagnosticStatus status = {
        .level = is_losing ? diagnostic_msgs__msg__DiagnosticStatus__WARN
                           : diagnostic_msgs__msg__DiagnosticStatus__OK,
        .name = borrow(rcl_node_get_fully_qualified_name(&node->node)),
        .message = borrow(is_losing ? "lists are being truncated or lost" : "OK"),
        .hardware_id = node->message.header.frame_id,
        .values = {values, G_N_ELEMENTS(values), G_N_ELEMENTS(values)},
    };
    diagnostic_msgs__msg__DiagnosticArray report = {
        {stamp_of(node, g_get_real_time() * 1000), borrow("")}, {&status, 1, 1}};
    succeeds(rcl_publish(&node->diagnostics, &report, NULL));
}

GstNzDelivery gst_nz_node_await_delivery(GstNzNode *node, guint milliseconds)
{
    if (!gst_nz_node_has_subscriber(node))
        return GST_NZ_DELIVERY_DONE;
#ifdef NZ_RCL_AWAITS_ACKS
    rcl_ret_t result =
        rcl_publisher_wait_for_all_acked(&node->publisher, milliseconds * GST_MSECOND);
    if (succeeds(result))
        return GST_NZ_DELIVERY_DONE;
    if (result == RCL_RET_TIMEOUT)
        return GST_NZ_DELIVERY_PENDING;
#endif
    g_usleep(milliseconds * G_TIME_SPAN_MILLISECOND);
    return GST_NZ_DELIVERY_UNKNOWN;
}
