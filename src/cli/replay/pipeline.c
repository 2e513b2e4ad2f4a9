#include "cli/replay/pipeline.h"

#include "cli/support/progress.h"

#include <string.h>
#include <unistd.h>

#define POLL_NS (100 * GST_MSECOND)
#define STOP_SECONDS 20
#define STALL_SECONDS 15

GST_PLUGIN_STATIC_DECLARE(nonzero);

replay_pipeline *replay_pipeline_new(replay_run *run, GError **error)
{
    if (!cli_start_gstreamer(error))
        return NULL;
    /* The sink shares types with the elements, so they must be this program's own copy. */
    GST_PLUGIN_STATIC_REGISTER(nonzero);
    replay_pipeline *pipeline = g_new0(replay_pipeline, 1);
    pipeline->bin = gst_object_ref_sink(gst_pipeline_new("replay"));
    replay_sink_init(&pipeline->sink, run, GST_ELEMENT(pipeline->bin));
    return pipeline;
}

void replay_pipeline_free(replay_pipeline *pipeline)
{
    gst_object_unref(pipeline->bin);
    gst_object_unref(pipeline->sink.pad);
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
    gst_pad_add_probe(source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, count_buffer,
                      (void *)&pipeline->blocks_read, NULL);
    pipeline->watched = true;
}

/** Polls are counted, not timed, so that a suspended process does not seem to have stalled. */
typedef struct stall_timer {
    uint64_t activity, idle_polls;
} stall_timer;

static bool has_stalled(const replay_pipeline *pipeline, stall_timer *timer)
{
    uint64_t activity = pipeline->blocks_read + pipeline->sink.run->frames;
    bool idle = pipeline->watched && activity == timer->activity && !pipeline->sink.is_busy;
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

    const GstStructure *details = NULL;
    gint flow = GST_FLOW_OK;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error_details(message, &details);
    if (details && gst_structure_get_int(details, "flow-return", &flow) &&
        flow == GST_FLOW_NOT_NEGOTIATED)
        error->code = GST_STREAM_ERROR_FORMAT;
    /* This one's own words are a request for a bug report. */
    bool is_misfit = g_error_matches(error, GST_CORE_ERROR, GST_CORE_ERROR_NOT_IMPLEMENTED);
    /* The first line of the debugging text is a place in GStreamer's source. */
    const char *cause = debug ? strchr(debug, '\n') : NULL;
    GError *full =
        g_error_new(error->domain, error->code, "%s: %s (%s%s%s)", pipeline->sink.run->input.name,
                    is_misfit ? "GStreamer cannot read these frames" : error->message,
                    GST_OBJECT_NAME(sender), cause ? ": " : "", cause ? cause + 1 : "");
    g_error_free(error);
    return full;
}

static void note_progress(const replay_sink *sink)
{
    gint64 duration_ns = 0;
    if (sink->run->input.kind != REPLAY_CAMERA && sink->time_ns > 0 &&
        gst_pad_peer_query_duration(sink->pad, GST_FORMAT_TIME, &duration_ns) && duration_ns > 0)
        sink->run->permille = (int)(1000.0 * (double)sink->time_ns / (double)duration_ns);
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
    if (g_hash_table_add(shown, g_strdup_printf("%p %u %d", (void *)GST_MESSAGE_SRC(message),
                                                warning->domain, warning->code)))
        cli_say("%s", warning->message);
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
                             pipeline->sink.run->input.name);
        if (!message && has_stalled(pipeline, &timer))
            return NZIO_FAIL(
                error, NZ_ERROR_DATA, "%s: GStreamer stalled after %s frames; leave out --decoder",
                pipeline->sink.run->input.name, cli_count(pipeline->sink.run->frames).text);
        if (!message) {
            note_progress(&pipeline->sink);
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

static GstPadProbeReturn note_arrival(G_GNUC_UNUSED GstPad *pad,
                                      G_GNUC_UNUSED GstPadProbeInfo *info, gpointer run)
{
    ((replay_run *)run)->arrived_us = g_get_monotonic_time();
    return GST_PAD_PROBE_OK;
}

bool replay_pipeline_run(replay_pipeline *pipeline, GstElement *last, GError **error)
{
    GstElement *element = GST_ELEMENT(pipeline->bin);
    replay_sink *sink = &pipeline->sink;
    gst_pad_add_probe(sink->pad, GST_PAD_PROBE_TYPE_BUFFER, note_arrival, sink->run, NULL);
    gst_pad_link(last->srcpads->data, sink->pad);
    bool started = gst_element_set_state(element, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
    bool done = watch_bus(pipeline, started, error);

    if (sink->run->input.source)
        sink->run->input.source->closing = true;
    /* A stuck element cannot be stopped, and must not keep a failed run alive. */
    alarm(cli_interrupted() || !done ? STOP_SECONDS : 0);
    replay_sink_stop(sink);
    gst_element_set_state(element, GST_STATE_NULL);
    alarm(0);
    return done;
}

bool replay_launch(replay_run *run, GError **error)
{
    g_autoptr(replay_pipeline) pipeline = replay_pipeline_new(run, error);
    if (!pipeline)
        return false;
    g_autofree char *text = g_strconcat(run->input.path, " ! identity name=nzpace sync=true", NULL);
    GstElement *source =
        gst_parse_bin_from_description_full(text, FALSE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
    if (!source) {
        g_prefix_error(error, "--pipeline must be a source of raw video, with no sink: ");
        return false;
    }
    gst_bin_add(pipeline->bin, source);
    g_autoptr(GstElement) last = gst_bin_get_by_name(pipeline->bin, "nzpace");
    if (!last || !gst_pad_can_link(last->srcpads->data, pipeline->sink.pad))
        return CLI_WRONG_USAGE(error, "--pipeline gives no raw video in a format that nonzero "
                                      "reads; end it with ! decodebin ! videoconvert");
    return replay_pipeline_run(pipeline, last, error);
}
