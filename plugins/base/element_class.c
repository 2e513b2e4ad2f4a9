#include "plugins/base/element_class.h"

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

GstFlowReturn gst_nz_post_error(GstElement *element, nz_status status, const char *message)
{
    GQuark domain = GST_LIBRARY_ERROR;
    gint code = GST_LIBRARY_ERROR_FAILED;

    if (status == NZ_ERROR_ARGUMENT || status == NZ_ERROR_LIMIT) {
        code = GST_LIBRARY_ERROR_SETTINGS;
    } else if (status == NZ_ERROR_UNAVAILABLE) {
        code = GST_LIBRARY_ERROR_INIT;
    } else if (status == NZ_ERROR_FILE) {
        domain = GST_RESOURCE_ERROR;
        code = GST_RESOURCE_ERROR_READ;
    }
    gst_element_message_full(element, GST_MESSAGE_ERROR, domain, code, g_strdup(message), NULL,
                             __FILE__, G_STRFUNC, __LINE__);
    return GST_FLOW_ERROR;
}
