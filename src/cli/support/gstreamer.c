#include "cli/support/gstreamer.h"

#include "cli/support/presets.h"

#include <stdlib.h>

static void drop_log(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                     G_GNUC_UNUSED const char *message, G_GNUC_UNUSED gpointer data)
{
}

const char *cli_load_plugin(GError **error)
{
    /* On bad input, decoders trip GStreamer's assertions on their way to a proper error. */
    if (!g_getenv("GST_DEBUG") && !g_getenv("G_DEBUG"))
        g_log_set_default_handler(drop_log, NULL);
    if (!gst_init_check(NULL, NULL, error))
        return NULL;

    g_autofree char *path = cli_beside_program(NZ_BIN_TO_LIB "/gstreamer-1.0/libgstnonzero.so");
    g_autofree char *found = realpath(path, NULL);
    g_autoptr(GstPlugin) plugin =
        found ? gst_plugin_load_file(found, error) : gst_plugin_load_by_name("nonzero");
    if (plugin)
        return g_intern_string(found ? found : gst_plugin_get_filename(plugin));
    if (!found)
        nzio_set_error(error, NZ_ERROR_UNAVAILABLE,
                       "the plugin is not at %s; install nonzero again, or name the plugin's "
                       "folder in GST_PLUGIN_PATH",
                       path);
    return NULL;
}

GstElement *cli_add_element(GstBin *bin, const char *factory, GError **error)
{
    GstElement *element = gst_element_factory_make(factory, NULL);
    if (element)
        gst_bin_add(bin, element);
    else
        nzio_set_error(error, NZ_ERROR_UNAVAILABLE,
                       "GStreamer has no %s element; nonzero doctor says what to install", factory);
    return element;
}
