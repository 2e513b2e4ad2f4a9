#include "cli/replay/sink.h"

#include "plugins/memory/frame_pool.h"

void replay_sink_end(const replay_sink *sink, const GError *error)
{
    GstObject *sender = GST_OBJECT(sink->pipeline);
    gst_bus_post(GST_ELEMENT_BUS(sink->pipeline),
                 error ? gst_message_new_error(sender, (GError *)error, NULL)
                       : gst_message_new_eos(sender));
}

static bool take_list(replay_sink *sink, GError **error)
{
    nz_compactor *compactor = gst_nz_intake_follow_plan(&sink->intake, sink->run->processor);
    g_clear_pointer(&sink->list, nz_list_release);
    bool is_taken = cli_check(nz_list_acquire(compactor, &sink->list), error);
    nz_compactor_destroy(compactor);
    return is_taken;
}

static bool follow_caps(replay_sink *sink, GstEvent *event, GError **error)
{
    GstCaps *caps = NULL;
    gst_event_parse_caps(event, &caps);
    if (!gst_nz_intake_set_caps(&sink->intake, caps))
        return NZIO_FAIL(error, NZ_ERROR_DATA, "%s gives frames of no known size and format",
                         sink->run->input.name);
    if (sink->intake.frames)
        return true;
    g_clear_pointer(&sink->list, nz_list_release);
    return cli_check(gst_nz_intake_plan(&sink->intake, sink->run->processor), error) &&
           take_list(sink, error);
}

static gboolean on_event(GstPad *pad, G_GNUC_UNUSED GstObject *parent, GstEvent *event)
{
    replay_sink *sink = pad->element_private;
    g_autoptr(GError) error = NULL;
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
        gst_event_copy_segment(event, &sink->segment);
        gst_nz_expect_any_frame(&sink->numbering);
    }
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS ||
        (GST_EVENT_TYPE(event) == GST_EVENT_CAPS && !sink->has_ended &&
         !follow_caps(sink, event, &error))) {
        sink->has_ended = true;
        replay_sink_end(sink, error);
    }
    gst_event_unref(event);
    return TRUE;
}

/* NVMM's producers keep pools of their own. */
static gboolean propose_pool(const replay_sink *sink, GstQuery *query)
{
    GstCaps *caps = NULL;
    GstNzFrameInfo layout;
    gst_query_parse_allocation(query, &caps, NULL);
    if (!sink->intake.frames || !caps || !gst_nz_frame_info_from_caps(&layout, caps))
        return FALSE;
    if (layout.nvmm)
        return TRUE;
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_nz_frame_pool_propose(sink->intake.frames, query, layout.info.size, 0, FALSE);
    return TRUE;
}

static gboolean on_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    replay_sink *sink = pad->element_private;
    gst_nz_intake_see_query(&sink->intake, query);
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION)
        return propose_pool(sink, query);
    return GST_QUERY_TYPE(query) == GST_QUERY_DRAIN || gst_pad_query_default(pad, parent, query);
}

static bool take_frame(replay_sink *sink, GstBuffer *frame, GError **error)
{
    replay_run *run = sink->run;
    GstNzImporter *importer = sink->intake.importer;
    nz_stamp stamp = gst_nz_stamp_of(frame, &sink->numbering, &sink->segment);
    nz_status status = NZ_ERROR_NEW_PLAN;
    sink->time_ns = stamp.time_ns;
    while (status == NZ_ERROR_NEW_PLAN) {
        const nz_record *record = NULL;
        GstNzImportOptions options = {sink->intake.on_gpu && !run->shows_pixels};
        if (!importer->open(importer, frame, options, error))
            return false;
        if (importer->detour && importer->detour != sink->detour)
            cli_say("%s", sink->detour = importer->detour);
        status = nz_process_into(run->processor, &importer->image, &stamp, sink->list, &record);
        bool goes_on = record ? replay_take(run, &importer->image, record, error)
                              : status == NZ_ERROR_NEW_PLAN || cli_check(status, error);
        importer->close(importer);
        if (record || !goes_on)
            return goes_on;
        if (!take_list(sink, error))
            return false;
    }
    return true;
}

static GstFlowReturn on_frame(GstPad *pad, G_GNUC_UNUSED GstObject *parent, GstBuffer *frame)
{
    replay_sink *sink = pad->element_private;
    g_autoptr(GError) error = NULL;
    sink->is_busy = true;
    if (!sink->has_ended && sink->intake.importer &&
        (!take_frame(sink, frame, &error) || replay_has_enough(sink->run))) {
        sink->has_ended = true;
        replay_sink_end(sink, error);
    }
    sink->is_busy = false;
    gst_buffer_unref(frame);
    return sink->has_ended         ? GST_FLOW_FLUSHING
           : sink->intake.importer ? GST_FLOW_OK
                                   : GST_FLOW_NOT_NEGOTIATED;
}

void replay_sink_init(replay_sink *sink, replay_run *run, GstElement *pipeline)
{
    g_autoptr(GstCaps) caps = gst_nz_frame_caps();
    g_autoptr(GstPadTemplate) template =
        gst_object_ref_sink(gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
    GstPad *pad = gst_object_ref_sink(gst_pad_new_from_template(template, "sink"));
    *sink = (replay_sink){run, pipeline, pad, .intake.pad = pad};
    pad->element_private = sink;
    gst_pad_set_event_function(pad, on_event);
    gst_pad_set_query_function(pad, on_query);
    gst_pad_set_chain_function(pad, on_frame);
    gst_pad_set_active(pad, TRUE);
}

void replay_sink_stop(replay_sink *sink)
{
    gst_pad_set_active(sink->pad, FALSE);
    g_clear_pointer(&sink->list, nz_list_release);
    gst_nz_intake_clear(&sink->intake);
}
