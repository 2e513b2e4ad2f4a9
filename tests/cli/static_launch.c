/* Runs the pipeline in its arguments, as a program linked with nonzero-gst-static would. */
#include <gst/gst.h>

GST_PLUGIN_STATIC_DECLARE(nonzero);

int main(int argc, char **argv)
{
    gst_init(&argc, &argv);
    GST_PLUGIN_STATIC_REGISTER(nonzero);
    g_autoptr(GstElement) pipeline = gst_parse_launchv((const char **)argv + 1, NULL);
    if (!pipeline)
        return 2;
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) end =
        gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return GST_MESSAGE_TYPE(end) != GST_MESSAGE_EOS;
}
