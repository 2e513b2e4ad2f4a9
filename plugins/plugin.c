/* The plugin's entry. It leaves CUDA alone: the registry scans plugins in a forked child. */
#include "elements.h"

GST_DEBUG_CATEGORY(gst_nz_debug);

void gst_nz_install_counter(GObjectClass *object_class, guint id, const char *name,
                            const char *help)
{
    g_object_class_install_property(object_class, id,
                                    g_param_spec_uint64(name, name, help, 0, G_MAXUINT64, 0,
                                                        G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

void gst_nz_add_pad_template(GstElementClass *element_class, GstPadDirection direction,
                             GstCaps *caps)
{
    const char *name = direction == GST_PAD_SINK ? "sink" : "src";

    gst_element_class_add_pad_template(element_class,
                                       gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
    gst_caps_unref(caps);
}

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
