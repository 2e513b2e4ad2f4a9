/* The properties of nzrossink that a user sets. */
#pragma once

#include "plugins/base/setting_properties.h"
#include "plugins/ros/node.h"

/** The element's own properties take numbers below this. */
#define GST_NZ_ROS_FIRST_PROPERTY 16

/** The owner does the locking. */
typedef struct {
    GstNzNodeOptions node;
    guint subscriber_wait_ms, linger_ms;
    GstNzValues geometry;
} GstNzRosProperties;

void gst_nz_ros_properties_install(GObjectClass *object_class);
void gst_nz_ros_properties_init(GstNzRosProperties *properties);
void gst_nz_ros_properties_clear(GstNzRosProperties *properties);
void gst_nz_ros_properties_set(GstNzRosProperties *properties, guint id, const GValue *value,
                               const GParamSpec *spec);
void gst_nz_ros_properties_get(GstNzRosProperties *properties, guint id, GValue *value,
                               const GParamSpec *spec);

/** A copy with text of its own, which can be used without the lock. */
GstNzNodeOptions gst_nz_node_options_copy(const GstNzNodeOptions *options);
void gst_nz_node_options_clear(GstNzNodeOptions *options);
