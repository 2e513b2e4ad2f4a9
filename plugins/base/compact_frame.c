/* The way of one frame through nzcompact or nzannotate: import, compact, seal and publish. */
#include "plugins/base/compact_base.h"
#include "plugins/base/element_class.h"
#include "plugins/memory/list_meta.h"

static GstFlowReturn fail(GstNzCompactBase *self, nz_status status)
{
    gst_nz_post_error(GST_ELEMENT(self), status, nz_last_error());
    return GST_FLOW_ERROR;
}

void gst_nz_compact_base_drop_records(GstNzCompactBase *self)
{
    GST_OBJECT_LOCK(self);
    gst_nz_record_base_set_records(&self->parent, NULL);
    GST_OBJECT_UNLOCK(self);
}

static void take_slots(GstNzCompactBase *self)
{
    GstNzRecordBase *base = &self->parent;
    nz_compactor *compactor = gst_nz_intake_follow_plan(&self->intake, base->processing.processor);

    GST_OBJECT_LOCK(self);
    gst_nz_record_base_set_records(
        base, gst_nz_record_allocator_new(compactor, base->when_full, base->tally));
    GST_OBJECT_UNLOCK(self);
    gst_nz_record_allocator_expect_held(base->records, self->held);
    gst_nz_processing_advise(&base->processing);
}

gboolean gst_nz_compact_base_plan(GstNzCompactBase *self)
{
    nz_processor *processor = self->parent.processing.processor;

    gst_nz_compact_base_drop_records(self);
    gst_nz_intake_recall_pool(&self->intake);
    nz_processor_prepare(processor, NULL);
    nz_status status = gst_nz_intake_plan(&self->intake, processor);
    if (status == NZ_OK)
        take_slots(self);
    else
        fail(self, status);
    return status == NZ_OK;
}

/* The list's points, where they lie in its record. Reading that would check it all again. */
static nz_points points_in_record(const nz_list *list, GstBuffer *record)
{
    const guint8 *from = nz_list_data(list, NULL);
    const guint8 *to = gst_nz_record_allocator_peek(record);
    nz_points points = *nz_list_points(list);

    if (points.coords)
        points.coords = to + ((const guint8 *)points.coords - from);
    points.values = to + ((const guint8 *)points.values - from);
    return points;
}

static nz_status read_into(GstNzCompactBase *self, GstBuffer *frame, const nz_stamp *stamp,
                           nz_list *list, const nz_record **record)
{
    GstNzImporter *importer = self->intake.importer;
    GstNzImportOptions options = {self->intake.on_gpu};
    g_autoptr(GError) error = NULL;

    GST_OBJECT_LOCK(self);
    options.registers_each_frame = self->registers_each_frame;
    GST_OBJECT_UNLOCK(self);
    if (!importer->open(importer, frame, options, &error)) {
        gst_nz_post_error(GST_ELEMENT(self), (nz_status)error->code, error->message);
        return (nz_status)error->code;
    }
    nz_status status =
        nz_process_into(self->parent.processing.processor, &importer->image, stamp, list, record);
    if (status != NZ_OK && status != NZ_ERROR_NEW_PLAN)
        fail(self, status);
    importer->close(importer);

    self->route = importer->route;
    if (importer->detour && importer->detour != self->detour) {
        self->detour = importer->detour;
        GST_NZ_WARN(self, STREAM, FORMAT, "%s", self->detour);
    }
    return status;
}

static GstFlowReturn fill_list(GstNzCompactBase *self, GstBuffer *frame, const nz_stamp *stamp,
                               nz_list **list)
{
    const nz_record *record = NULL;

    if (!gst_nz_record_base_has_records(&self->parent) && !gst_nz_compact_base_plan(self))
        return GST_FLOW_ERROR;
    for (;;) {
        GstFlowReturn flow = gst_nz_record_allocator_next_list(self->parent.records, list);
        if (flow != GST_FLOW_OK)
            return flow;
        nz_status status = read_into(self, frame, stamp, *list, &record);
        if (record)
            return GST_FLOW_OK;
        if (status != NZ_OK && status != NZ_ERROR_NEW_PLAN)
            return GST_FLOW_ERROR;
        take_slots(self);
        if (status == NZ_OK)
            return GST_BASE_TRANSFORM_FLOW_DROPPED; /* It was lost with the GPU. */
    }
}

static GstFlowReturn publish_list(GstNzCompactBase *self, nz_list *list, nz_record *decoded,
                                  GstBuffer **record)
{
    nz_processor *processor = self->parent.processing.processor;
    size_t size = 0;

    GST_OBJECT_LOCK(self);
    decoded->flags = nz_processor_list(processor)->flags;
    decoded->flags |= self->checksum ? 0 : NZ_RECORD_NO_CHECKSUM;
    GST_OBJECT_UNLOCK(self);
    nz_status status = nz_list_seal(list, &decoded->stamp, decoded->flags, &size);
    if (status != NZ_OK)
        return fail(self, status);
    GstFlowReturn flow = gst_nz_record_base_publish(&self->parent, size, record);
    if (flow != GST_FLOW_OK && decoded->flags & NZ_RECORD_RESTART)
        nz_processor_restart(processor); /* The next record must say so in its place. */
    if (flow != GST_FLOW_OK)
        return flow;
    decoded->size = size;
    decoded->points = points_in_record(list, *record);
    gst_nz_processing_advise(&self->parent.processing);
    return GST_FLOW_OK;
}

/* The base class's own way would allocate for each meta it copies. */
GstFlowReturn gst_nz_compact_base_generate(GstBaseTransform *transform, GstBuffer **output)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);
    const GstNzCompactBaseClass *klass = GST_NZ_COMPACT_BASE_GET_CLASS(self);
    g_autoptr(GstBuffer) frame = g_steal_pointer(&transform->queued_buf);
    GstBuffer *record = NULL;
    nz_list *list = NULL;

    *output = NULL;
    if (!frame)
        return GST_FLOW_OK;
    nz_record decoded = {NZ_RECORD_POINTS,
                         .stamp = gst_nz_stamp_of(frame, &self->numbering, &transform->segment)};
    if (!self->intake.importer)
        return GST_FLOW_NOT_NEGOTIATED;
    if (self->refuses_next_frame) {
        self->refuses_next_frame = FALSE;
        return GST_FLOW_ERROR;
    }
    GstFlowReturn flow = fill_list(self, frame, &decoded.stamp, &list);
    GstClockTime time = GST_BUFFER_PTS(frame), duration = GST_BUFFER_DURATION(frame);
    guint discont = GST_BUFFER_FLAGS(frame) & GST_BUFFER_FLAG_DISCONT;
    /* Publishing may wait for downstream, and a camera has few buffers. */
    if (!klass->combine)
        g_clear_pointer(&frame, gst_buffer_unref);
    if (flow != GST_FLOW_OK || (flow = publish_list(self, list, &decoded, &record)) != GST_FLOW_OK)
        return flow;

    GST_BUFFER_PTS(record) = time;
    GST_BUFFER_DURATION(record) = duration;
    GST_BUFFER_OFFSET(record) = decoded.stamp.frame;
    GST_BUFFER_OFFSET_END(record) = decoded.stamp.frame + 1;
    GST_BUFFER_FLAG_SET(record, discont);
    *output =
        klass->combine ? klass->combine(self, g_steal_pointer(&frame), record, &decoded) : record;
    return GST_FLOW_OK;
}
