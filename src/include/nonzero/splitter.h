/* Reading records from a file, a pipe or a socket, and finding the next one after damage. */
#ifndef NONZERO_SPLITTER_H
#define NONZERO_SPLITTER_H

#include <nonzero/record.h>

NZ_BEGIN_DECLS

/**
 * Cuts a byte stream into records. Time is linear in the stream, and memory follows the bytes that
 * arrive, never what a header claims. One thread at a time.
 */
typedef struct nz_splitter nz_splitter;

/** A run of bytes that holds no usable record. */
typedef struct nz_gap {
    uint64_t offset, size;
    bool is_tail;     /**< It runs to the end of the stream. */
    char reason[200]; /**< What was wrong at its start. */
} nz_gap;

typedef enum nz_piece_type {
    NZ_PIECE_NONE = 0, /**< More bytes are needed. */
    NZ_PIECE_RECORD = 1,
    NZ_PIECE_END = 2,
} nz_piece_type;

/** Its pointers last until the next call on the splitter. */
typedef struct nz_piece {
    nz_piece_type type;
    nz_gap gap; /**< What came before the record or the end. Usually its size is 0. */
    nz_record record;
    const void *bytes; /**< The record's serial form. */
} nz_piece;

/** `offset` is where in the stream the first byte lies. Larger records become gaps. */
NZ_API nz_status nz_splitter_create(uint64_t offset, uint64_t max_record_bytes,
                                    nz_splitter **splitter);
/** Accepts NULL. */
NZ_API void nz_splitter_destroy(nz_splitter *splitter);

/** Room for `size` more bytes, or NULL, with a message, if there is not the memory. */
NZ_API void *nz_splitter_reserve(nz_splitter *splitter, size_t size);
/** Says how many bytes were put there. */
NZ_API void nz_splitter_commit(nz_splitter *splitter, size_t size);

#define NZ_LEFT_UNKNOWN UINT64_MAX

/** `left` is how many bytes are still to be committed: 0 at the end, or NZ_LEFT_UNKNOWN. */
NZ_API void nz_splitter_next(nz_splitter *splitter, uint64_t left, nz_piece *piece);

NZ_END_DECLS

#endif
