#include "cli/replay/damage.h"

#include "cli/support/report.h"

#include <string.h>

static GstPadProbeReturn on_decoded(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    replay_damage *damage = data;
    GstBuffer *frame = GST_PAD_PROBE_INFO_BUFFER(info);
    if (!damage->is_disturbed) {
        damage->is_disturbed = GST_BUFFER_FLAG_IS_SET(frame, GST_BUFFER_FLAG_CORRUPTED) ||
                               (GST_BUFFER_IS_DISCONT(frame) && damage->decoded > 0);
        damage->first_disturbed = damage->decoded;
    }
    damage->decoded++;
    return GST_PAD_PROBE_OK;
}

/* A trimmed file holds samples outside its segment, which are decoded but not shown. */
static GstPadProbeReturn on_sample(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    replay_damage *damage = data;
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
    const GstSegment *segment = NULL;
    if (event)
        gst_event_parse_segment(event, &segment);
    GstBuffer *sample = GST_PAD_PROBE_INFO_BUFFER(info);
    GstClockTime time = GST_BUFFER_PTS(sample), duration = GST_BUFFER_DURATION(sample);
    damage->stored += segment && time >= segment->start && time < segment->stop;
    if (segment && GST_CLOCK_TIME_IS_VALID(time) && GST_CLOCK_TIME_IS_VALID(duration)) {
        /* Edit lists are rounded to milliseconds. */
        GstClockTime slack = MAX(duration * 3 / 4, 2 * GST_MSECOND);
        if (damage->stored_until == 0)
            damage->starts_late =
                time > segment->start + slack && GST_CLOCK_TIME_IS_VALID(segment->stop);
        damage->stored_until = MAX(damage->stored_until, time + duration);
        damage->ends_early =
            GST_CLOCK_TIME_IS_VALID(segment->stop) && damage->stored_until + slack < segment->stop;
    }
    return GST_PAD_PROBE_OK;
}

static void on_track(G_GNUC_UNUSED GstElement *demuxer, GstPad *pad, replay_damage *damage)
{
    if (strcmp(GST_OBJECT_NAME(pad), "video_0") == 0)
        gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, on_sample, damage, NULL);
}

/* Only in MP4 is each packet one frame: elsewhere it may be a field, or a hidden frame. */
static void on_element(G_GNUC_UNUSED GstBin *decodebin, GstElement *element, replay_damage *damage)
{
    if (strcmp(G_OBJECT_TYPE_NAME(element), "GstQTDemux") == 0)
        g_signal_connect(element, "pad-added", G_CALLBACK(on_track), damage);
}

void replay_damage_watch(replay_damage *damage, GstElement *decodebin, GstPad *decoded)
{
    g_signal_connect(decodebin, "element-added", G_CALLBACK(on_element), damage);
    gst_pad_add_probe(decoded, GST_PAD_PROBE_TYPE_BUFFER, on_decoded, damage, NULL);
}

void replay_damage_warn(const replay_damage *damage, const replay_job *job)
{
    if (damage->is_disturbed && damage->first_disturbed < job->frames)
        cli_say("%s has a break or damage at frame %s; from there, frames may be missing or wrong",
                job->input.name, cli_count(damage->first_disturbed).text);
    else if (damage->stored > damage->decoded && !replay_has_enough(job))
        cli_say("%s may be damaged: only %s of its %s frames could be decoded", job->input.name,
                cli_count(damage->decoded).text, cli_count(damage->stored).text);
    else if (damage->ends_early && job->input.kind == REPLAY_PIPE && !replay_has_enough(job))
        cli_say("the last frames of %s may be missing, as GStreamer can drop those of a piped "
                "MP4; name the file, or pipe Matroska",
                job->input.name);
    /* With no edit list to undo the delay of B-frames, the demuxer stops that much too soon. */
    else if (damage->starts_late && !replay_has_enough(job))
        cli_say("the last frames of %s may be missing, as GStreamer can drop those of an MP4 that "
                "starts late; ffmpeg -c copy mends it",
                job->input.name);
}
