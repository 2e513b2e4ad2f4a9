/* nzrossink: records in, sensor_msgs/PointCloud2 out. */
#pragma once

#include <gst/gst.h>

gboolean gst_nz_rossink_register(GstPlugin *plugin);
