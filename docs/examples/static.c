/*
 * Carries the plugin inside the program, and reads the list that nzannotate puts on each frame.
 *
 *     cc static.c $(pkg-config --cflags --libs nonzero-gst-static)
 */
#include <nonzero/gst.h>

GST_PLUGIN_STATIC_DECLARE(nonzero);

static const char description[] =
    "videotestsrc num-buffers=3 pattern=white ! video/x-raw,format=NV12,width=64,height=48 ! "
    "nzannotate min=200 roi=10,20,4,2 ! fakesink name=sink signal-handoffs=true";

static void on_frame(G_GNUC_UNUSED GstElement *sink, GstBuffer *frame, G_GNUC_UNUSED GstPad *pad,
                     G_GNUC_UNUSED gpointer data)
{
    const GstNzListMeta *meta = gst_buffer_get_nz_list_meta(frame);

    if (meta)
        g_print("frame %" G_GUINT64_FORMAT ": %u points\n", meta->record.stamp.frame,
                meta->record.points.count);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    gst_init(&argc, &argv);
    GST_PLUGIN_STATIC_REGISTER(nonzero);

    g_autoptr(GstElement) pipeline = gst_parse_launch(description, &error);
    if (!error) {
        g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
        g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);

        g_signal_connect(sink, "handoff", G_CALLBACK(on_frame), NULL);
        gst_element_set_state(pipeline, GST_STATE_PLAYING);
        g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE,
                                                               GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
        if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
            gst_message_parse_error(end, &error, NULL);
        gst_element_set_state(pipeline, GST_STATE_NULL);
    }
    if (error)
        g_printerr("%s\n", error->message);
    return error != NULL;
}
