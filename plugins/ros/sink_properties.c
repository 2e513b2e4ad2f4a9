#include "plugins/ros/sink_properties.h"

#define MOST_HISTORY 5000 /* Fast DDS keeps no more samples unless it is configured to. */

typedef struct {
    const char *name;
    GType type;
    gsize offset;
    const char *text;          /* The default of a string. */
    guint number, least, most; /* The default and range of an integer. */
    const char *help;
} Row;

#define AT(member) offsetof(GstNzRosProperties, member)

static const Row rows[] = {
    {"topic", G_TYPE_STRING, AT(node.topic), "points", .help = "The topic to publish on"},
    {"frame-id", G_TYPE_STRING, AT(node.frame_id), "camera",
     .help = "The camera's optical frame: x right, y down and z forward"},
    {"node-name", G_TYPE_STRING, AT(node.name), "nonzero", .help = "The name of the ROS node"},
    {"namespace", G_TYPE_STRING, AT(node.name_space), "/", .help = "The node's namespace"},
    {"ros-args", G_TYPE_STRING, AT(node.arguments),
     .help = "What would follow --ros-args, such as -r points:=markers"},
    {"reliable", G_TYPE_BOOLEAN, AT(node.is_reliable),
     .help = "Send lost messages again. Otherwise the QoS is the sensor-data profile"},
    {"history", G_TYPE_UINT, AT(node.history), NULL, 5, 1, MOST_HISTORY,
     "The messages that ROS keeps for a subscriber that is behind: the depth of the QoS"},
    {"use-sim-time", G_TYPE_BOOLEAN, AT(node.uses_sim_time),
     .help = "Stamp each message with the latest time on /clock"},
    {"subscriber-wait", G_TYPE_UINT, AT(subscriber_wait_ms), NULL, 0, 0, G_MAXINT,
     "Milliseconds to wait for a subscriber before the stream starts"},
    {"linger", G_TYPE_UINT, AT(linger_ms), NULL, 5000, 0, G_MAXINT,
     "Milliseconds to wait at the end of the stream for the last messages to arrive"},
};

static GParamSpec *spec_of(const Row *row)
{
    GParamFlags flags =
        G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY;

    if (row->type == G_TYPE_STRING)
        return g_param_spec_string(row->name, row->name, row->help, row->text, flags);
    if (row->type == G_TYPE_BOOLEAN)
        return g_param_spec_boolean(row->name, row->name, row->help, FALSE, flags);
    return g_param_spec_uint(row->name, row->name, row->help, row->least, row->most, row->number,
                             flags);
}

void gst_nz_ros_properties_install(GObjectClass *object_class)
{
    guint id = GST_NZ_ROS_FIRST_PROPERTY;
    const nz_setting *setting;

    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++)
        g_object_class_install_property(object_class, id++, spec_of(&rows[i]));
    for (gsize i = 0; (setting = nz_group_setting_at("geometry", i)); i++)
        g_object_class_install_property(object_class, id++,
                                        gst_nz_setting_property(setting, FALSE));
    g_object_class_install_property(
        object_class, id,
        g_param_spec_string("preset-file", "preset-file",
                            "Read geometry settings from this file. Those given explicitly win",
                            NULL, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
}

void gst_nz_ros_properties_init(GstNzRosProperties *properties)
{
    gst_nz_values_init(&properties->geometry);
}

void gst_nz_ros_properties_clear(GstNzRosProperties *properties)
{
    gst_nz_node_options_clear(&properties->node);
    gst_nz_values_clear(&properties->geometry);
}

/* NULL for a setting of the library's. */
static const Row *row_of(guint id)
{
    id -= GST_NZ_ROS_FIRST_PROPERTY;
    return id < G_N_ELEMENTS(rows) ? &rows[id] : NULL;
}

void gst_nz_ros_properties_set(GstNzRosProperties *properties, guint id, const GValue *value,
                               const GParamSpec *spec)
{
    const Row *row = row_of(id);

    if (!row) {
        gst_nz_values_set(&properties->geometry, spec->name, value);
    } else if (row->type == G_TYPE_STRING) {
        g_free(G_STRUCT_MEMBER(char *, properties, row->offset));
        G_STRUCT_MEMBER(char *, properties, row->offset) = g_value_dup_string(value);
    } else if (row->type == G_TYPE_BOOLEAN) {
        G_STRUCT_MEMBER(gboolean, properties, row->offset) = g_value_get_boolean(value);
    } else {
        G_STRUCT_MEMBER(guint, properties, row->offset) = g_value_get_uint(value);
    }
}

void gst_nz_ros_properties_get(GstNzRosProperties *properties, guint id, GValue *value,
                               const GParamSpec *spec)
{
    const Row *row = row_of(id);

    if (!row)
        gst_nz_values_get(&properties->geometry, spec->name, value);
    else if (row->type == G_TYPE_STRING)
        g_value_set_string(value, G_STRUCT_MEMBER(char *, properties, row->offset));
    else if (row->type == G_TYPE_BOOLEAN)
        g_value_set_boolean(value, G_STRUCT_MEMBER(gboolean, properties, row->offset));
    else
        g_value_set_uint(value, G_STRUCT_MEMBER(guint, properties, row->offset));
}

GstNzNodeOptions gst_nz_node_options_copy(const GstNzNodeOptions *options)
{
    GstNzNodeOptions copy = *options;

    copy.name = g_strdup(options->name);
    copy.name_space = g_strdup(options->name_space);
    copy.topic = g_strdup(options->topic);
    copy.frame_id = g_strdup(options->frame_id);
    copy.arguments = g_strdup(options->arguments);
    return copy;
}

void gst_nz_node_options_clear(GstNzNodeOptions *options)
{
    g_free(options->name);
    g_free(options->name_space);
    g_free(options->topic);
    g_free(options->frame_id);
    g_free(options->arguments);
}
