/* What the class table labels at a time, in any instruction set. */
#pragma once

#include "lib/cpu/class_table.h"

#define NZ_PIECE_PIXELS 2048

/* Part of one row, or of two that share their keys. */
typedef struct nz_piece {
    nz_rect rect;
    uint32_t x_shift; /* 1 if pairs of pixels share a key */
    const uint8_t *keys, *levels[2];
    uint8_t *labels[2];
    /* If set, 4-byte pixels. Their keys and levels are split off only for words in doubt. */
    const uint8_t *pixels;
    bool is_blue_first;
} nz_piece;

/* The words of a piece's row that hold unsure pixels. */
typedef struct nz_doubts {
    size_t count;
    uint64_t bits[NZ_PIECE_PIXELS / NZ_WORD_PIXELS];
    size_t columns[NZ_PIECE_PIXELS / NZ_WORD_PIXELS];
} nz_doubts;

/* The rows after a piece, which are prefetched while it is labelled. */
typedef struct nz_ahead {
    const uint8_t *first, *chroma;
    ptrdiff_t stride, pace, chroma_pace;
} nz_ahead;

NZ_INLINE nz_ahead nz_ahead_of(const nz_plane *planes, nz_rect piece, uint32_t x_shift)
{
    return (nz_ahead){nz_plane_address(planes, piece.x, piece.y + piece.height),
                      nz_plane_address(planes + 1, piece.x, piece.y + piece.height),
                      planes[0].stride, (ptrdiff_t)planes[0].step * NZ_WORD_PIXELS,
                      (ptrdiff_t)planes[1].step * (NZ_WORD_PIXELS >> x_shift)};
}

/* Into the second cache, which leaves the first to the table. */
NZ_INLINE void nz_prefetch_far(const uint8_t *at)
{
    __builtin_prefetch(at, 0, 2);
}

/* A word of 4:2:0 or 4:2:2, or of pixels of up to 4 bytes. */
NZ_INLINE void nz_prefetch_ahead(nz_ahead *ahead, uint32_t x_shift, uint32_t rows)
{
    const ptrdiff_t line = 64;
    nz_prefetch_far(ahead->first);
    nz_prefetch_far(ahead->first + (rows == 2 ? ahead->stride : line));
    nz_prefetch_far(x_shift ? ahead->chroma : ahead->chroma + 2 * line);
    if (!x_shift)
        nz_prefetch_far(ahead->first + 3 * line);
    ahead->first += ahead->pace;
    ahead->chroma += ahead->chroma_pace;
}
