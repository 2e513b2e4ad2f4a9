/* One column of unknown length, kept on the disk until its array can be written. */
#ifndef NZ_IO_SPOOL_H
#define NZ_IO_SPOOL_H

#include "io/columns.h"
#include "io/output.h"

#define NZ_SPOOL_BLOCK_BYTES 65536

typedef struct nz_spool {
    const nz_output *output; /* Gives the disk, and the name in errors. */
    const char *name;
    nz_cell_type type;
    uint64_t rows;
    uint32_t crc; /* zlib's CRC-32 of what has been flushed. */
    int fd;
    size_t pending_bytes;
    _Alignas(double) uint8_t block[NZ_SPOOL_BLOCK_BYTES];
} nz_spool;

nz_spool *nz_spool_new(const nz_output *output, const nz_column *column, GError **error);
void nz_spool_free(nz_spool *spool);

/* If the column has another sample type, the spool takes one that holds both exactly. */
gboolean nz_spool_add(nz_spool *spool, const nz_column *column, size_t rows, GError **error);

gboolean nz_spool_flush(nz_spool *spool, GError **error);

/* Loads rows of a flushed spool into its `block`, which they must fit. */
gboolean nz_spool_load(nz_spool *spool, uint64_t first_row, size_t rows, GError **error);

#endif
