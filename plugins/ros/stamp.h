/* When a frame was captured, on the system's real-time clock, which is ROS's. */
#pragma once

#include <gst/base/gstbasesink.h>

/** For the streaming thread. A frame that is being replayed is stamped with the present. */
gint64 gst_nz_ros_stamp(GstBaseSink *sink, GstBuffer *record, gboolean is_live);
