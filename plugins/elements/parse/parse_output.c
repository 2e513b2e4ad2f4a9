#include "plugins/elements/parse/parse_output.h"

#include "plugins/memory/messages.h"
#include "plugins/memory/wrapper_pool.h"

#include <gst/video/video.h>

void gst_nz_parse_output_reset(GstNzParseOutput *output, GstPad *pad)
{
    for (int i = 0; i < GST_NZ_SIZE_CLASSES; i++)
        g_clear_pointer(&output->pools[i], gst_nz_pool_close);
    *output = (GstNzParseOutput){.pad = pad};
    gst_nz_parse_output_restart(output, NULL, gst_util_seqnum_next());
}

void gst_nz_parse_output_restart(GstNzParseOutput *output, const GstSegment *segment,
                                 guint32 seqnum)
{
    if (segment)
        output->segment = *segment;
    else
        gst_segment_init(&output->segment, GST_FORMAT_TIME);
    output->seqnum = seqnum;
    output->sought = segment != NULL;
    output->segment_sent = FALSE;
    output->discont = TRUE;
    output->last_time = GST_CLOCK_TIME_NONE;
}

static GstClockTime clock_time(int64_t nanoseconds)
{
    return nanoseconds >= 0 ? (GstClockTime)nanoseconds : GST_CLOCK_TIME_NONE;
}

static void push_event(GstNzParseOutput *output, GstEvent *event)
{
    gst_event_set_seqnum(event, output->seqnum);
    gst_pad_push_event(output->pad, event);
}

static gboolean update_caps(GstNzParseOutput *output, const nz_record *record)
{
    const nz_summary list = nz_record_summary(record), last = nz_record_summary(&output->layout);
    int frames = 0;
    int seconds = 1;

    if (record->kind == output->layout.kind && list.width == last.width &&
        list.height == last.height)
        return TRUE;

    g_autoptr(GstCaps) caps =
        gst_caps_new_simple(nz_kind_of(record->kind)->media_type, "width", G_TYPE_INT,
                            (int)list.width, "height", G_TYPE_INT, (int)list.height, NULL);
    if (record->stamp.duration_ns > 0 &&
        gst_video_guess_framerate(clock_time(record->stamp.duration_ns), &frames, &seconds))
        gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION, frames, seconds, NULL);
    if (!gst_pad_set_caps(output->pad, caps))
        return FALSE;
    output->layout = *record;
    return TRUE;
}

static void send_segment(GstNzParseOutput *output)
{
    if (!output->segment_sent)
        push_event(output, gst_event_new_segment(&output->segment));
    output->segment_sent = TRUE;
}

/* Timestamps stay as recorded, and segments make them play: at once from the first record, however
 * late its time, and straight on where time goes backwards or, on a restart, jumps. */
static void follow_time(GstNzParseOutput *output, GstClockTime time, gboolean restarted)
{
    GstSegment *segment = &output->segment;
    gboolean first = !GST_CLOCK_TIME_IS_VALID(output->last_time);

    if (first ? !output->sought : (time < output->last_time || restarted)) {
        if (!first)
            segment->base =
                gst_segment_to_running_time(segment, GST_FORMAT_TIME, segment->position);
        segment->start = segment->time = time;
        segment->offset = 0;
        output->segment_sent = FALSE;
        output->discont = TRUE;
    }
    output->last_time = time;
}

static GstBuffer *take_buffer(GstNzParseOutput *output, gsize size)
{
    guint size_class = g_bit_storage(size - 1);
    GstBuffer *buffer = NULL;

    if (size_class >= GST_NZ_SIZE_CLASSES)
        return NULL;
    if (!output->pools[size_class])
        output->pools[size_class] =
            gst_nz_pool_open(gst_buffer_pool_new(), NULL, 1U << size_class, 0);
    if (gst_buffer_pool_acquire_buffer(output->pools[size_class], &buffer, NULL) != GST_FLOW_OK)
        return NULL;
    gst_buffer_set_size(buffer, (gssize)size);
    return buffer;
}

static GstFlowReturn push_record(GstNzParseOutput *output, const nz_record *record,
                                 const void *bytes)
{
    GstBuffer *buffer = take_buffer(output, record->size);

    if (!buffer) {
        GST_NZ_FAIL(GST_PAD_PARENT(output->pad), RESOURCE, NO_SPACE_LEFT,
                    "no buffer can hold a record of %" G_GUINT64_FORMAT
                    " bytes; nonzero convert reads it",
                    record->size);
        return GST_FLOW_ERROR;
    }
    gst_buffer_fill(buffer, 0, bytes, record->size);
    GST_BUFFER_PTS(buffer) = clock_time(record->stamp.time_ns);
    GST_BUFFER_DURATION(buffer) = clock_time(record->stamp.duration_ns);
    GST_BUFFER_OFFSET(buffer) = record->stamp.frame;
    GST_BUFFER_OFFSET_END(buffer) = record->stamp.frame + 1;
    if (output->discont || record->stamp.frame != output->next_frame)
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    output->discont = FALSE;
    output->next_frame = record->stamp.frame + 1;
    return gst_pad_push(output->pad, buffer);
}

GstFlowReturn gst_nz_parse_output_push(GstNzParseOutput *output, const nz_record *record,
                                       const void *bytes)
{
    GstSegment *segment = &output->segment;
    GstClockTime time = clock_time(record->stamp.time_ns);

    if (!update_caps(output, record))
        return GST_PAD_IS_FLUSHING(output->pad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    if (GST_CLOCK_TIME_IS_VALID(time)) {
        GstClockTime end = time + (GstClockTime)MAX(record->stamp.duration_ns, 0);
        gboolean first = !GST_CLOCK_TIME_IS_VALID(output->last_time);

        if (time >= segment->stop)
            return GST_FLOW_EOS;
        if (first && time < segment->start && end <= segment->start)
            return GST_FLOW_OK;
        follow_time(output, time, record->stamp.frame < output->next_frame);
        segment->position = CLAMP(end, segment->start, segment->stop);
    }
    send_segment(output);
    return push_record(output, record, bytes);
}

void gst_nz_parse_output_end(GstNzParseOutput *output)
{
    GstObject *element = GST_OBJECT_PARENT(output->pad);
    gint64 position = (gint64)output->segment.position;

    if (output->layout.kind != 0)
        send_segment(output);
    if (output->segment.flags & GST_SEGMENT_FLAG_SEGMENT) {
        GstMessage *done = gst_message_new_segment_done(element, GST_FORMAT_TIME, position);
        gst_message_set_seqnum(done, output->seqnum);
        gst_element_post_message(GST_ELEMENT(element), done);
        push_event(output, gst_event_new_segment_done(GST_FORMAT_TIME, position));
    } else {
        push_event(output, gst_event_new_eos());
    }
}
