/* One column of unknown length, kept on the disk until its array can be written. */
#pragma once

#include "io/write/columns.h"
#include "io/write/output.h"

#define NZIO_SPOOL_BLOCK_BYTES 65536

typedef struct nzio_spool {
    nzio_output *output; /* Gives the disk, and the name in errors. */
    const char *name;
    nzio_cell_type type;
    uint64_t cells;
    uint64_t reserved; /* Bytes, both here and in the output. */
    uint32_t crc;      /* zlib's CRC-32 of what has been flushed. */
    int fd;
    size_t pending_bytes;
    _Alignas(double) uint8_t block[NZIO_SPOOL_BLOCK_BYTES];
} nzio_spool;

nzio_spool *nzio_spool_new(nzio_output *output, const nzio_column *column, GError **error);
void nzio_spool_free(nzio_spool *spool);

/* Takes the room that adding such cells and then copying all out will need, so that a full disk
 * shows now, when what the spool holds can still be written. */
gboolean nzio_spool_reserve(nzio_spool *spool, nzio_cell_type type, uint64_t cells, GError **error);

/* If the column has another sample type, the spool takes one that holds both exactly. */
gboolean nzio_spool_add(nzio_spool *spool, const nzio_column *column, size_t cells, GError **error);

gboolean nzio_spool_flush(nzio_spool *spool, GError **error);

/* Loads cells of a flushed spool into its `block`, which they must fit. */
gboolean nzio_spool_load(nzio_spool *spool, uint64_t first, size_t cells, GError **error);

/* Writes all of a flushed spool. */
gboolean nzio_spool_copy_out(nzio_spool *spool, nzio_output *output, GError **error);
