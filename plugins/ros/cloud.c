#include "plugins/ros/cloud.h"

#include <string.h>

#define MOST_FORESEEN_BLOBS 65536
#define MOST_FORESEEN_BYTES ((guint64)64 << 20)

/* PCL's and RViz's usual point. */
typedef struct {
    nz_xyz xyz;
    float intensity;
} CloudPoint;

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

/* Some readers take a point to be its fields and no more, so a shape's spare bytes stay out. */
static gsize field_bytes(const nz_item_array *array)
{
    return array->fields == nz_kind_of(NZ_RECORD_BLOBS)->shape_fields
               ? offsetof(nz_blob_shape, reserved)
               : array->entry_bytes;
}

/* The library's own fields follow a point's. Some readers need them in the order of memory. */
static gpointer list_blob_fields(gpointer record)
{
    nz_item_array arrays[NZ_MAX_ITEM_ARRAYS];
    gsize array_count = nz_record_arrays(record, arrays), start = sizeof(CloudPoint);
    GArray *fields = g_array_new(TRUE, FALSE, sizeof(nz_field));

    g_array_append_vals(fields, point_fields, G_N_ELEMENTS(point_fields) - 1);
    for (gsize i = 0; i < array_count; start += field_bytes(&arrays[i++])) {
        for (const nz_field *own = arrays[i].fields; own->name; own++) {
            const char *name = strcmp(own->name, "x") == 0   ? "pixel_x"
                               : strcmp(own->name, "y") == 0 ? "pixel_y"
                                                             : own->name;
            nz_field field = {name, own->type, start + own->offset};
            g_array_append_val(fields, field);
        }
    }
    g_array_sort(fields, by_offset);
    return g_array_free(fields, FALSE);
}

static const nz_field *blob_fields(const nz_record *record)
{
    static GOnce lists[2][2][2];
    GOnce *once = &lists[!record->blobs.shapes][!record->blobs.classes][!record->blobs.ids];

    return g_once(once, list_blob_fields, (gpointer)record);
}

/* Takes room for a full frame at once. Linux commits only the pages that are written. */
static char *make_room(GstNzCloud *cloud, const nz_record *record)
{
    guint64 needed = (guint64)cloud->count * cloud->item_bytes;
    guint64 most = (guint64)nz_record_summary(record).width * nz_record_summary(record).height;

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

char *gst_nz_cloud_fill(GstNzCloud *cloud, const nz_geometry *geometry, const nz_record *record)
{
    const gboolean has_blobs = record->kind == NZ_RECORD_BLOBS;
    nz_item_array arrays[NZ_MAX_ITEM_ARRAYS];
    const gsize array_count = has_blobs ? nz_record_arrays(record, arrays) : 0;

    cloud->fields = has_blobs ? blob_fields(record) : point_fields;
    cloud->count = nz_record_summary(record).count;
    cloud->item_bytes = sizeof(CloudPoint);
    for (gsize i = 0; i < array_count; i++)
        cloud->item_bytes += field_bytes(&arrays[i]);
    char *fault = make_room(cloud, record);
    if (fault)
        return fault;
    if (nz_geometry_cloud(geometry, record->kind, &record->points, cloud->data, cloud->item_bytes,
                          &cloud->is_dense) != NZ_OK)
        return g_strdup(nz_last_error());

    for (gsize i = 0; has_blobs && i < cloud->count; i++) {
        void *own = cloud->data + i * cloud->item_bytes + sizeof(CloudPoint);
        for (const nz_item_array *array = arrays; array < arrays + array_count; array++)
            own = mempcpy(own, (const char *)array->entries + i * array->entry_bytes,
                          field_bytes(array));
    }
    return NULL;
}

void gst_nz_cloud_clear(GstNzCloud *cloud)
{
    g_free(cloud->data);
    *cloud = (GstNzCloud){0};
}
