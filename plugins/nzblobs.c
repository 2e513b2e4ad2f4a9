/* nzblobs: lists in, records of their blobs out. */
#include "elements.h"
#include "finder.h"
#include "lister.h"

#define SLOTS 3
#define RESERVE_BYTES ((gsize)1024 * 1024)

#define GST_TYPE_NZ_BLOBS (gst_nz_blobs_get_type())
#define GST_NZ_BLOBS(object) G_TYPE_CHECK_INSTANCE_CAST(object, GST_TYPE_NZ_BLOBS, GstNzBlobs)

typedef struct {
    GstBaseTransform parent;
    GstNzFinder finder;

    /* Under the object lock. Only the streaming thread replaces the store. */
    GstNzWhenFull when_full;
    guint spill_wait_ms;
    gboolean flushing;
    GstNzStore *store;
    GstNzTally *tally;
    guint64 truncated, arena_bytes;

    /* The streaming thread's. */
    gsize slot_bytes;
    GstNzWhenFull store_when_full;
} GstNzBlobs;

typedef struct {
    GstBaseTransformClass parent_class;
} GstNzBlobsClass;

GType gst_nz_blobs_get_type(void);
G_DEFINE_TYPE(GstNzBlobs, gst_nz_blobs, GST_TYPE_BASE_TRANSFORM)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS(gst_nz_blobs_parent_class)

enum {
    PROP_WHEN_FULL = 1,
    PROP_SPILL_WAIT,
    PROP_DROPPED,
    PROP_SPILLED,
    PROP_TRUNCATED,
    PROP_ARENA_BYTES,
};

static GstCaps *transform_caps(G_GNUC_UNUSED GstBaseTransform *transform, GstPadDirection direction,
                               GstCaps *caps, GstCaps *filter)
{
    g_autoptr(GstCaps) renamed = gst_caps_copy(caps);

    for (guint i = 0; i < gst_caps_get_size(renamed); i++)
        gst_structure_set_name(gst_caps_get_structure(renamed, i), direction == GST_PAD_SINK
                                                                       ? GST_NZ_BLOBS_MEDIA_TYPE
                                                                       : GST_NZ_LIST_MEDIA_TYPE);
    return filter ? gst_caps_intersect_full(filter, renamed, GST_CAPS_INTERSECT_FIRST)
                  : gst_caps_ref(renamed);
}

/* Makes a store whose slots hold the most blobs that a frame of this size can give. */
static gboolean prepare_store(GstNzBlobs *self, nz_record largest)
{
    const GstNzFinder *finder = &self->finder;
    guint most_runs = MIN((finder->width + 1) / 2 * finder->height, finder->capacity);

    largest.points.count = MIN(finder->max_blobs, most_runs);
    gsize bytes = nz_record_size(&largest);
    GST_OBJECT_LOCK(self);
    if (!self->store || bytes != self->slot_bytes || self->when_full != self->store_when_full) {
        g_clear_pointer(&self->store, gst_nz_store_close);
        self->store =
            gst_nz_store_new_plain(bytes, SLOTS, RESERVE_BYTES, self->when_full, self->tally);
        if (self->store)
            gst_nz_store_set_flushing(self->store, self->flushing);
        self->slot_bytes = bytes;
        self->store_when_full = self->when_full;
    }
    self->arena_bytes = nz_blobs_plan(finder->blobs)->total_bytes + SLOTS * bytes + RESERVE_BYTES;
    GST_OBJECT_UNLOCK(self);
    if (!self->store)
        GST_NZ_FAIL(self, RESOURCE, NO_SPACE_LEFT, "out of memory for %u blobs; lower max-blobs",
                    largest.points.count);
    return self->store != NULL;
}

static GstFlowReturn publish(GstNzBlobs *self, const nz_record *record, GstBuffer **output)
{
    void *slot = NULL;

    if (!prepare_store(self, *record))
        return GST_FLOW_ERROR;
    GstFlowReturn flow = gst_nz_store_next_slot(self->store, &slot);
    if (flow != GST_FLOW_OK)
        return flow;
    if (nz_record_write(record, slot, self->slot_bytes) != NZ_OK) {
        GST_NZ_FAIL(self, STREAM, ENCODE, "%s", nz_last_error());
        return GST_FLOW_ERROR;
    }
    GST_OBJECT_LOCK(self);
    guint spill_wait_ms = self->spill_wait_ms;
    self->truncated += (record->points.flags & NZ_POINTS_TRUNCATED) != 0;
    GST_OBJECT_UNLOCK(self);

    gboolean had_spilled = self->tally->spilled > 0;
    flow = gst_nz_store_publish(self->store, nz_record_size(record), spill_wait_ms, output);
    if (!had_spilled && self->tally->spilled > 0)
        GST_NZ_WARN(self, RESOURCE, NO_SPACE_LEFT,
                    "downstream holds all the memory for blobs, so more is taken from the heap; "
                    "shorten the queues, or set when-full");
    return flow;
}

static GstFlowReturn make_record(GstNzBlobs *self, const GstMapInfo *input, GstBuffer **output)
{
    nz_record list;

    if (nz_record_read(input->data, input->size, &list) != NZ_OK) {
        GST_NZ_FAIL(self, STREAM, DECODE, "%s; a file or socket needs nzparse before nzblobs",
                    nz_last_error());
        return GST_FLOW_ERROR;
    }
    if (list.kind != NZ_RECORD_POINTS) {
        GST_NZ_FAIL(self, STREAM, FORMAT, "the records already hold blobs; leave out nzblobs");
        return GST_FLOW_ERROR;
    }
    nz_record blobs = {NZ_RECORD_BLOBS, list.flags, .stamp = list.stamp};
    if (!gst_nz_finder_find(&self->finder, &list.points, &blobs.points))
        return GST_FLOW_ERROR;
    return publish(self, &blobs, output);
}

static GstFlowReturn generate_output(GstBaseTransform *transform, GstBuffer **output)
{
    g_autoptr(GstBuffer) list = g_steal_pointer(&transform->queued_buf);
    GstMapInfo map;

    *output = NULL;
    if (!list)
        return GST_FLOW_OK;
    if (!gst_buffer_map(list, &map, GST_MAP_READ)) {
        GST_NZ_FAIL(transform, RESOURCE, READ, "a list's memory cannot be mapped");
        return GST_FLOW_ERROR;
    }
    GstFlowReturn flow = make_record(GST_NZ_BLOBS(transform), &map, output);
    gst_buffer_unmap(list, &map);
    if (flow == GST_FLOW_OK) {
        gst_buffer_copy_into(*output, list, GST_BUFFER_COPY_TIMESTAMPS, 0, (gsize)-1);
        GST_BUFFER_FLAG_SET(*output, GST_BUFFER_FLAGS(list) & GST_BUFFER_FLAG_DISCONT);
    }
    return flow;
}

static void set_flushing(GstNzBlobs *self, gboolean flushing)
{
    GST_OBJECT_LOCK(self);
    self->flushing = flushing;
    if (self->store)
        gst_nz_store_set_flushing(self->store, flushing);
    GST_OBJECT_UNLOCK(self);
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstEventType type = GST_EVENT_TYPE(event);

    if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
        set_flushing(GST_NZ_BLOBS(transform), type == GST_EVENT_FLUSH_START);
    return PARENT_CLASS->sink_event(transform, event);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    /* This ends a wait for room, without which the pads could not be deactivated. */
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        set_flushing(GST_NZ_BLOBS(element), TRUE);
    return GST_ELEMENT_CLASS(PARENT_CLASS)->change_state(element, transition);
}

static gboolean start(GstBaseTransform *transform)
{
    GstNzBlobs *self = GST_NZ_BLOBS(transform);

    GST_OBJECT_LOCK(self);
    gst_nz_tally_unref(self->tally);
    self->tally = gst_nz_tally_new();
    self->truncated = 0;
    self->flushing = FALSE;
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static gboolean stop(GstBaseTransform *transform)
{
    GstNzBlobs *self = GST_NZ_BLOBS(transform);

    GST_OBJECT_LOCK(self);
    g_clear_pointer(&self->store, gst_nz_store_close);
    GST_OBJECT_UNLOCK(self);
    gst_nz_finder_stop(&self->finder);
    return TRUE;
}

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    GstNzBlobs *self = GST_NZ_BLOBS(object);

    GST_OBJECT_LOCK(self);
    if (id == PROP_WHEN_FULL)
        self->when_full = g_value_get_enum(value);
    else if (id == PROP_SPILL_WAIT)
        self->spill_wait_ms = g_value_get_uint(value);
    else
        gst_nz_finder_set(&self->finder, id, value);
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, G_GNUC_UNUSED GParamSpec *spec)
{
    GstNzBlobs *self = GST_NZ_BLOBS(object);

    GST_OBJECT_LOCK(self);
    const guint64 counters[] = {self->tally->dropped, self->tally->spilled, self->truncated,
                                self->arena_bytes};
    if (id == PROP_WHEN_FULL)
        g_value_set_enum(value, (gint)self->when_full);
    else if (id == PROP_SPILL_WAIT)
        g_value_set_uint(value, self->spill_wait_ms);
    else if (id <= PROP_ARENA_BYTES)
        g_value_set_uint64(value, counters[id - PROP_DROPPED]);
    else
        gst_nz_finder_get(&self->finder, id, value);
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    gst_nz_tally_unref(GST_NZ_BLOBS(object)->tally);
    G_OBJECT_CLASS(PARENT_CLASS)->finalize(object);
}

/* These two mean what they do in nzcompact, so they take their description from there. */
static void install_store_properties(GObjectClass *object_class)
{
    GObjectClass *lister_class = g_type_class_ref(GST_TYPE_NZ_LISTER);
    GParamSpec *full = g_object_class_find_property(lister_class, "when-full");
    GParamSpec *wait = g_object_class_find_property(lister_class, "spill-wait");

    g_object_class_install_property(
        object_class, PROP_WHEN_FULL,
        g_param_spec_enum(full->name, full->name, g_param_spec_get_blurb(full), full->value_type,
                          G_PARAM_SPEC_ENUM(full)->default_value, full->flags));
    g_object_class_install_property(
        object_class, PROP_SPILL_WAIT,
        g_param_spec_uint(wait->name, wait->name, g_param_spec_get_blurb(wait), 0,
                          G_PARAM_SPEC_UINT(wait)->maximum, G_PARAM_SPEC_UINT(wait)->default_value,
                          wait->flags));
    g_type_class_unref(lister_class);
}

static void install_counter(GObjectClass *object_class, guint id, const char *name,
                            const char *help)
{
    g_object_class_install_property(object_class, id,
                                    g_param_spec_uint64(name, name, help, 0, G_MAXUINT64, 0,
                                                        G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void gst_nz_blobs_class_init(GstNzBlobsClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(klass);

    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    gst_nz_finder_install_properties(object_class);
    install_store_properties(object_class);
    install_counter(object_class, PROP_DROPPED, "dropped", "Lists dropped by when-full=drop");
    install_counter(object_class, PROP_SPILLED, "spilled", "Records taken from the heap");
    install_counter(object_class, PROP_TRUNCATED, "truncated",
                    "Frames with more than max-blobs, or whose list was truncated");
    install_counter(object_class, PROP_ARENA_BYTES, "arena-bytes",
                    "The memory planned, with that for records");
    gst_element_class_set_static_metadata(element_class, "Find blobs", "Filter/Analyzer",
                                          "Turns each list into its connected groups of points",
                                          GST_NZ_AUTHOR);
    gst_nz_add_pad_template(element_class, GST_PAD_SINK,
                            gst_caps_new_empty_simple(GST_NZ_LIST_MEDIA_TYPE));
    gst_nz_add_pad_template(element_class, GST_PAD_SRC,
                            gst_caps_new_empty_simple(GST_NZ_BLOBS_MEDIA_TYPE));
    element_class->change_state = change_state;
    transform_class->start = start;
    transform_class->stop = stop;
    transform_class->transform_caps = transform_caps;
    transform_class->generate_output = generate_output;
    transform_class->sink_event = sink_event;
}

static void gst_nz_blobs_init(GstNzBlobs *self)
{
    self->finder.element = GST_ELEMENT(self);
    self->tally = gst_nz_tally_new();
    /* So that the base class negotiates no pool. */
    gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(self), TRUE);
}

gboolean gst_nz_blobs_register(GstPlugin *plugin)
{
    return gst_element_register(plugin, "nzblobs", GST_RANK_NONE, GST_TYPE_NZ_BLOBS);
}
