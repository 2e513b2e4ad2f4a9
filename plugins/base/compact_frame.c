/* The way of one frame through nzcompact or nzannotate: import, compact, seal and publish. */
#include "io/file/error.h"
#include "plugins/base/compact_base.h"
#include "plugins/base/element_class.h"
#include "plugins/memory/list_meta.h"

#include <string.h>

static nz_compactor *running_compactor(GstNzCompactBase *self)
{
    return gst_nz_frame_allocator_compactor(self->frames);
}

static int64_t stream_time(const GstSegment *segment, GstClockTime position)
{
    guint64 magnitude = 0;

    if (segment->format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID(position))
        return NZ_TIME_NONE;
    gint sign = gst_segment_to_stream_time_full(segment, GST_FORMAT_TIME, position, &magnitude);
    return sign ? sign * (int64_t)magnitude : NZ_TIME_NONE;
}

static nz_stamp stamp_frame(GstNzCompactBase *self, GstBuffer *frame)
{
    GstClockTime duration = GST_BUFFER_DURATION(frame);

    return (nz_stamp){
        .frame = self->next_frame++,
        .time_ns = stream_time(&GST_BASE_TRANSFORM_CAST(self)->segment, GST_BUFFER_PTS(frame)),
        .duration_ns = GST_CLOCK_TIME_IS_VALID(duration) ? (int64_t)duration : NZ_TIME_NONE,
        .capture_ns = gst_nz_capture_time(frame),
    };
}

/* Each new compactor gives its hints afresh. */
static void advise_once(GstNzCompactBase *self, const char *advice)
{
    if (!advice || g_slist_find(self->hints, advice))
        return;
    self->hints = g_slist_prepend(self->hints, (gpointer)advice);
    GST_NZ_WARN(self, STREAM, FORMAT, "%s", advice);
}

void gst_nz_compact_base_advise(GstNzCompactBase *self)
{
    for (const char *hint; (hint = nz_compactor_take_hint(running_compactor(self)));)
        advise_once(self, hint);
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

static gboolean read_into(GstNzCompactBase *self, GstBuffer *frame, nz_list *list, GError **error)
{
    GstNzImporter *importer = self->importer;
    nz_compactor *compactor = running_compactor(self);
    GstNzImportOptions options = {strcmp(nz_compactor_plan(compactor)->backend, "cuda") == 0};

    GST_OBJECT_LOCK(self);
    options.registers_each_frame = self->registers_each_frame;
    GST_OBJECT_UNLOCK(self);
    if (!importer->open(importer, frame, options, error))
        return FALSE;
    nz_status status = nz_compact(compactor, &importer->image, list);
    if (status != NZ_OK)
        nzio_set_error(error, status, "%s", nz_last_error());
    importer->close(importer);

    GST_OBJECT_LOCK(self);
    self->route = importer->route;
    /* The CPU back end counted it as read where it lay. */
    if (status == NZ_OK && importer->copied && !options.on_gpu) {
        gst_nz_compact_base_count(self, "frames-direct", -1);
        gst_nz_compact_base_count(self, "frames-copied", 1);
    }
    GST_OBJECT_UNLOCK(self);
    advise_once(self, importer->detour);
    return status == NZ_OK;
}

static gboolean may_leave_gpu(GstNzCompactBase *self, const GError *error)
{
    return (error->code == NZ_ERROR_DEVICE || error->code == NZ_ERROR_MEMORY) &&
           strcmp(nz_compactor_plan(running_compactor(self))->backend, "cuda") == 0 &&
           gst_nz_live_settings_leave_gpu(self->options);
}

/* GST_BASE_TRANSFORM_FLOW_DROPPED means that the frame was lost with the GPU. */
static GstFlowReturn leave_gpu(GstNzCompactBase *self, GstBuffer *frame, const GError *fault)
{
    gboolean is_managed =
        strcmp(nz_compactor_plan(running_compactor(self))->memory, "managed") == 0;
    GError *error = NULL;

    gst_nz_frame_allocator_abandon(self->frames);
    gboolean is_lost = is_managed && gst_nz_frame_allocator_has_lost(self->frames, frame);
    GST_NZ_WARN(self, LIBRARY, FAILED, "going on with the CPU%s: %s",
                is_lost ? ", and losing one frame" : "", fault->message);
    if (!gst_nz_compact_base_refresh(self, TRUE, &error))
        return gst_nz_compact_base_fail(self, error);
    GST_OBJECT_LOCK(self);
    gst_nz_compact_base_count(self, "gpu-fallbacks", 1);
    g_free(self->fallback);
    self->fallback = g_strdup(fault->message);
    GST_OBJECT_UNLOCK(self);
    return is_lost ? GST_BASE_TRANSFORM_FLOW_DROPPED : GST_FLOW_OK;
}

static GstFlowReturn fill_list(GstNzCompactBase *self, GstBuffer *frame, nz_list **list)
{
    GError *error = NULL;

    if (!gst_nz_compact_base_refresh(self, FALSE, &error))
        return gst_nz_compact_base_fail(self, error);
    for (;;) {
        GstFlowReturn flow = gst_nz_record_allocator_next_list(self->parent.records, list);

        if (flow != GST_FLOW_OK || read_into(self, frame, *list, &error))
            return flow;
        if (!may_leave_gpu(self, error))
            return gst_nz_compact_base_fail(self, error);
        flow = leave_gpu(self, frame, error);
        g_clear_error(&error);
        if (flow != GST_FLOW_OK)
            return flow;
    }
}

static GstFlowReturn publish_list(GstNzCompactBase *self, nz_list *list, nz_record *decoded,
                                  GstBuffer **record)
{
    size_t size = 0;

    GST_OBJECT_LOCK(self);
    decoded->flags = self->checksum ? 0 : NZ_RECORD_NO_CHECKSUM;
    GST_OBJECT_UNLOCK(self);
    nz_status status = nz_list_seal(list, &decoded->stamp, decoded->flags, &size);
    if (status != NZ_OK) {
        gst_nz_compact_base_fail(self,
                                 g_error_new_literal(NZIO_ERROR, (gint)status, nz_last_error()));
        return GST_FLOW_ERROR;
    }
    GstFlowReturn flow = gst_nz_record_base_publish(&self->parent, size, record);
    if (flow != GST_FLOW_OK)
        return flow;
    decoded->size = size;
    decoded->points = points_in_record(list, *record);
    gst_nz_compact_base_advise(self);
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
    nz_record decoded = {NZ_RECORD_POINTS, .stamp = stamp_frame(self, frame)};
    if (!self->importer)
        return GST_FLOW_NOT_NEGOTIATED;
    if (self->refuses_next_frame) {
        self->refuses_next_frame = FALSE;
        return GST_FLOW_ERROR;
    }
    GstFlowReturn flow = fill_list(self, frame, &list);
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
