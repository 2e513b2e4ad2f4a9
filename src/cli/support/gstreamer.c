#include "cli/support/gstreamer.h"

static void drop_log(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                     G_GNUC_UNUSED const char *message, G_GNUC_UNUSED gpointer data)
{
}

bool cli_start_gstreamer(GError **error)
{
    /* On bad input, decoders trip GStreamer's assertions on their way to a proper error. */
    if (!g_getenv("GST_DEBUG") && !g_getenv("G_DEBUG"))
        g_log_set_default_handler(drop_log, NULL);
    return gst_init_check(NULL, NULL, error);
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
