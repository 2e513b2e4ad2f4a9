/* .ply: every frame's items as one cloud. The header counts them, so they wait in a spool. */
#include "io/write/format.h"
#include "io/write/spool.h"

#include <math.h>
#include <string.h>

#define BATCH_BYTES 16384

/* How every vertex starts. A blob's own columns follow. */
typedef struct vertex {
    nz_xyz xyz;
    float intensity;
    uint32_t frame;
} vertex;

typedef struct cloud {
    nzio_spool *bytes;
    GString *properties;
    uint64_t vertices, vertex_bytes;
} cloud;

/* A blob's, without the frame's number. A point needs none. */
static void own_columns(const nzio_entry *entry, nzio_columns *columns)
{
    nzio_item_columns(&(nzio_entry){entry->record}, columns);
    columns->count = entry->record->kind == NZ_RECORD_BLOBS ? columns->count - 1 : 0;
    memmove(columns->at, columns->at + 1, columns->count * sizeof columns->at[0]);
}

static gboolean begin_ply(void *state, nzio_output *output, const nzio_entry *entry, GError **error)
{
    static const char *const types[] = {[NZIO_CELL_UINT16] = "ushort",
                                        [NZIO_CELL_INT32] = "int",
                                        [NZIO_CELL_FLOAT32] = "float",
                                        [NZIO_CELL_UINT32] = "uint",
                                        [NZIO_CELL_FLOAT64] = "double"};
    cloud *all = state;
    nzio_columns columns;

    all->properties = g_string_new("property float x\nproperty float y\nproperty float z\n"
                                   "property float intensity\nproperty uint frame\n");
    all->vertex_bytes = sizeof(vertex);
    own_columns(entry, &columns);
    for (const nzio_column *column = columns.at; column < columns.at + columns.count; column++) {
        gboolean is_taken = strcmp(column->name, "x") == 0 || strcmp(column->name, "y") == 0;
        g_string_append_printf(all->properties, "property %s %s%s\n", types[column->type],
                               is_taken ? "pixel_" : "", column->name);
        all->vertex_bytes += nzio_cell_size(column->type);
    }
    all->bytes = nzio_spool_new(output, &(nzio_column){"vertices", NZIO_CELL_UINT8}, error);
    return all->bytes != NULL;
}

static gboolean reserve_ply(void *state, const nzio_entry *entry, GError **error)
{
    cloud *all = state;

    return nzio_spool_reserve(all->bytes, NZIO_CELL_UINT8, entry->list.count * all->vertex_bytes,
                              error);
}

static gboolean keep(cloud *all, const uint8_t *bytes, const uint8_t *end, GError **error)
{
    return nzio_spool_add(all->bytes, &(nzio_column){NULL, NZIO_CELL_UINT8, bytes, 0, 1},
                          (size_t)(end - bytes), error);
}

static gboolean add_ply(void *state, G_GNUC_UNUSED nzio_output *output, const nzio_entry *entry,
                        GError **error)
{
    const nz_record *record = entry->record;
    cloud *all = state;
    uint8_t batch[BATCH_BYTES + sizeof(vertex) + NZIO_MAX_COLUMNS * sizeof(double)];
    uint8_t *out = batch;
    nzio_columns columns;

    own_columns(entry, &columns);
    for (uint32_t item = 0; item < entry->list.count; item++) {
        /* One NaN spoils the bounding box, and so the whole view, in many viewers. */
        if (isnan(entry->xyz[item].x))
            continue;
        vertex start = {entry->xyz[item], nz_item_intensity(record, item),
                        (uint32_t)record->stamp.frame};
        out = mempcpy(out, &start, sizeof start);
        for (size_t i = 0; i < columns.count; i++)
            out = mempcpy(out, nzio_cell(&columns.at[i], item), nzio_cell_size(columns.at[i].type));
        all->vertices++;
        if (out < batch + BATCH_BYTES)
            continue;
        if (!keep(all, batch, out, error))
            return FALSE;
        out = batch;
    }
    return keep(all, batch, out, error);
}

static gboolean end_ply(void *state, nzio_output *output, GError **error)
{
    cloud *all = state;
    g_autofree char *header =
        g_strdup_printf("ply\nformat binary_little_endian 1.0\nelement vertex %" G_GUINT64_FORMAT
                        "\n%send_header\n",
                        all->vertices, all->properties->str);

    return nzio_spool_flush(all->bytes, error) &&
           nzio_output_write(output, header, strlen(header), error) &&
           nzio_spool_copy_out(all->bytes, output, error);
}

static void clear_ply(void *state)
{
    cloud *all = state;

    nzio_spool_free(all->bytes);
    if (all->properties)
        g_string_free(all->properties, TRUE);
}

const nzio_write_format nzio_format_ply = {
    .extension = ".ply",
    .fixed_columns = TRUE,
    .holds_geometry = TRUE,
    .is_cloud = TRUE,
    .state_size = sizeof(cloud),
    .begin = begin_ply,
    .reserve = reserve_ply,
    .add = add_ply,
    .end = end_ply,
    .clear = clear_ply,
};
