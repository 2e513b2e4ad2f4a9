#include "cli/replay/pipeline.h"

#include "cli/support/progress.h"

#include <string.h>
#include <unistd.h>

#define POLL_NS (100 * GST_MSECOND)
#define STOP_SECONDS 20
#define STALL_SECONDS 15

void replay_pipeline_end(replay_pipeline *pipeline, const GError *error)
{
    GstObject *sender = GST_OBJECT(pipeline->bin);
    g_autoptr(GstBus) bus = gst_element_get_bus(GST_ELEMENT(pipeline->bin));
    gst_bus_post(bus, error ? gst_message_new_error(sender, (GError *)error, NULL)
                            : gst_message_new_eos(sender));
}

bool replay_pipeline_accepts(const replay_pipeline *pipeline, const GstCaps *caps)
{
    g_autoptr(GstPad) pad = gst_element_get_static_pad(pipeline->compact, "sink");
    g_autoptr(GstCaps) known = gst_pad_query_caps(pad, NULL);
    return gst_caps_can_intersect(caps, known);
}

static bool take_buffer(replay_pipeline *pipeline, GstBuffer *buffer, GError **error)
{
    GstMapInfo map;
    if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
        return NZIO_FAIL(error, NZ_ERROR_MEMORY, "cannot map a list for reading");

    nz_record record;
    bool taken = cli_check(nz_record_read(map.data, map.size, &record), error);
    if (taken) {
        /* A checksum is of use only in a file, so it is left for the writer to compute. */
        record.flags &= ~(uint32_t)NZ_RECORD_NO_CHECKSUM;
        if (pipeline->stamp)
            record.stamp = *pipeline->stamp;
        taken = replay_take(pipeline->job, &record, error);
    }
    gst_buffer_unmap(buffer, &map);
    return taken;
}

/* Stands in for the chain function of a sink: it can stop the stream at an exact frame. */
static GstPadProbeReturn on_record(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    replay_pipeline *pipeline = data;
    g_autoptr(GstBuffer) buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    g_autoptr(GError) error = NULL;
    bool goes_on = !pipeline->ended && take_buffer(pipeline, buffer, &error) &&
                   !replay_has_enough(pipeline->job);
    if (!goes_on)
        replay_pipeline_end(pipeline, error);
    pipeline->ended = !goes_on;
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = goes_on ? GST_FLOW_OK : GST_FLOW_FLUSHING;
    return GST_PAD_PROBE_HANDLED;
}

replay_pipeline *replay_pipeline_new(replay_job *job, GError **error)
{
    if (!cli_load_plugin(error))
        return NULL;
    replay_pipeline *pipeline = g_new0(replay_pipeline, 1);
    pipeline->job = job;
    pipeline->permille = -1;
    pipeline->bin = gst_object_ref_sink(gst_pipeline_new("replay"));
    pipeline->compact = cli_add_element(pipeline->bin, "nzcompact", error);
    GstElement *sink = pipeline->compact ? cli_add_element(pipeline->bin, "fakesink", error) : NULL;
    if (!sink) {
        replay_pipeline_free(pipeline);
        return NULL;
    }

    g_object_set(pipeline->compact, "settings", job->settings, "checksum", FALSE, NULL);
    g_object_set(sink, "sync", FALSE, "async", FALSE, NULL);
    gst_element_link(pipeline->compact, sink);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(sink, "sink");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, on_record, pipeline, NULL);
    return pipeline;
}

void replay_pipeline_free(replay_pipeline *pipeline)
{
    gst_object_unref(pipeline->bin);
    g_free(pipeline);
}

static GstPadProbeReturn count_buffer(G_GNUC_UNUSED GstPad *pad,
                                      G_GNUC_UNUSED GstPadProbeInfo *info, gpointer counter)
{
    atomic_fetch_add((_Atomic uint64_t *)counter, 1);
    return GST_PAD_PROBE_OK;
}

void replay_pipeline_watch(replay_pipeline *pipeline, GstElement *source)
{
    g_autoptr(GstPad) blocks = gst_element_get_static_pad(source, "src");
    g_autoptr(GstPad) frames = gst_element_get_static_pad(pipeline->compact, "sink");
    gst_pad_add_probe(blocks, GST_PAD_PROBE_TYPE_BUFFER, count_buffer,
                      (void *)&pipeline->blocks_read, NULL);
    gst_pad_add_probe(frames, GST_PAD_PROBE_TYPE_BUFFER, count_buffer,
                      (void *)&pipeline->frames_begun, NULL);
    pipeline->watched = true;
}

/** Polls are counted, not timed, so that a suspended process does not seem to have stalled. */
typedef struct stall_timer {
    uint64_t activity, idle_polls;
} stall_timer;

static bool has_stalled(const replay_pipeline *pipeline, stall_timer *timer)
{
    uint64_t activity = pipeline->blocks_read + pipeline->frames_begun;
    bool idle = pipeline->watched && activity == timer->activity &&
                pipeline->frames_begun == pipeline->job->frames;
    *timer = (stall_timer){activity, idle ? timer->idle_polls + 1 : 0};
    return timer->idle_polls * POLL_NS >= STALL_SECONDS * GST_SECOND;
}

/* Our own elements' messages stand alone. Others name no file, and keep the cause for debugging. */
static GError *read_report(const replay_pipeline *pipeline, GstMessage *message)
{
    GError *error = NULL;
    g_autofree char *debug = NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, &error, &debug);
    else
        gst_message_parse_warning(message, &error, &debug);

    GstObject *sender = GST_MESSAGE_SRC(message);
    if (sender == GST_OBJECT(pipeline->bin) ||
        g_str_has_prefix(G_OBJECT_TYPE_NAME(sender), "GstNz"))
        return error;

    /* This one's own words are a request for a bug report. */
    bool is_misfit = g_error_matches(error, GST_CORE_ERROR, GST_CORE_ERROR_NOT_IMPLEMENTED);
    /* The first line of the debugging text is a place in GStreamer's source. */
    const char *cause = debug ? strchr(debug, '\n') : NULL;
    GError *full =
        g_error_new(error->domain, error->code, "%s: %s (%s%s%s)", pipeline->job->input.name,
                    is_misfit ? "GStreamer cannot read these frames" : error->message,
                    GST_OBJECT_NAME(sender), cause ? ": " : "", cause ? cause + 1 : "");
    g_error_free(error);
    return full;
}

static void show_progress(const replay_pipeline *pipeline)
{
    gint64 duration_ns = 0;
    double fraction = CLI_PROGRESS_UNKNOWN;
    if (pipeline->permille >= 0)
        fraction = pipeline->permille / 1000.0;
    else if (pipeline->job->frames > 0 &&
             gst_element_query_duration(pipeline->compact, GST_FORMAT_TIME, &duration_ns) &&
             duration_ns > 0)
        fraction = (double)pipeline->job->time_ns / (double)duration_ns;
    replay_show_progress(pipeline->job, fraction);
}

/* Filters only warn when they pass on a frame that they could not fill. */
static bool is_failure(GstMessage *message)
{
    if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_WARNING)
        return GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
    g_autoptr(GError) warning = NULL;
    gst_message_parse_warning(message, &warning, NULL);
    return g_error_matches(warning, GST_CORE_ERROR, GST_CORE_ERROR_NOT_IMPLEMENTED);
}

/* A damaged video can give a warning a frame, so each kind is shown once. */
static void show_warning(const replay_pipeline *pipeline, GstMessage *message, GHashTable *shown)
{
    g_autoptr(GError) warning = read_report(pipeline, message);
    /* Tracks that are not video need no decoder. If the video lacks one, that is an error later. */
    if (g_error_matches(warning, GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND))
        return;
    /* nzcompact's hints are all of one kind. */
    if (GST_MESSAGE_SRC(message) == GST_OBJECT(pipeline->compact) ||
        g_hash_table_add(shown, g_strdup_printf("%p %u %d", (void *)GST_MESSAGE_SRC(message),
                                                warning->domain, warning->code)))
        replay_advise(pipeline->job, warning->message);
}

static bool watch_bus(const replay_pipeline *pipeline, bool started, GError **error)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(GST_ELEMENT(pipeline->bin));
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    stall_timer timer = {0};
    while (!cli_interrupted()) {
        g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
            bus, POLL_NS, GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
        if (!message && !started)
            return NZIO_FAIL(error, NZ_ERROR_UNAVAILABLE, "%s: the pipeline does not start",
                             pipeline->job->input.name);
        if (!message && has_stalled(pipeline, &timer))
            return NZIO_FAIL(error, NZ_ERROR_DATA,
                             "%s: GStreamer stalled after %s frames; leave out --decoder",
                             pipeline->job->input.name, cli_count(pipeline->job->frames).text);
        if (!message) {
            show_progress(pipeline);
        } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING && !is_failure(message)) {
            show_warning(pipeline, message, shown);
        } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS || cli_interrupted()) {
            /* Ctrl-C also ends whatever writes to our pipe, which is not worth an error. */
            break;
        } else {
            g_propagate_error(error, read_report(pipeline, message));
            return false;
        }
    }
    return true;
}

/* We end a stream by a message, so nzcompact has yet to learn that one frame was all. */
static void hear_last_advice(const replay_pipeline *pipeline)
{
    gst_pad_send_event(pipeline->compact->sinkpads->data, gst_event_new_eos());
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline->bin), GST_MESSAGE_WARNING);
    g_autoptr(GError) advice = message ? read_report(pipeline, message) : NULL;
    if (advice)
        replay_advise(pipeline->job, advice->message);
}

static void collect_usage(const replay_pipeline *pipeline)
{
    replay_usage usage = {0};
    g_object_get(pipeline->compact, "backend-in-use", &usage.backend, "backend-fallback",
                 &usage.fallback, "arena-bytes", &usage.arena_bytes, "extra-bytes",
                 &usage.extra_bytes, "frames-copied", &usage.copied, "frames-uploaded",
                 &usage.uploaded, NULL);
    replay_add_usage(pipeline->job, &usage);
    g_free(usage.backend);
    g_free(usage.fallback);
}

bool replay_pipeline_run(replay_pipeline *pipeline, GError **error)
{
    GstElement *element = GST_ELEMENT(pipeline->bin);
    if (pipeline->job->viewers && !pipeline->stamp)
        gst_pad_add_probe(pipeline->compact->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
                          replay_probe_frame, pipeline, NULL);
    pipeline->job->started_us = g_get_monotonic_time();
    bool started = gst_element_set_state(element, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
    bool done = watch_bus(pipeline, started, error);

    if (done && pipeline->job->frames == 1 && !cli_interrupted())
        hear_last_advice(pipeline);
    collect_usage(pipeline);
    if (pipeline->job->input.source)
        pipeline->job->input.source->closing = true;
    /* A stuck element cannot be stopped, and must not keep a failed run alive. */
    alarm(cli_interrupted() || !done ? STOP_SECONDS : 0);
    gst_element_set_state(element, GST_STATE_NULL);
    alarm(0);
    return done;
}
