#include "plugins/base/record_base.h"

#include "plugins/base/element_class.h"

#define DEFAULT_SPILL_WAIT_MS 100
#define RETRY_MS 20

G_DEFINE_ABSTRACT_TYPE(GstNzRecordBase, gst_nz_record_base, GST_TYPE_BASE_TRANSFORM)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS(gst_nz_record_base_parent_class)

enum {
    PROP_DROPPED = 1,
    PROP_SPILLED,
};

static GstNzProcessing *processing_of(gpointer element)
{
    return &GST_NZ_RECORD_BASE(element)->processing;
}

void gst_nz_record_base_set_records(GstNzRecordBase *record_base, GstNzRecordAllocator *records)
{
    g_clear_pointer(&record_base->records, gst_nz_record_allocator_close);
    record_base->records = records;
    record_base->records_when_full = record_base->when_full;
    if (records)
        gst_nz_record_allocator_set_flushing(records, record_base->flushing);
}

gboolean gst_nz_record_base_has_records(GstNzRecordBase *record_base)
{
    GST_OBJECT_LOCK(record_base);
    gboolean has = record_base->records && record_base->records_when_full == record_base->when_full;
    GST_OBJECT_UNLOCK(record_base);
    return has;
}

static gboolean source_is_live(GstNzRecordBase *self)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean live = FALSE;

    if (gst_pad_peer_query(GST_BASE_TRANSFORM_SINK_PAD(self), query))
        gst_query_parse_latency(query, &live, NULL, NULL);
    return live;
}

/* A file can wait for downstream, but a camera goes on. */
static GstFlowReturn wait_or_drop(GstNzRecordBase *self, gsize size, GstBuffer **record)
{
    GstFlowReturn flow = GST_NZ_FLOW_FULL;

    self->spills_at_once = self->spills_at_once || source_is_live(self);
    if (!self->has_met_limit)
        GST_NZ_WARN(
            self, RESOURCE, NO_SPACE_LEFT,
            "downstream holds the most records that may spill, %d MiB, so %s until it lets some go",
            GST_NZ_SPILL_LIMIT_MIB,
            self->spills_at_once ? "frames are dropped" : "the stream waits");
    self->has_met_limit = TRUE;
    if (self->spills_at_once) {
        self->tally->dropped++;
        return GST_BASE_TRANSFORM_FLOW_DROPPED;
    }
    while (flow == GST_NZ_FLOW_FULL)
        flow = gst_nz_record_allocator_publish(self->records, size, RETRY_MS, record);
    return flow;
}

GstFlowReturn gst_nz_record_base_publish(GstNzRecordBase *record_base, gsize size,
                                         GstBuffer **record)
{
    GST_OBJECT_LOCK(record_base);
    guint wait_ms = record_base->spills_at_once ? 0 : record_base->spill_wait_ms;
    GST_OBJECT_UNLOCK(record_base);

    guint64 earlier_spills = record_base->tally->spilled;
    GstFlowReturn flow =
        gst_nz_record_allocator_publish(record_base->records, size, wait_ms, record);
    if (flow == GST_NZ_FLOW_FULL)
        return wait_or_drop(record_base, size, record);
    gboolean spilled = record_base->tally->spilled > earlier_spills;

    /* A file can wait for every record, but a camera would lose frames meanwhile. */
    record_base->spills_at_once =
        spilled && (record_base->spills_at_once || source_is_live(record_base));
    if (spilled && earlier_spills == 0)
        GST_NZ_WARN(record_base, RESOURCE, NO_SPACE_LEFT,
                    "downstream holds all the memory for records, so more is taken from the heap; "
                    "%s, or set when-full",
                    GST_NZ_RECORD_BASE_CLASS(G_OBJECT_GET_CLASS(record_base))->spill_remedy);
    return flow;
}

static void set_flushing(GstNzRecordBase *self, gboolean flushing)
{
    GST_OBJECT_LOCK(self);
    self->flushing = flushing;
    if (self->records)
        gst_nz_record_allocator_set_flushing(self->records, flushing);
    GST_OBJECT_UNLOCK(self);
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstNzRecordBase *self = GST_NZ_RECORD_BASE(transform);
    nz_processor *processor = self->processing.processor;
    GstEventType type = GST_EVENT_TYPE(event);
    /* Demuxers also send segments over gaps in one scene, which restart nothing. */
    gboolean jumps =
        type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START ||
        type == GST_EVENT_SEGMENT_DONE ||
        (type == GST_EVENT_SEGMENT && g_atomic_int_compare_and_exchange(&self->is_seeking, 1, 0));

    if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
        set_flushing(self, type == GST_EVENT_FLUSH_START);
    if (jumps && processor)
        nz_processor_restart(processor);
    if (type == GST_EVENT_EOS && processor) {
        nz_processor_end_input(processor);
        gst_nz_processing_advise(&self->processing);
    }
    return PARENT_CLASS->sink_event(transform, event);
}

static gboolean src_event(GstBaseTransform *transform, GstEvent *event)
{
    GstNzRecordBase *self = GST_NZ_RECORD_BASE(transform);
    gboolean is_seek = GST_EVENT_TYPE(event) == GST_EVENT_SEEK;

    if (is_seek)
        g_atomic_int_set(&self->is_seeking, TRUE);
    gboolean handled = PARENT_CLASS->src_event(transform, event);
    if (is_seek && !handled)
        g_atomic_int_set(&self->is_seeking, FALSE);
    return handled;
}

static gboolean start(GstBaseTransform *transform)
{
    return gst_nz_processing_start(processing_of(transform));
}

static gboolean stop(GstBaseTransform *transform)
{
    GST_OBJECT_LOCK(transform);
    gst_nz_record_base_set_records(GST_NZ_RECORD_BASE(transform), NULL);
    GST_OBJECT_UNLOCK(transform);
    gst_nz_processing_stop(processing_of(transform));
    return TRUE;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstNzRecordBase *self = GST_NZ_RECORD_BASE(element);

    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
        GST_OBJECT_LOCK(self);
        gst_nz_tally_unref(self->tally);
        self->tally = gst_nz_tally_new();
        self->flushing = self->spills_at_once = self->has_met_limit = FALSE;
        GST_OBJECT_UNLOCK(self);
    }
    /* Deactivating the pads waits for the streaming thread, so stop() would come too late. */
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        set_flushing(self, TRUE);
    return GST_ELEMENT_CLASS(PARENT_CLASS)->change_state(element, transition);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstNzRecordBase *self = GST_NZ_RECORD_BASE(object);

    if (id >= GST_NZ_FIRST_FIELD) {
        gst_nz_get_field(object, id, value, spec);
        return;
    }
    GST_OBJECT_LOCK(self);
    g_value_set_uint64(value, id == PROP_DROPPED ? self->tally->dropped : self->tally->spilled);
    GST_OBJECT_UNLOCK(self);
}

static void install_properties(GObjectClass *object_class)
{
    static const GEnumValue policies[] = {
        {GST_NZ_WHEN_FULL_SPILL,
         "Wait for spill-wait, then take a record from the heap, up to " G_STRINGIFY(
             GST_NZ_SPILL_LIMIT_MIB) " MiB",
         "spill"},
        {GST_NZ_WHEN_FULL_BLOCK, "Wait until downstream lets a record go", "block"},
        {GST_NZ_WHEN_FULL_DROP, "Drop the frame", "drop"},
        {0},
    };
    const GstNzField fields[] = {
        {"when-full", g_enum_register_static("GstNzWhenFull", policies),
         offsetof(GstNzRecordBase, when_full),
         "What to do when downstream holds all the memory for records", GST_NZ_WHEN_FULL_SPILL},
        {"spill-wait", G_TYPE_UINT, offsetof(GstNzRecordBase, spill_wait_ms),
         "Milliseconds to wait for room before a record spills. A live source waits only once, "
         "until there is room again",
         DEFAULT_SPILL_WAIT_MS, 0, G_MAXUINT},
        {NULL},
    };

    gst_nz_install_fields(object_class, fields, GST_PARAM_MUTABLE_PLAYING);
    gst_nz_install_counter(object_class, PROP_DROPPED, "dropped",
                           "Frames dropped because downstream was full");
    gst_nz_install_counter(object_class, PROP_SPILLED, "spilled", "Records taken from the heap");
}

/* GObject calls this once for each g_object_set(), so the values set there apply together. */
static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **specs)
{
    gst_nz_processing_commit(processing_of(object));
    G_OBJECT_CLASS(PARENT_CLASS)->dispatch_properties_changed(object, count, specs);
}

static void finalize(GObject *object)
{
    gst_nz_processing_clear(processing_of(object));
    gst_nz_tally_unref(GST_NZ_RECORD_BASE(object)->tally);
    G_OBJECT_CLASS(PARENT_CLASS)->finalize(object);
}

static void gst_nz_record_base_class_init(GstNzRecordBaseClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);

    object_class->set_property = gst_nz_set_field;
    object_class->get_property = get_property;
    object_class->dispatch_properties_changed = dispatch_properties_changed;
    object_class->finalize = finalize;
    install_properties(object_class);
    GST_ELEMENT_CLASS(klass)->change_state = change_state;
    GST_BASE_TRANSFORM_CLASS(klass)->start = start;
    GST_BASE_TRANSFORM_CLASS(klass)->stop = stop;
    GST_BASE_TRANSFORM_CLASS(klass)->sink_event = sink_event;
    GST_BASE_TRANSFORM_CLASS(klass)->src_event = src_event;
}

static void gst_nz_record_base_init(GstNzRecordBase *self)
{
    self->tally = gst_nz_tally_new();
    /* To the base class this means only that it need not negotiate a pool for our output. */
    gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(self), TRUE);
}
