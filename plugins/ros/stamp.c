#include "plugins/ros/stamp.h"

#include <nonzero/record.h>
#include <time.h>

/* A capture time that is older than this comes from a recording, or from another machine. */
#define MOST_AGE_NS ((gint64)(10 * GST_SECOND))

static gint64 now_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (gint64)GST_TIMESPEC_TO_TIME(now);
}

static gint64 capture_time(GstBuffer *buffer)
{
    guint8 header[NZ_RECORD_HEADER_BYTES];
    gsize size = gst_buffer_extract(buffer, 0, header, sizeof header);
    nz_record record;

    return nz_record_peek(header, size, &record) == NZ_OK ? record.stamp.capture_ns : NZ_TIME_NONE;
}

/* A live source stamps its buffers with the running time of their capture. */
static gint64 age_on_pipeline_clock(GstBaseSink *sink, GstBuffer *record)
{
    g_autoptr(GstClock) clock = gst_element_get_clock(GST_ELEMENT(sink));

    if (!clock || sink->segment.format != GST_FORMAT_TIME)
        return 0;
    GstClockTime running =
        gst_segment_to_running_time(&sink->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(record));
    if (!GST_CLOCK_TIME_IS_VALID(running))
        return 0;
    GstClockTime captured = gst_element_get_base_time(GST_ELEMENT(sink)) + running;
    GstClockTime now = gst_clock_get_time(clock);
    return now > captured ? (gint64)(now - captured) : 0;
}

gint64 gst_nz_ros_stamp(GstBaseSink *sink, GstBuffer *record, gboolean is_live)
{
    gint64 captured = capture_time(record);
    gint64 monotonic = now_on(CLOCK_MONOTONIC), real = now_on(CLOCK_REALTIME);
    /* With sync=false, a pipe from a camera's process does not count as live, but is. */
    gboolean is_replayed = !is_live && gst_base_sink_get_sync(sink);

    if (!is_replayed && captured <= monotonic && captured >= monotonic - MOST_AGE_NS)
        return real - (monotonic - captured);
    return real - (is_live ? age_on_pipeline_clock(sink, record) : 0);
}
