/* nzblobs: lists in, records of their blobs out. */
#include "plugins/base/element_class.h"
#include "plugins/base/record_base.h"

#define SLOTS 3
#define RESERVE_BYTES ((gsize)1024 * 1024)

G_DECLARE_FINAL_TYPE(GstNzBlobs, gst_nz_blobs, GST, NZ_BLOBS, GstNzRecordBase)

struct _GstNzBlobs {
    GstNzRecordBase parent;
    gsize slot_bytes; /* Under the object lock. Only the streaming thread changes it. */
};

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
static gboolean prepare_records(GstNzBlobs *self)
{
    GstNzRecordBase *base = &self->parent;
    gsize bytes = nz_processor_record_bytes(base->processing.processor);

    if (gst_nz_record_base_has_records(base) && bytes == self->slot_bytes)
        return TRUE;
    GST_OBJECT_LOCK(self);
    gst_nz_record_base_set_records(base,
                                   gst_nz_record_allocator_new_plain(bytes, SLOTS, RESERVE_BYTES,
                                                                     base->when_full, base->tally));
    self->slot_bytes = bytes;
    GST_OBJECT_UNLOCK(self);
    if (!base->records)
        GST_NZ_FAIL(self, RESOURCE, NO_SPACE_LEFT,
                    "out of memory for records of %zu bytes; lower max-blobs", bytes);
    return base->records != NULL;
}

static GstFlowReturn publish(GstNzBlobs *self, const nz_record *record, GstBuffer **output)
{
    void *slot = NULL;

    if (!prepare_records(self))
        return GST_FLOW_ERROR;
    GstFlowReturn flow = gst_nz_record_allocator_next_slot(self->parent.records, &slot);
    if (flow != GST_FLOW_OK)
        return flow;
    if (nz_record_write(record, slot, self->slot_bytes) != NZ_OK) {
        GST_NZ_FAIL(self, STREAM, ENCODE, "%s", nz_last_error());
        return GST_FLOW_ERROR;
    }
    return gst_nz_record_base_publish(&self->parent, nz_record_size(record), output);
}

static GstFlowReturn make_record(GstNzBlobs *self, const nz_record *list, GstBuffer **output)
{
    if (list->kind != NZ_RECORD_POINTS) {
        GST_NZ_FAIL(self, STREAM, FORMAT, "the records already hold blobs; leave out nzblobs");
        return GST_FLOW_ERROR;
    }
    const nz_record *blobs = gst_nz_processing_find_blobs(&self->parent.processing, list);
    return blobs ? publish(self, blobs, output) : GST_FLOW_ERROR;
}

static GstFlowReturn generate_output(GstBaseTransform *transform, GstBuffer **output)
{
    g_autoptr(GstBuffer) list = g_steal_pointer(&transform->queued_buf);
    nz_record record;
    GstMapInfo map;

    *output = NULL;
    if (!list)
        return GST_FLOW_OK;
    if (!gst_nz_map_record(GST_ELEMENT(transform), list, &map, &record))
        return GST_FLOW_ERROR;
    GstFlowReturn flow = make_record(GST_NZ_BLOBS(transform), &record, output);
    gst_buffer_unmap(list, &map);
    if (flow == GST_FLOW_OK) {
        gst_buffer_copy_into(*output, list, GST_BUFFER_COPY_TIMESTAMPS, 0, (gsize)-1);
        GST_BUFFER_FLAG_SET(*output, GST_BUFFER_FLAGS(list) & GST_BUFFER_FLAG_DISCONT);
    }
    return flow;
}

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    gst_nz_processing_set(&GST_NZ_RECORD_BASE(object)->processing, id, value);
}

static guint64 planned_bytes(GstNzBlobs *self)
{
    guint64 bytes = gst_nz_processing_counter(&self->parent.processing, "blobs-bytes");

    GST_OBJECT_LOCK(self);
    bytes += bytes ? SLOTS * self->slot_bytes + RESERVE_BYTES : 0;
    GST_OBJECT_UNLOCK(self);
    return bytes;
}

static void get_property(GObject *object, guint id, GValue *value, G_GNUC_UNUSED GParamSpec *spec)
{
    GstNzProcessing *processing = &GST_NZ_RECORD_BASE(object)->processing;

    if (id == PROP_TRUNCATED)
        g_value_set_uint64(value, gst_nz_processing_counter(processing, "blobs-truncated"));
    else if (id == PROP_ARENA_BYTES)
        g_value_set_uint64(value, planned_bytes(GST_NZ_BLOBS(object)));
    else
        gst_nz_processing_get(processing, id, value);
}

static void gst_nz_blobs_class_init(GstNzBlobsClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(klass);

    object_class->set_property = set_property;
    object_class->get_property = get_property;
    gst_nz_processing_install(object_class, NZ_RECORD_BLOBS);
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
    transform_class->transform_caps = transform_caps;
    transform_class->generate_output = generate_output;
}

static void gst_nz_blobs_init(GstNzBlobs *self)
{
    gst_nz_processing_init(&self->parent.processing, GST_ELEMENT(self), NZ_RECORD_BLOBS);
}
