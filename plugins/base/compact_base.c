#include "plugins/base/compact_base.h"

#include "io/file/error.h"
#include "plugins/base/element_class.h"
#include "plugins/memory/frame_pool.h"

#include <string.h>

G_DEFINE_ABSTRACT_TYPE(GstNzCompactBase, gst_nz_compact_base, GST_TYPE_NZ_RECORD_BASE)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS(gst_nz_compact_base_parent_class)

GstFlowReturn gst_nz_compact_base_fail(GstNzCompactBase *self, GError *error)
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
        gst_nz_live_settings_create(self->options, &self->importer->layout.shape, &refusal, error);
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
    /* A fault in mid-stream stays the reason for the rest of it. */
    if (nz_compactor_fallback(compactor) || !g_str_has_prefix(self->backend, "cpu"))
        replace_text(&self->fallback, nz_compactor_fallback(compactor));
    GST_OBJECT_UNLOCK(self);
    if (nz_compactor_counter(compactor, "gpu-fallbacks"))
        GST_NZ_WARN(self, LIBRARY, INIT, "going on with the CPU: %s",
                    nz_compactor_fallback(compactor));
    return TRUE;
}

static void drop_importer(GstNzCompactBase *self)
{
    if (self->importer)
        self->importer->free(self->importer);
    self->importer = NULL;
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *caps, G_GNUC_UNUSED GstCaps *out)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);
    GstNzFrameInfo layout;
    GError *error = NULL;

    if (!gst_nz_frame_info_from_caps(&layout, caps))
        return FALSE;
    gboolean still_serves =
        self->frames && gst_nz_frame_info_same_shape(&layout, &self->importer->layout);
    drop_importer(self);
    self->importer =
        layout.nvmm ? gst_nz_nvmm_importer_new(&layout) : gst_nz_system_importer_new(&layout);
    /* Refused caps would be offered again and again, each time with the same error. */
    self->refuses_next_frame = !still_serves && !renew_compactor(self, &error);
    if (error)
        gst_nz_compact_base_fail(self, error);
    return TRUE;
}

gboolean gst_nz_compact_base_refresh(GstNzCompactBase *self, gboolean anew, GError **error)
{
    GError *refusal = NULL;
    gboolean serves = !anew && self->frames &&
                      gst_nz_live_settings_apply(self->options, compactor_of(self),
                                                 &self->importer->layout.shape, &refusal);

    if (refusal)
        refuse_change(self, refusal);
    if (serves)
        return TRUE;
    /* Upstream's pool lies in the old compactor's memory: have it ask for another. */
    gst_pad_push_event(GST_BASE_TRANSFORM_SINK_PAD(self), gst_event_new_reconfigure());
    return renew_compactor(self, error);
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

/* There is no maximum: decoders hang on one, or silently decline the pool. */
static gboolean propose_allocation(GstBaseTransform *transform, G_GNUC_UNUSED GstQuery *decided,
                                   GstQuery *query)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);
    gboolean passes_frames = GST_NZ_COMPACT_BASE_GET_CLASS(self)->combine != NULL;
    GstNzFrameInfo layout;
    GstCaps *caps = NULL;
    guint held = 0;

    gst_query_parse_allocation(query, &caps, NULL);
    if (!self->frames || !caps || !gst_nz_frame_info_from_caps(&layout, caps))
        return FALSE;
    if (passes_frames)
        held = ask_downstream(self, query, layout.nvmm);
    else if (!layout.nvmm)
        gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_nz_record_allocator_expect_held(self->parent.records, held);
    if (layout.nvmm)
        return TRUE; /* Its producers keep pools of their own, and downstream's needs stand. */

    GstBufferPool *pool = gst_nz_frame_pool_new(self->frames, passes_frames);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, layout.info.size, held + 1, 0);
    gst_buffer_pool_set_config(pool, config);
    gst_query_add_allocation_pool(query, pool, layout.info.size, held + 1, 0);
    gst_query_add_allocation_param(query, GST_ALLOCATOR(self->frames), NULL);
    gst_object_unref(pool);
    return TRUE;
}

static void release_upstream(GstNzCompactBase *self)
{
    if (self->importer && self->importer->release)
        self->importer->release(self->importer);
}

/* A decoder asks one of these just before it frees its buffers. */
static gboolean answer_query(GstBaseTransform *transform, GstPadDirection direction,
                             GstQuery *query)
{
    if (direction == GST_PAD_SINK &&
        (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN || GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION))
        release_upstream(GST_NZ_COMPACT_BASE(transform));
    return PARENT_CLASS->query(transform, direction, query);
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
    if (type == GST_EVENT_EOS && self->frames) {
        release_upstream(self);
        nz_compactor_end_input(compactor_of(self));
        gst_nz_compact_base_advise(self);
    }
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
    replace_text(&self->fallback, NULL);
    GST_OBJECT_UNLOCK(self);
    self->next_frame = 0;
    if (gst_nz_live_settings_check(self->options, &error))
        return TRUE;
    gst_nz_compact_base_fail(self, error);
    return FALSE;
}

static gboolean stop(GstBaseTransform *transform)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(transform);

    /* An allocation query is let in even on a stopped pad, and it holds this lock. */
    GST_PAD_STREAM_LOCK(transform->sinkpad);
    retire_compactor(self);
    drop_importer(self);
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
    transform_class->generate_output = gst_nz_compact_base_generate;
    transform_class->query = answer_query;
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
