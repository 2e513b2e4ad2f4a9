/* nzblobs: lists in, records of their blobs out. */
#include "plugins/base/blob_search.h"
#include "plugins/base/record_base.h"
#include "plugins/elements/elements.h"

#define SLOTS 3
#define RESERVE_BYTES ((gsize)1024 * 1024)

#define GST_TYPE_NZ_BLOBS (gst_nz_blobs_get_type())
#define GST_NZ_BLOBS(object) G_TYPE_CHECK_INSTANCE_CAST(object, GST_TYPE_NZ_BLOBS, GstNzBlobs)

typedef struct {
    GstNzRecordBase parent;
    GstNzBlobSearch search;

    /* Under the object lock. */
    guint64 truncated, arena_bytes;

    /* The streaming thread's. */
    gsize slot_bytes;
    GstNzWhenFull records_when_full;
} GstNzBlobs;

typedef struct {
    GstNzRecordBaseClass parent_class;
} GstNzBlobsClass;

GType gst_nz_blobs_get_type(void);
G_DEFINE_TYPE(GstNzBlobs, gst_nz_blobs, GST_TYPE_NZ_RECORD_BASE)

enum {
    PROP_TRUNCATED = 1,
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

/* Makes an allocator whose slots hold the most blobs that a frame of this size can give. */
static gboolean prepare_records(GstNzBlobs *self, nz_record largest)
{
    GstNzRecordBase *record_base = &self->parent;
    const GstNzBlobSearch *search = &self->search;

    largest.blobs.count = nz_blobs_capacity(search->blobs);
    gsize bytes = nz_record_size(&largest);
    GST_OBJECT_LOCK(self);
    if (!record_base->records || bytes != self->slot_bytes ||
        record_base->when_full != self->records_when_full) {
        gst_nz_record_base_set_records(
            record_base,
            gst_nz_record_allocator_new_plain(bytes, SLOTS, RESERVE_BYTES, record_base->when_full,
                                              record_base->tally));
        self->slot_bytes = bytes;
        self->records_when_full = record_base->when_full;
    }
    self->arena_bytes = nz_blobs_plan(search->blobs)->total_bytes + SLOTS * bytes + RESERVE_BYTES;
    GST_OBJECT_UNLOCK(self);
    if (!record_base->records)
        GST_NZ_FAIL(self, RESOURCE, NO_SPACE_LEFT, "out of memory for %u blobs; lower max-blobs",
                    largest.blobs.count);
    return record_base->records != NULL;
}

static GstFlowReturn publish(GstNzBlobs *self, const nz_record *record, GstBuffer **output)
{
    void *slot = NULL;

    if (!prepare_records(self, *record))
        return GST_FLOW_ERROR;
    GstFlowReturn flow = gst_nz_record_allocator_next_slot(self->parent.records, &slot);
    if (flow != GST_FLOW_OK)
        return flow;
    if (nz_record_write(record, slot, self->slot_bytes) != NZ_OK) {
        GST_NZ_FAIL(self, STREAM, ENCODE, "%s", nz_last_error());
        return GST_FLOW_ERROR;
    }
    GST_OBJECT_LOCK(self);
    self->truncated += (record->blobs.flags & NZ_POINTS_TRUNCATED) != 0;
    GST_OBJECT_UNLOCK(self);
    return gst_nz_record_base_publish(&self->parent, nz_record_size(record), output);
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
    if (!gst_nz_blob_search_find(&self->search, &list.points, &blobs.blobs))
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

static gboolean start(GstBaseTransform *transform)
{
    GstNzBlobs *self = GST_NZ_BLOBS(transform);

    GST_OBJECT_LOCK(self);
    self->truncated = 0;
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static gboolean stop(GstBaseTransform *transform)
{
    GstNzBlobs *self = GST_NZ_BLOBS(transform);

    GST_OBJECT_LOCK(self);
    gst_nz_record_base_set_records(&self->parent, NULL);
    GST_OBJECT_UNLOCK(self);
    gst_nz_blob_search_stop(&self->search);
    return TRUE;
}

static void set_property(GObject *object, G_GNUC_UNUSED guint id, const GValue *value,
                         GParamSpec *spec)
{
    GstNzBlobs *self = GST_NZ_BLOBS(object);

    GST_OBJECT_LOCK(self);
    gst_nz_blob_search_set(&self->search, spec, value);
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstNzBlobs *self = GST_NZ_BLOBS(object);

    GST_OBJECT_LOCK(self);
    if (id <= PROP_ARENA_BYTES)
        g_value_set_uint64(value, id == PROP_TRUNCATED ? self->truncated : self->arena_bytes);
    else
        gst_nz_blob_search_get(&self->search, spec, value);
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    gst_nz_blob_search_clear(&GST_NZ_BLOBS(object)->search);
    G_OBJECT_CLASS(gst_nz_blobs_parent_class)->finalize(object);
}

static void gst_nz_blobs_class_init(GstNzBlobsClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(klass);

    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    gst_nz_blob_search_install_properties(object_class);
    gst_nz_install_counter(object_class, PROP_TRUNCATED, "truncated",
                           "Frames with more than max-blobs, or whose list was truncated");
    gst_nz_install_counter(object_class, PROP_ARENA_BYTES, "arena-bytes",
                           "The memory planned, with that for records");
    gst_element_class_set_static_metadata(element_class, "Find blobs", "Filter/Analyzer",
                                          "Turns each list into its connected groups of points",
                                          GST_NZ_AUTHOR);
    gst_nz_add_pad_template(element_class, GST_PAD_SINK,
                            gst_caps_new_empty_simple(GST_NZ_LIST_MEDIA_TYPE));
    gst_nz_add_pad_template(element_class, GST_PAD_SRC,
                            gst_caps_new_empty_simple(GST_NZ_BLOBS_MEDIA_TYPE));
    klass->parent_class.spill_remedy = "shorten the queues";
    transform_class->start = start;
    transform_class->stop = stop;
    transform_class->transform_caps = transform_caps;
    transform_class->generate_output = generate_output;
}

static void gst_nz_blobs_init(GstNzBlobs *self)
{
    gst_nz_blob_search_init(&self->search, GST_ELEMENT(self));
}

gboolean gst_nz_blobs_register(GstPlugin *plugin)
{
    return gst_element_register(plugin, "nzblobs", GST_RANK_NONE, GST_TYPE_NZ_BLOBS);
}
