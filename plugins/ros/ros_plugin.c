/* The entry of the ROS 2 plugin, which is apart so that nothing else needs ROS. */
#include "plugins/memory/messages.h"
#include "plugins/ros/nzrossink.h"

GST_DEBUG_CATEGORY(gst_nz_debug);

static gboolean register_elements(GstPlugin *plugin)
{
    GST_DEBUG_CATEGORY_INIT(gst_nz_debug, "nonzeroros", 0, "nzrossink");
    return gst_nz_rossink_register(plugin);
}

#define PACKAGE "nonzero"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, nonzeroros,
                  "Publishes lists of pixels to ROS 2", register_elements, NZ_VERSION, "MIT/X11",
                  PACKAGE, "Unknown package origin")
