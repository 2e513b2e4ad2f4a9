/* Cuts a byte stream into records, and finds the next one after damage. Time is linear in the
 * stream, and memory follows the bytes that arrive, never what a header claims. */
#ifndef NZ_IO_READ_SPLITTER_H
#define NZ_IO_READ_SPLITTER_H

#include <glib.h>
#include <nonzero/record.h>

#define NZ_LEFT_UNKNOWN UINT64_MAX

typedef struct nz_splitter nz_splitter;

/* A run of bytes that holds no usable record. */
typedef struct nz_gap {
    uint64_t offset, size;
    gboolean is_tail; /* It runs to the end of the stream. */
    char reason[200]; /* What was wrong at its start. */
} nz_gap;

typedef enum nz_piece_type {
    NZ_PIECE_NONE, /* More bytes are needed. */
    NZ_PIECE_RECORD,
    NZ_PIECE_END,
} nz_piece_type;

/* Its pointers last until the next call on the splitter. */
typedef struct nz_piece {
    nz_piece_type type;
    nz_gap gap; /* What came before the record or the end. Usually its size is 0. */
    nz_record record;
    const void *bytes; /* The record's serial form. */
} nz_piece;

/* `offset` is where in the stream the first byte lies. Larger records become gaps. */
nz_splitter *nz_splitter_new(uint64_t offset, uint64_t max_record_bytes);
void nz_splitter_free(nz_splitter *splitter);

/* Room for `size` more bytes. Say how many were put there with nz_splitter_commit(). */
void *nz_splitter_reserve(nz_splitter *splitter, size_t size, GError **error);
void nz_splitter_commit(nz_splitter *splitter, size_t size);

/* `left` is how many bytes are still to be committed: 0 at the end, or NZ_LEFT_UNKNOWN. */
void nz_splitter_next(nz_splitter *splitter, uint64_t left, nz_piece *piece);

/* One line for the user, to free. */
char *nz_gap_describe(const nz_gap *gap);

#endif
