/* .npz and .npy. An array's length precedes its data, so the columns wait in spools. */
#include "io/write/format.h"
#include "io/write/spool.h"
#include "io/write/zip.h"

#include <string.h>
#include <zlib.h>

/* As many of the widest cell as a spool can load. */
#define BATCH_ITEMS (NZIO_SPOOL_BLOCK_BYTES / sizeof(double))
#define DATA_ALIGNMENT 64

typedef struct table {
    size_t first, end; /* The columns that are kept. */
    nzio_spool *spools[NZIO_MAX_COLUMNS];
} table;

typedef struct arrays {
    table items, frames;
} arrays;

/* `descr` is a type such as "<u4", or a list of fields such as "[('x', '<u2')]". */
static GString *npy_header(const char *descr, uint64_t length)
{
    /* The magic, version 1.0, and room for the length of the rest. */
    static const char prefix[10] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, 0, 0};
    const char *quote = descr[0] == '[' ? "" : "'";
    GString *header = g_string_new_len(prefix, sizeof prefix);

    g_string_append_printf(
        header, "{'descr': %s%s%s, 'fortran_order': False, 'shape': (%" G_GUINT64_FORMAT ",), }",
        quote, descr, quote, length);
    while ((header->len + 1) % DATA_ALIGNMENT != 0)
        g_string_append_c(header, ' ');
    g_string_append_c(header, '\n');

    size_t rest = header->len - sizeof prefix;
    header->str[sizeof prefix - 2] = (char)(rest & 0xff);
    header->str[sizeof prefix - 1] = (char)(rest >> 8);
    return header;
}

static gboolean open_table(table *kept, const nzio_columns *columns, size_t first,
                           nzio_output *output, GError **error)
{
    kept->first = first;
    kept->end = columns->count;
    for (size_t i = first; i < kept->end; i++) {
        kept->spools[i] = nzio_spool_new(output, &columns->at[i], error);
        if (!kept->spools[i])
            return FALSE;
    }
    return TRUE;
}

static gboolean reserve_cells(table *kept, const nzio_columns *columns, size_t count,
                              GError **error)
{
    for (size_t i = kept->first; i < kept->end; i++)
        if (!nzio_spool_reserve(kept->spools[i], columns->at[i].type, count, error))
            return FALSE;
    return TRUE;
}

static gboolean reserve(void *state, const nzio_entry *entry, GError **error)
{
    arrays *all = state;
    nzio_columns items;
    nzio_columns frames;

    nzio_item_columns(entry, &items);
    nzio_frame_columns(entry, &frames);
    return reserve_cells(&all->items, &items, entry->list.count, error) &&
           reserve_cells(&all->frames, &frames, 1, error);
}

static gboolean add_cells(table *kept, const nzio_columns *columns, size_t count, GError **error)
{
    for (size_t i = kept->first; i < kept->end; i++)
        if (!nzio_spool_add(kept->spools[i], &columns->at[i], count, error))
            return FALSE;
    return TRUE;
}

static gboolean add(void *state, G_GNUC_UNUSED nzio_output *output, const nzio_entry *entry,
                    GError **error)
{
    arrays *all = state;
    nzio_columns items;
    nzio_columns frames;

    nzio_item_columns(entry, &items);
    nzio_frame_columns(entry, &frames);
    return add_cells(&all->items, &items, entry->list.count, error) &&
           add_cells(&all->frames, &frames, 1, error);
}

static void clear(void *state)
{
    arrays *all = state;

    for (size_t i = 0; i < NZIO_MAX_COLUMNS; i++) {
        nzio_spool_free(all->items.spools[i]);
        nzio_spool_free(all->frames.spools[i]);
    }
}

static gboolean begin_npz(void *state, nzio_output *output, const nzio_entry *entry, GError **error)
{
    arrays *all = state;
    nzio_columns items;
    nzio_columns frames;

    nzio_item_columns(entry, &items);
    nzio_frame_columns(entry, &frames);
    /* The frames' own numbers and counts say which frame each item is from. */
    return open_table(&all->items, &items, 1, output, error) &&
           open_table(&all->frames, &frames, 0, output, error);
}

static gboolean write_member(nzio_zip *zip, nzio_spool *spool, GError **error)
{
    if (!nzio_spool_flush(spool, error))
        return FALSE;

    g_autofree char *name = g_strconcat(spool->name, ".npy", NULL);
    g_autoptr(GString) header = npy_header(nzio_cell_descr(spool->type), spool->cells);
    uint64_t size = spool->cells * nzio_cell_size(spool->type);
    uLong header_crc = crc32(0, (const Bytef *)header->str, (uInt)header->len);
    uint32_t crc = (uint32_t)crc32_combine(header_crc, spool->crc, (z_off_t)size);

    return nzio_zip_begin_member(zip, name, header->len + size, crc, error) &&
           nzio_output_write(zip->output, header->str, header->len, error) &&
           nzio_spool_copy_out(spool, zip->output, error);
}

static gboolean write_members(nzio_zip *zip, table *kept, GError **error)
{
    for (size_t i = kept->first; i < kept->end; i++) {
        if (!write_member(zip, kept->spools[i], error))
            return FALSE;
        /* At once, so that the disk holds only one column twice. */
        nzio_spool_free(g_steal_pointer(&kept->spools[i]));
    }
    return TRUE;
}

static gboolean end_npz(void *state, nzio_output *output, GError **error)
{
    arrays *all = state;
    g_autoptr(GByteArray) directory = g_byte_array_new();
    nzio_zip zip = {.output = output, .directory = directory};

    return write_members(&zip, &all->items, error) && write_members(&zip, &all->frames, error) &&
           nzio_zip_end(&zip, error);
}

static gboolean begin_npy(void *state, nzio_output *output, const nzio_entry *entry, GError **error)
{
    nzio_columns items;

    nzio_item_columns(entry, &items);
    gboolean values_alone = items.count == 2; /* with the frame's number */
    return open_table(&((arrays *)state)->items, &items, values_alone ? 1 : 0, output, error);
}

static char *describe_fields(const table *items)
{
    if (items->end - items->first == 1)
        return g_strdup(nzio_cell_descr(items->spools[items->first]->type));

    GString *descr = g_string_new("[");
    for (size_t i = items->first; i < items->end; i++)
        g_string_append_printf(descr, "('%s', '%s'), ", items->spools[i]->name,
                               nzio_cell_descr(items->spools[i]->type));
    return g_string_free(g_string_append_c(descr, ']'), FALSE);
}

static gboolean interleave(const table *items, nzio_output *output, GError **error)
{
    uint64_t total = items->spools[items->first]->cells;
    g_autoptr(GByteArray) batch = g_byte_array_new();
    size_t item_bytes = 0;

    for (size_t i = items->first; i < items->end; i++)
        item_bytes += nzio_cell_size(items->spools[i]->type);
    for (uint64_t first = 0; first < total; first += BATCH_ITEMS) {
        size_t count = MIN(BATCH_ITEMS, total - first);
        uint8_t *field = g_byte_array_set_size(batch, (guint)(count * item_bytes))->data;
        for (size_t i = items->first; i < items->end; i++) {
            nzio_spool *spool = items->spools[i];
            size_t size = nzio_cell_size(spool->type);
            if (!nzio_spool_load(spool, first, count, error))
                return FALSE;
            for (size_t item = 0; item < count; item++)
                memcpy(field + item * item_bytes, spool->block + item * size, size);
            field += size;
        }
        if (!nzio_output_write(output, batch->data, batch->len, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean end_npy(void *state, nzio_output *output, GError **error)
{
    const table *items = &((arrays *)state)->items;
    nzio_spool *first = items->spools[items->first];
    g_autofree char *descr = describe_fields(items);
    g_autoptr(GString) header = npy_header(descr, first->cells);

    for (size_t i = items->first; i < items->end; i++)
        if (!nzio_spool_flush(items->spools[i], error))
            return FALSE;
    if (!nzio_output_write(output, header->str, header->len, error))
        return FALSE;
    return items->end - items->first == 1 ? nzio_spool_copy_out(first, output, error)
                                          : interleave(items, output, error);
}

const nzio_write_format nzio_format_npz = {
    .extension = ".npz",
    .fixed_columns = TRUE,
    .holds_geometry = TRUE,
    .state_size = sizeof(arrays),
    .begin = begin_npz,
    .reserve = reserve,
    .add = add,
    .end = end_npz,
    .clear = clear,
};

const nzio_write_format nzio_format_npy = {
    .extension = ".npy",
    .fixed_columns = TRUE,
    .holds_geometry = TRUE,
    .state_size = sizeof(arrays),
    .begin = begin_npy,
    .reserve = reserve,
    .add = add,
    .end = end_npy,
    .clear = clear,
};

gboolean nzio_npy_write(nzio_output *output, nzio_cell_type type, const void *cells, uint64_t count,
                        GError **error)
{
    g_autoptr(GString) header = npy_header(nzio_cell_descr(type), count);

    return nzio_output_write(output, header->str, header->len, error) &&
           nzio_output_write(output, cells, count * nzio_cell_size(type), error);
}
