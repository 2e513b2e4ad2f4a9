#include "plugins/ros/cloud.h"

#include <math.h>
#include <string.h>

#define MOST_FORESEEN_BLOBS 65536
#define MOST_FORESEEN_BYTES ((guint64)64 << 20)
/* Some readers take a point to be its fields and no more. */
#define SHAPE_BYTES offsetof(nz_blob_shape, reserved)

/* PCL's and RViz's usual point. */
typedef struct {
    nz_xyz xyz;
    float intensity;
} CloudPoint;

typedef struct {
    CloudPoint point; /* Its intensity is the mean of the values. */
    nz_blob blob;
} CloudBlob;

static const nz_field point_fields[] = {
    {"x", "float32", offsetof(CloudPoint, xyz.x)},
    {"y", "float32", offsetof(CloudPoint, xyz.y)},
    {"z", "float32", offsetof(CloudPoint, xyz.z)},
    {"intensity", "float32", offsetof(CloudPoint, intensity)},
    {NULL},
};

static gint by_offset(gconstpointer first, gconstpointer second)
{
    return (gint)((const nz_field *)first)->offset - (gint)((const nz_field *)second)->offset;
}

static void append_fields(GArray *fields, const nz_field *own, size_t start)
{
    for (; own->name; own++) {
        const char *name = strcmp(own->name, "x") == 0   ? "pixel_x"
                           : strcmp(own->name, "y") == 0 ? "pixel_y"
                                                         : own->name;
        nz_field field = {name, own->type, start + own->offset};
        g_array_append_val(fields, field);
    }
}

/* The library's own fields follow a point's. Some readers need them in the order of memory. */
static gpointer list_blob_fields(gpointer has_shapes)
{
    const nz_kind *kind = nz_kind_of(NZ_RECORD_BLOBS);
    GArray *fields = g_array_new(TRUE, FALSE, sizeof(nz_field));

    g_array_append_vals(fields, point_fields, G_N_ELEMENTS(point_fields) - 1);
    append_fields(fields, kind->fields, offsetof(CloudBlob, blob));
    if (has_shapes)
        append_fields(fields, kind->shape_fields, sizeof(CloudBlob));
    g_array_sort(fields, by_offset);
    return g_array_free(fields, FALSE);
}

static const nz_field *blob_fields(const nz_blob_list *list)
{
    static GOnce plain = G_ONCE_INIT, shaped = G_ONCE_INIT;
    GOnce *once = list->shapes ? &shaped : &plain;

    return g_once(once, list_blob_fields, (gpointer)list->shapes);
}

/* Takes room for a full frame at once. Linux commits only the pages that are written. */
static char *make_room(GstNzCloud *cloud, const nz_record *record)
{
    guint64 needed = (guint64)cloud->count * cloud->item_bytes;
    guint64 most = (guint64)record->points.width * record->points.height;

    if (needed > G_MAXUINT32)
        return g_strdup_printf("%u items are more than a PointCloud2 holds; lower capacity",
                               cloud->count);
    if (cloud->data && needed <= cloud->room)
        return NULL;
    if (record->kind == NZ_RECORD_BLOBS)
        most = MIN(most, MOST_FORESEEN_BLOBS);
    guint64 foreseen = CLAMP(most * cloud->item_bytes, cloud->item_bytes, MOST_FORESEEN_BYTES);
    g_free(cloud->data);
    cloud->room = needed <= foreseen ? foreseen : 2 * needed;
    cloud->data = g_try_malloc(cloud->room);
    return cloud->data ? NULL : g_strdup_printf("out of memory for %u items", cloud->count);
}

static float value_at(const nz_points *list, guint32 index)
{
    switch (list->sample_type) {
    case NZ_SAMPLE_UINT8:
        return ((const guint8 *)list->values)[index];
    case NZ_SAMPLE_UINT16:
        return ((const guint16 *)list->values)[index];
    case NZ_SAMPLE_INT32:
        return (float)((const gint32 *)list->values)[index];
    default:
        return ((const float *)list->values)[index];
    }
}

char *gst_nz_cloud_fill(GstNzCloud *cloud, const nz_geometry *geometry, const nz_record *record)
{
    const nz_points *list = &record->points;
    const gboolean has_blobs = record->kind == NZ_RECORD_BLOBS;

    cloud->fields = has_blobs ? blob_fields(&record->blobs) : point_fields;
    cloud->item_bytes = has_blobs ? sizeof(CloudBlob) : sizeof(CloudPoint);
    if (has_blobs && record->blobs.shapes)
        cloud->item_bytes += SHAPE_BYTES;
    cloud->count = list->count;
    char *fault = make_room(cloud, record);
    if (fault)
        return fault;
    if (nz_geometry_convert(geometry, record->kind, list, 0, list->count, cloud->data,
                            cloud->item_bytes) != NZ_OK)
        return g_strdup(nz_last_error());

    cloud->is_dense = TRUE;
    for (guint32 i = 0; i < list->count; i++) {
        CloudPoint *point = (CloudPoint *)(cloud->data + (gsize)i * cloud->item_bytes);
        cloud->is_dense &= !isnan(point->xyz.x);
        if (has_blobs) {
            const nz_blob *blob = &record->blobs.items[i];
            ((CloudBlob *)point)->blob = *blob;
            if (record->blobs.shapes)
                memcpy((CloudBlob *)point + 1, &record->blobs.shapes[i], SHAPE_BYTES);
            point->intensity = (float)(blob->sum / blob->area);
        } else {
            point->intensity = value_at(list, i);
        }
    }
    return NULL;
}

void gst_nz_cloud_clear(GstNzCloud *cloud)
{
    g_free(cloud->data);
    *cloud = (GstNzCloud){0};
}
