#include "cli/replay/sink.h"

#include "plugins/memory/frame_pool.h"

void replay_sink_end(const replay_sink *sink, const GError *error)
{
    GstObject *sender = GST_OBJECT(sink->pipeline);
    gst_bus_post(GST_ELEMENT_BUS(sink->pipeline),
                 error ? gst_message_new_error(sender, (GError *)error, NULL)
                       : gst_message_new_eos(sender));
}

static void drop_slots(replay_sink *sink)
{
    g_clear_pointer(&sink->list, nz_list_release);
    g_clear_pointer(&sink->slots, gst_nz_frame_allocator_close);
}

static bool take_slots(replay_sink *sink, GError **error)
{
    nz_compactor *compactor = nz_processor_compactor(sink->run->processor);
    drop_slots(sink);
    sink->slots = gst_nz_frame_allocator_new(compactor);
    return cli_check(nz_list_acquire(compactor, &sink->list), error);
}

static bool follow_caps(replay_sink *sink, GstEvent *event, GError **error)
{
    GstCaps *caps = NULL;
    GstNzFrameInfo layout;
    gst_event_parse_caps(event, &caps);
    if (!gst_nz_frame_info_from_caps(&layout, caps))
        return NZIO_FAIL(error, NZ_ERROR_DATA, "%s gives frames of no known size and format",
                         sink->run->input.name);
    bool still_serves = sink->slots && nz_same_shape(&layout.shape, &sink->importer->layout.shape);
    if (sink->importer)
        sink->importer->free(sink->importer);
    sink->importer =
        layout.nvmm ? gst_nz_nvmm_importer_new(&layout) : gst_nz_system_importer_new(&layout);
    if (still_serves)
        return true;
    drop_slots(sink);
    return cli_check(nz_processor_prepare(sink->run->processor, &layout.shape), error) &&
           take_slots(sink, error);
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
    if (!sink->slots || !caps || !gst_nz_frame_info_from_caps(&layout, caps))
        return FALSE;
    if (layout.nvmm)
        return TRUE;
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_nz_frame_pool_propose(sink->slots, query, layout.info.size, 0, FALSE);
    return TRUE;
}

static gboolean on_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    const replay_sink *sink = pad->element_private;
    bool is_drain = GST_QUERY_TYPE(query) == GST_QUERY_DRAIN;
    if (!is_drain && GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return gst_pad_query_default(pad, parent, query);
    /* A decoder asks one of these just before it frees its buffers. */
    if (sink->importer && sink->importer->release)
        sink->importer->release(sink->importer);
    return is_drain || propose_pool(sink, query);
}

static bool take_frame(replay_sink *sink, GstBuffer *frame, GError **error)
{
    replay_run *run = sink->run;
    GstNzImporter *importer = sink->importer;
    nz_stamp stamp = gst_nz_stamp_of(frame, &sink->numbering, &sink->segment);
    nz_status status = NZ_ERROR_NEW_PLAN;
    sink->time_ns = stamp.time_ns;
    while (status == NZ_ERROR_NEW_PLAN) {
        const nz_record *record = NULL;
        bool uses_gpu = nz_compactor_uses_gpu(gst_nz_frame_allocator_compactor(sink->slots));
        if (!importer->open(importer, frame, (GstNzImportOptions){uses_gpu && !run->shows_pixels},
                            error))
            return false;
        if (importer->detour && importer->detour != sink->detour)
            cli_say("%s", sink->detour = importer->detour);
        status = nz_process_into(run->processor, &importer->image, &stamp, sink->list, &record);
        bool goes_on = record ? replay_take(run, &importer->image, record, error)
                              : status == NZ_ERROR_NEW_PLAN || cli_check(status, error);
        importer->close(importer);
        if (record || !goes_on)
            return goes_on;
        /* The GPU has failed, and upstream's pool lies in its plan. */
        gst_pad_push_event(sink->pad, gst_event_new_reconfigure());
        if (!take_slots(sink, error))
            return false;
    }
    return true;
}

static GstFlowReturn on_frame(GstPad *pad, G_GNUC_UNUSED GstObject *parent, GstBuffer *frame)
{
    replay_sink *sink = pad->element_private;
    g_autoptr(GError) error = NULL;
    sink->is_busy = true;
    if (!sink->has_ended && sink->importer &&
        (!take_frame(sink, frame, &error) || replay_has_enough(sink->run))) {
        sink->has_ended = true;
        replay_sink_end(sink, error);
    }
    sink->is_busy = false;
    gst_buffer_unref(frame);
    return sink->has_ended  ? GST_FLOW_FLUSHING
           : sink->importer ? GST_FLOW_OK
                            : GST_FLOW_NOT_NEGOTIATED;
}

void replay_sink_init(replay_sink *sink, replay_run *run, GstElement *pipeline)
{
    g_autoptr(GstCaps) caps = gst_nz_frame_caps();
    g_autoptr(GstPadTemplate) template =
        gst_object_ref_sink(gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
    GstPad *pad = gst_object_ref_sink(gst_pad_new_from_template(template, "sink"));
    *sink = (replay_sink){run, pipeline, pad};
    pad->element_private = sink;
    gst_pad_set_event_function(pad, on_event);
    gst_pad_set_query_function(pad, on_query);
    gst_pad_set_chain_function(pad, on_frame);
    gst_pad_set_active(pad, TRUE);
}

void replay_sink_stop(replay_sink *sink)
{
    gst_pad_set_active(sink->pad, FALSE);
    drop_slots(sink);
    if (sink->importer)
        sink->importer->free(sink->importer);
}
