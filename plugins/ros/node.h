/*
 * A ROS 2 node that publishes clouds and counters. Only node.c knows ROS, so tests can replace it.
 * One thread at a time. A function that returns text gives NULL, or a fault to free.
 */
#pragma once

#include "plugins/ros/cloud.h"

typedef struct {
    char *name, *name_space, *topic, *frame_id;
    char *arguments; /**< What would follow --ros-args, quoted as in a shell; may be NULL. */
    gboolean is_reliable, uses_sim_time;
    guint history;
} GstNzNodeOptions;

typedef struct GstNzNode GstNzNode;

char *gst_nz_node_open(const GstNzNodeOptions *options, GstNzNode **node);
void gst_nz_node_close(GstNzNode *node);

gboolean gst_nz_node_has_subscriber(GstNzNode *node);

/** `stamp_ns` is on the system's real-time clock. Under simulated time, /clock replaces it. */
char *gst_nz_node_publish(GstNzNode *node, const GstNzCloud *cloud, gint64 stamp_ns);

typedef struct {
    guint64 published, dropped, truncated;
    guint64 frames_lost; /**< The gaps in the numbers of the frames that were published. */
} GstNzCounts;

/** Publishes on /diagnostics. It may run beside the node's other calls. */
void gst_nz_node_report(GstNzNode *node, GstNzCounts counts, gboolean is_losing);

typedef enum {
    GST_NZ_DELIVERY_DONE,
    GST_NZ_DELIVERY_PENDING,
    GST_NZ_DELIVERY_UNKNOWN, /**< This ROS cannot tell. */
} GstNzDelivery;

/** Waits for subscribers to acknowledge every message. It waits the whole time unless they do. */
GstNzDelivery gst_nz_node_await_delivery(GstNzNode *node, guint milliseconds);
