/*
 * Reads each list from an appsink, where it lies.
 *
 *     cc appsink.c $(pkg-config --cflags --libs nonzero-gst gstreamer-app-1.0)
 */
#include <gst/app/gstappsink.h>
#include <nonzero/gst.h>

/* For a live camera, add drop=true to the sink: a slow reader then always gets the newest list. */
static const char description[] =
    "videotestsrc num-buffers=3 pattern=white ! video/x-raw,format=GRAY8,width=64,height=48 ! "
    "nzcompact min=200 roi=10,20,4,2 ! appsink name=lists max-buffers=1 sync=false";

static void use_list(GstBuffer *buffer)
{
    GstMapInfo map;
    nz_record record;

    if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
        return;
    if (nz_record_read(map.data, map.size, &record) != NZ_OK) {
        g_printerr("%s\n", nz_last_error());
    } else if (record.points.count > 0) {
        const nz_xy *places = record.points.coords;

        g_print("frame %" G_GUINT64_FORMAT ": %u points from (%u, %u)\n", record.stamp.frame,
                record.points.count, places[0].x, places[0].y);
    }
    gst_buffer_unmap(buffer, &map);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    gst_init(&argc, &argv);
    g_autoptr(GstElement) pipeline = gst_parse_launch(description, &error);
    if (error) {
        g_printerr("%s\n", error->message);
        return 1;
    }
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), "lists");
    GstAppSink *sink = GST_APP_SINK(element);
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);

    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    do {
        g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(sink, 100 * GST_MSECOND);
        g_autoptr(GstMessage) failure = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);

        if (sample)
            use_list(gst_sample_get_buffer(sample));
        if (failure)
            gst_message_parse_error(failure, &error, NULL);
    } while (!error && !gst_app_sink_is_eos(sink));
    gst_element_set_state(pipeline, GST_STATE_NULL);

    if (error)
        g_printerr("%s\n", error->message);
    return error != NULL;
}
