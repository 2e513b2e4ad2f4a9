#include "plugins/base/compact_base.h"

#include "plugins/base/element_class.h"
#include "plugins/memory/frame_pool.h"

G_DEFINE_ABSTRACT_TYPE(GstNzCompactBase, gst_nz_compact_base, GST_TYPE_NZ_RECORD_BASE)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS(gst_nz_compact_base_parent_class)

static gboolean set_caps(GstBaseTransform *transform, GstCaps *caps, G_GNUC_UNUSED GstCaps *out)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);

    if (!gst_nz_intake_set_caps(&self->intake, caps))
        return FALSE;
    /* Refused caps would be offered again and again, each time with the same error. */
    self->refuses_next_frame = !self->intake.frames && !gst_nz_compact_base_plan(self);
    return TRUE;
}

/* Keeps what downstream says it needs, and returns how many frames that is. */
static guint ask_downstream(GstNzCompactBase *self, GstQuery *query, gboolean keeps_pools)
{
    guint most_held = 0;

    gst_pad_peer_query(GST_BASE_TRANSFORM_SRC_PAD(self), query);
    for (guint i = gst_query_get_n_allocation_pools(query); i-- > 0;) {
        guint held = 0;

        gst_query_parse_nth_allocation_pool(query, i, NULL, NULL, &held, NULL);
        most_held = MAX(most_held, held);
        if (!keeps_pools)
            gst_query_remove_nth_allocation_pool(query, i);
    }
    while (!keeps_pools && gst_query_get_n_allocation_params(query))
        gst_query_remove_nth_allocation_param(query, 0);
    /* Pixels must be cropped before they are listed, not by a meta afterwards. */
    for (guint i = 0; gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, &i);)
        gst_query_remove_nth_allocation_meta(query, i);
    return most_held;
}

static gboolean propose_allocation(GstBaseTransform *transform, G_GNUC_UNUSED GstQuery *decided,
                                   GstQuery *query)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);
    gboolean passes_frames = GST_NZ_COMPACT_BASE_GET_CLASS(self)->combine != NULL;
    GstNzFrameInfo layout;
    GstCaps *caps = NULL;

    gst_query_parse_allocation(query, &caps, NULL);
    if (!self->intake.frames || !caps || !gst_nz_frame_info_from_caps(&layout, caps))
        return FALSE;
    if (passes_frames)
        self->held = ask_downstream(self, query, layout.nvmm);
    else if (!layout.nvmm)
        gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_nz_record_allocator_expect_held(self->parent.records, self->held);
    /* NVMM's producers keep pools of their own, and downstream's needs stand. */
    if (!layout.nvmm)
        gst_nz_frame_pool_propose(self->intake.frames, query, layout.info.size, self->held,
                                  passes_frames);
    return TRUE;
}

static gboolean answer_query(GstBaseTransform *transform, GstPadDirection direction,
                             GstQuery *query)
{
    if (direction == GST_PAD_SINK)
        gst_nz_intake_see_query(&GST_NZ_COMPACT_BASE(transform)->intake, query);
    return PARENT_CLASS->query(transform, direction, query);
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);

    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS)
        gst_nz_intake_release_upstream(&self->intake);
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT)
        gst_nz_expect_any_frame(&self->numbering);
    return PARENT_CLASS->sink_event(transform, event);
}

static gboolean stop(GstBaseTransform *transform)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);

    /* An allocation query is let in even on a stopped pad, and it holds this lock. */
    GST_PAD_STREAM_LOCK(transform->sinkpad);
    gst_nz_compact_base_drop_records(self);
    gst_nz_intake_clear(&self->intake);
    self->held = 0;
    GST_PAD_STREAM_UNLOCK(transform->sinkpad);
    self->numbering.next_frame = 0;
    self->detour = NULL;
    return PARENT_CLASS->stop(transform);
}

static void gst_nz_compact_base_class_init(GstNzCompactBaseClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(klass);

    gst_nz_compact_base_install_properties(object_class);
    klass->parent_class.spill_remedy = "shorten the queues, raise list-slots or record-reserve";
    gst_nz_add_pad_template(element_class, GST_PAD_SINK, gst_nz_frame_caps());
    transform_class->stop = stop;
    transform_class->set_caps = set_caps;
    transform_class->propose_allocation = propose_allocation;
    transform_class->generate_output = gst_nz_compact_base_generate;
    transform_class->query = answer_query;
    transform_class->sink_event = sink_event;
}

static void gst_nz_compact_base_init(GstNzCompactBase *self)
{
    gst_nz_processing_init(&self->parent.processing, GST_ELEMENT(self), NZ_RECORD_POINTS);
    self->intake.pad = GST_BASE_TRANSFORM_SINK_PAD(self);
    gst_nz_expect_any_frame(&self->numbering);
}
