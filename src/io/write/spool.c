#include "io/write/spool.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* Room is taken by the page, and one more holds the headers of any format. */
#define PAGE_BYTES 4096
/* Small steps are slow and scatter the file. FAT writes out each step, so large ones stall. */
#define MOST_PAGES_AHEAD 64

nzio_spool *nzio_spool_new(nzio_output *output, const nzio_column *column, GError **error)
{
    int fd = nzio_output_open_scratch(output, error);

    if (fd < 0)
        return NULL;

    nzio_spool *spool = g_new0(nzio_spool, 1);
    spool->output = output;
    spool->name = column->name;
    spool->type = column->type;
    spool->fd = fd;
    return spool;
}

void nzio_spool_free(nzio_spool *spool)
{
    if (spool)
        close(spool->fd);
    g_free(spool);
}

gboolean nzio_spool_flush(nzio_spool *spool, GError **error)
{
    size_t size = spool->pending_bytes;

    spool->pending_bytes = 0;
    spool->crc = (uint32_t)crc32(spool->crc, spool->block, (uInt)size);
    return nzio_write_all(spool->fd, spool->block, size) || nzio_output_fail(spool->output, error);
}

gboolean nzio_spool_load(nzio_spool *spool, uint64_t first, size_t cells, GError **error)
{
    size_t size = nzio_cell_size(spool->type);

    errno = EIO; /* A short read sets none. */
    return pread(spool->fd, spool->block, cells * size, (off_t)(first * size)) ==
               (ssize_t)(cells * size) ||
           nzio_output_fail(spool->output, error);
}

static void store_sample(nzio_cell_type type, void *cell, double value)
{
    if (type == NZIO_CELL_UINT16)
        *(uint16_t *)cell = (uint16_t)value;
    else if (type == NZIO_CELL_INT32)
        *(int32_t *)cell = (int32_t)value;
    else if (type == NZIO_CELL_FLOAT32)
        *(float *)cell = (float)value;
    else
        *(double *)cell = value;
}

static void gather(uint8_t *out, nzio_cell_type type, const nzio_column *column, size_t first,
                   size_t cells)
{
    size_t size = nzio_cell_size(type);

    if (type != column->type)
        for (size_t i = 0; i < cells; i++)
            store_sample(type, out + i * size,
                         nz_value_at(nzio_cell(column, first + i), (nz_sample_type)column->type));
    else if (column->step == size)
        memcpy(out, nzio_cell(column, first), cells * size);
    else if (size == sizeof(uint16_t)) /* x and y, which are worth a loop without calls. */
        for (size_t i = 0; i < cells; i++)
            memcpy(out + i * size, nzio_cell(column, first + i), sizeof(uint16_t));
    else
        for (size_t i = 0; i < cells; i++)
            memcpy(out + i * size, nzio_cell(column, first + i), size);
}

static gboolean append(nzio_spool *spool, const nzio_column *column, size_t cells, GError **error)
{
    size_t size = nzio_cell_size(spool->type);

    for (size_t done = 0; done < cells;) {
        size_t batch = MIN(cells - done, (sizeof spool->block - spool->pending_bytes) / size);
        gather(spool->block + spool->pending_bytes, spool->type, column, done, batch);
        spool->pending_bytes += batch * size;
        done += batch;
        if (spool->pending_bytes == sizeof spool->block && !nzio_spool_flush(spool, error))
            return FALSE;
    }
    spool->cells += cells;
    return TRUE;
}

/* Rewrites the column in a wider type, which can happen three times at most. */
static gboolean widen(nzio_spool *spool, nzio_cell_type type, GError **error)
{
    nzio_spool *wide = nzio_spool_new(spool->output, &(nzio_column){spool->name, type}, error);
    nzio_column narrow = {spool->name, spool->type, spool->block, 0, nzio_cell_size(spool->type)};
    size_t batch = sizeof spool->block / narrow.step;
    gboolean done = wide && nzio_spool_flush(spool, error);

    for (uint64_t first = 0; done && first < spool->cells; first += batch) {
        size_t cells = MIN(batch, spool->cells - first);
        done = nzio_spool_load(spool, first, cells, error) && append(wide, &narrow, cells, error);
    }
    done = done && nzio_spool_flush(wide, error);
    if (done) {
        int narrow_fd = spool->fd;
        *spool = *wide;
        wide->fd = narrow_fd;
    }
    nzio_spool_free(wide);
    return done;
}

/* The sample types are in order of range, except that float32 cannot hold every int32. */
static nzio_cell_type type_for_both(nzio_cell_type one, nzio_cell_type other)
{
    gboolean needs_double =
        MAX(one, other) == NZIO_CELL_FLOAT32 && MIN(one, other) == NZIO_CELL_INT32;

    return needs_double ? NZIO_CELL_FLOAT64 : MAX(one, other);
}

gboolean nzio_spool_reserve(nzio_spool *spool, nzio_cell_type type, uint64_t cells, GError **error)
{
    type = type_for_both(spool->type, type);
    uint64_t had = spool->reserved / PAGE_BYTES;
    uint64_t pages = (spool->cells + cells) * nzio_cell_size(type) / PAGE_BYTES + 2;

    if (pages <= had && type == spool->type)
        return TRUE;
    pages = MAX(pages, had + 1) + MIN(pages / 32, MOST_PAGES_AHEAD);
    if (!nzio_output_reserve(spool->output, (off_t)((pages - had) * PAGE_BYTES), error) ||
        (type != spool->type && !widen(spool, type, error)))
        return FALSE;
    off_t start = (off_t)spool->reserved; /* 0 if widened, since that makes a new file. */
    spool->reserved = pages * PAGE_BYTES;
    return nzio_reserve(spool->fd, start, (off_t)spool->reserved) ||
           nzio_output_fail(spool->output, error);
}

gboolean nzio_spool_add(nzio_spool *spool, const nzio_column *column, size_t cells, GError **error)
{
    nzio_cell_type type = type_for_both(spool->type, column->type);

    return (type == spool->type || widen(spool, type, error)) &&
           append(spool, column, cells, error);
}

gboolean nzio_spool_copy_out(nzio_spool *spool, nzio_output *output, GError **error)
{
    size_t size = nzio_cell_size(spool->type);
    size_t batch = NZIO_SPOOL_BLOCK_BYTES / size;

    for (uint64_t first = 0; first < spool->cells; first += batch) {
        size_t cells = MIN(batch, spool->cells - first);
        if (!nzio_spool_load(spool, first, cells, error) ||
            !nzio_output_write(output, spool->block, cells * size, error))
            return FALSE;
    }
    return TRUE;
}
