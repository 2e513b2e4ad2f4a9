/* The plugin's entry. It leaves CUDA alone: the registry scans plugins in a forked child. */
#include "plugins/elements/elements.h"

GST_DEBUG_CATEGORY(gst_nz_debug);

static gboolean register_elements(GstPlugin *plugin)
{
    gboolean registered = TRUE;

    GST_DEBUG_CATEGORY_INIT(gst_nz_debug, "nonzero", 0, "The nonzero elements");
#define REGISTER(name) registered &= gst_nz_##name##_register(plugin);
    GST_NZ_ELEMENTS(REGISTER)
    return registered;
}

#define PACKAGE "nonzero"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, nonzero,
                  "Turns frames into ordered lists of the pixels that matter", register_elements,
                  NZ_VERSION, "MIT/X11", PACKAGE, "Unknown package origin")
