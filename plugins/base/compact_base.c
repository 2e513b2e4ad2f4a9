#include "plugins/base/compact_base.h"

#include "io/file/error.h"
#include "plugins/base/element_class.h"
#include "plugins/memory/frame_pool.h"
#include "plugins/memory/list_meta.h"

#include <string.h>

G_DEFINE_ABSTRACT_TYPE(GstNzCompactBase, gst_nz_compact_base, GST_TYPE_NZ_RECORD_BASE)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS(gst_nz_compact_base_parent_class)

/* Posts the error, and frees it. */
static GstFlowReturn fail(GstNzCompactBase *self, GError *error)
{
    GQuark domain = GST_LIBRARY_ERROR;
    gint code = GST_LIBRARY_ERROR_FAILED;

    if (error->code == NZ_ERROR_ARGUMENT || error->code == NZ_ERROR_LIMIT) {
        code = GST_LIBRARY_ERROR_SETTINGS;
    } else if (error->code == NZ_ERROR_UNAVAILABLE) {
        code = GST_LIBRARY_ERROR_INIT;
    } else if (error->code == NZ_ERROR_FILE) {
        domain = GST_RESOURCE_ERROR;
        code = GST_RESOURCE_ERROR_READ;
    }
    gst_element_message_full(GST_ELEMENT(self), GST_MESSAGE_ERROR, domain, code,
                             g_strdup(error->message), NULL, __FILE__, G_STRFUNC, __LINE__);
    g_error_free(error);
    return GST_FLOW_ERROR;
}

/* Posts a warning, and frees the error. A slip while tuning must not stop a robot's camera. */
static void refuse_change(GstNzCompactBase *self, GError *refusal)
{
    GST_NZ_WARN(self, LIBRARY, SETTINGS, "keeping the last good settings: %s", refusal->message);
    g_error_free(refusal);
}

static nz_compactor *compactor_of(GstNzCompactBase *self)
{
    return gst_nz_frame_allocator_compactor(self->frames);
}

/* The memory itself goes when the last buffer in it does. */
static void retire_compactor(GstNzCompactBase *self)
{
    GST_OBJECT_LOCK(self);
    gst_nz_compact_base_keep_counts(self);
    GstNzFrameAllocator *frames = g_steal_pointer(&self->frames);
    gst_nz_record_base_set_records(&self->parent, NULL);
    GST_OBJECT_UNLOCK(self);

    if (frames)
        gst_object_unref(frames);
}

static void replace_text(char **text, const char *replacement)
{
    g_free(*text);
    *text = g_strdup(replacement);
}

static gboolean renew_compactor(GstNzCompactBase *self, GError **error)
{
    GstNzRecordBase *record_base = &self->parent;
    GError *refusal = NULL;

    retire_compactor(self);
    nz_compactor *compactor =
        gst_nz_live_settings_create(self->options, &self->layout.shape, &refusal, error);
    if (!compactor)
        return FALSE;
    if (refusal)
        refuse_change(self, refusal);

    GST_INFO_OBJECT(self, "running on %s", nz_compactor_backend(compactor));
    GST_OBJECT_LOCK(self);
    self->frames = gst_nz_frame_allocator_new(compactor);
    gst_nz_record_base_set_records(
        record_base,
        gst_nz_record_allocator_new(self->frames, record_base->when_full, record_base->tally));
    replace_text(&self->backend, nz_compactor_backend(compactor));
    replace_text(&self->fallback, nz_compactor_fallback(compactor));
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *caps, G_GNUC_UNUSED GstCaps *out)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);
    GstNzFrameInfo layout;
    GError *error = NULL;

    if (!gst_nz_frame_info_from_caps(&layout, caps))
        return FALSE;
    gboolean still_serves = self->frames && gst_nz_frame_info_same_shape(&layout, &self->layout);
    self->layout = layout;
    /* Refused caps would be offered again and again, each time with the same error. */
    self->refuses_next_frame = !still_serves && !renew_compactor(self, &error);
    if (error)
        fail(self, error);
    return TRUE;
}

static gboolean apply_options(GstNzCompactBase *self, GError **error)
{
    GError *refusal = NULL;
    gboolean serves = self->frames && gst_nz_live_settings_apply(self->options, compactor_of(self),
                                                                 &self->layout.shape, &refusal);

    if (refusal)
        refuse_change(self, refusal);
    if (serves)
        return TRUE;
    /* Upstream's pool lies in the old compactor's memory: have it ask for another. */
    gst_pad_push_event(GST_BASE_TRANSFORM_SINK_PAD(self), gst_event_new_reconfigure());
    return renew_compactor(self, error);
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
static void give_advice(GstNzCompactBase *self)
{
    for (const char *hint; (hint = nz_compactor_take_hint(compactor_of(self)));) {
        if (g_slist_find(self->hints, hint))
            continue;
        self->hints = g_slist_prepend(self->hints, (gpointer)hint);
        GST_NZ_WARN(self, STREAM, FORMAT, "%s", hint);
    }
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

static GstFlowReturn make_record(GstNzCompactBase *self, GstBuffer *frame, GstBuffer **record,
                                 nz_record *decoded)
{
    nz_stamp stamp = stamp_frame(self, frame);
    GstNzMapping pixels;
    GError *error = NULL;
    nz_list *list = NULL;
    size_t size = 0;

    if (!self->layout.shape.format)
        return GST_FLOW_NOT_NEGOTIATED;
    if (self->refuses_next_frame) {
        self->refuses_next_frame = FALSE;
        return GST_FLOW_ERROR;
    }
    if (!apply_options(self, &error))
        return fail(self, error);
    GstFlowReturn flow = gst_nz_record_allocator_next_list(self->parent.records, &list);
    if (flow != GST_FLOW_OK)
        return flow;

    GST_OBJECT_LOCK(self);
    uint32_t flags = self->checksum ? 0 : NZ_RECORD_NO_CHECKSUM;
    GST_OBJECT_UNLOCK(self);

    if (!gst_nz_frame_map(&self->layout, frame, GST_MAP_READ, &pixels, &error))
        return fail(self, error);
    nz_status status = nz_compact(compactor_of(self), &pixels.image, list);
    gst_nz_frame_unmap(&pixels);
    if (status == NZ_OK)
        status = nz_list_seal(list, &stamp, flags, &size);
    if (status != NZ_OK)
        return fail(self, g_error_new_literal(NZIO_ERROR, (gint)status, nz_last_error()));

    flow = gst_nz_record_base_publish(&self->parent, size, record);
    if (flow == GST_FLOW_OK) {
        GST_BUFFER_PTS(*record) = GST_BUFFER_PTS(frame);
        GST_BUFFER_DURATION(*record) = GST_BUFFER_DURATION(frame);
        GST_BUFFER_OFFSET(*record) = stamp.frame;
        GST_BUFFER_OFFSET_END(*record) = stamp.frame + 1;
        *decoded =
            (nz_record){NZ_RECORD_POINTS, flags, size, stamp, points_in_record(list, *record)};
        give_advice(self);
    }
    return flow;
}

/* The base class's own way would allocate for each meta it copies. */
static GstFlowReturn generate_output(GstBaseTransform *transform, GstBuffer **output)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);
    GstBuffer *frame = g_steal_pointer(&transform->queued_buf);
    GstBuffer *record = NULL;
    nz_record decoded;

    *output = NULL;
    if (!frame)
        return GST_FLOW_OK;
    GstFlowReturn flow = make_record(self, frame, &record, &decoded);
    if (flow == GST_FLOW_OK)
        *output = GST_NZ_COMPACT_BASE_GET_CLASS(self)->combine(self, frame, record, &decoded);
    else
        gst_buffer_unref(frame);
    return flow;
}

/* Keeps what downstream says it needs, and returns how many frames that is. */
static guint ask_downstream(GstNzCompactBase *self, GstQuery *query)
{
    guint most_held = 0;

    gst_pad_peer_query(GST_BASE_TRANSFORM_SRC_PAD(self), query);
    while (gst_query_get_n_allocation_pools(query)) {
        guint held = 0;

        gst_query_parse_nth_allocation_pool(query, 0, NULL, NULL, &held, NULL);
        most_held = MAX(most_held, held);
        gst_query_remove_nth_allocation_pool(query, 0);
    }
    while (gst_query_get_n_allocation_params(query))
        gst_query_remove_nth_allocation_param(query, 0);
    /* Pixels must be cropped before they are listed, not by a meta afterwards. */
    for (guint i = 0; gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, &i);)
        gst_query_remove_nth_allocation_meta(query, i);
    return most_held;
}

/* There is no maximum: decoders hang on one, or silently decline the pool. */
static gboolean propose_allocation(GstBaseTransform *transform, G_GNUC_UNUSED GstQuery *decided,
                                   GstQuery *query)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);
    gboolean passes_frames = GST_NZ_COMPACT_BASE_GET_CLASS(self)->passes_frames;
    GstNzFrameInfo layout;
    GstCaps *caps = NULL;
    guint held = 0;

    gst_query_parse_allocation(query, &caps, NULL);
    if (!self->frames || !caps || !gst_nz_frame_info_from_caps(&layout, caps))
        return FALSE;
    if (passes_frames)
        held = ask_downstream(self, query);
    else
        gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_nz_record_allocator_expect_held(self->parent.records, held);

    GstBufferPool *pool = gst_nz_frame_pool_new(self->frames, passes_frames);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, layout.info.size, held + 1, 0);
    gst_buffer_pool_set_config(pool, config);
    gst_query_add_allocation_pool(query, pool, layout.info.size, held + 1, 0);
    gst_query_add_allocation_param(query, GST_ALLOCATOR(self->frames), NULL);
    gst_object_unref(pool);
    return TRUE;
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);
    GstEventType type = GST_EVENT_TYPE(event);

    /* Demuxers also send segments over gaps in one scene, which keep the reference. */
    gboolean jumps =
        type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START ||
        type == GST_EVENT_SEGMENT_DONE ||
        (type == GST_EVENT_SEGMENT && g_atomic_int_compare_and_exchange(&self->seeking, 1, 0));
    if (jumps && self->frames)
        nz_compactor_restart(compactor_of(self));
    return PARENT_CLASS->sink_event(transform, event);
}

static gboolean src_event(GstBaseTransform *transform, GstEvent *event)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);
    gboolean is_seek = GST_EVENT_TYPE(event) == GST_EVENT_SEEK;

    if (is_seek)
        g_atomic_int_set(&self->seeking, TRUE);
    gboolean handled = PARENT_CLASS->src_event(transform, event);
    if (is_seek && !handled)
        g_atomic_int_set(&self->seeking, FALSE);
    return handled;
}

static gboolean start(GstBaseTransform *transform)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);
    GError *error = NULL;

    GST_OBJECT_LOCK(self);
    memset(self->past_counts->data, 0, self->past_counts->len * sizeof(guint64));
    GST_OBJECT_UNLOCK(self);
    self->layout.shape.format = NULL;
    self->next_frame = 0;
    if (gst_nz_live_settings_check(self->options, &error))
        return TRUE;
    fail(self, error);
    return FALSE;
}

static gboolean stop(GstBaseTransform *transform)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);

    /* An allocation query is let in even on a stopped pad, and it holds this lock. */
    GST_PAD_STREAM_LOCK(transform->sinkpad);
    retire_compactor(self);
    GST_PAD_STREAM_UNLOCK(transform->sinkpad);
    g_clear_pointer(&self->hints, g_slist_free);
    return TRUE;
}

/* GObject calls this once for each g_object_set(), so the values set there apply together. */
static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **specs)
{
    GstNzLiveSettings *options = GST_NZ_COMPACT_BASE(object)->options;

    for (guint i = 0; i < count; i++) {
        if (strcmp(specs[i]->name, "when-full") == 0)
            gst_nz_live_settings_outdate(options);
    }
    gst_nz_live_settings_commit(options);
    G_OBJECT_CLASS(PARENT_CLASS)->dispatch_properties_changed(object, count, specs);
}

static void finalize(GObject *object)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(object);

    gst_nz_live_settings_free(self->options);
    g_array_unref(self->past_counts);
    g_free(self->backend);
    g_free(self->fallback);
    G_OBJECT_CLASS(PARENT_CLASS)->finalize(object);
}

static void gst_nz_compact_base_class_init(GstNzCompactBaseClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(klass);

    gst_nz_compact_base_install_properties(object_class);
    object_class->dispatch_properties_changed = dispatch_properties_changed;
    object_class->finalize = finalize;
    klass->parent_class.spill_remedy = "shorten the queues, raise list-slots or record-reserve";
    gst_nz_add_pad_template(element_class, GST_PAD_SINK, gst_nz_frame_caps());
    transform_class->start = start;
    transform_class->stop = stop;
    transform_class->set_caps = set_caps;
    transform_class->propose_allocation = propose_allocation;
    transform_class->generate_output = generate_output;
    transform_class->sink_event = sink_event;
    transform_class->src_event = src_event;
}

static void gst_nz_compact_base_init(GstNzCompactBase *self)
{
    guint counters = 0;

    while (nz_counter_at(counters))
        counters++;
    self->past_counts = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint64)), counters);
    self->options = gst_nz_live_settings_new();
}
