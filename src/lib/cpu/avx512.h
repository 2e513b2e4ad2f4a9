/* The hottest loops for bytes, again in AVX-512. They are entered only where the processor has it.
 */
#pragma once

#include "lib/cpu/piece.h"

/* Each level includes those before it. */
enum {
    NZ_AVX512_NONE,
    NZ_AVX512_COMPRESSES, /* VBMI2 */
    NZ_AVX512_GATHERS,    /* sooner than it loads one by one */
};

/* Older compilers lack the intrinsics. */
#if defined(__x86_64__) && (__GNUC__ >= 8 || defined(__clang__))
#define NZ_HAS_AVX512 1
#else
#define NZ_HAS_AVX512 0
#endif

/* nz_select(), for whole words of bytes with no lows, mask or history. */
nz_word *nz_select_avx512(const nz_rows *given, nz_word *words);

/* Writes the points of words of bytes, and up to a word more. `coords` may be NULL. */
void nz_scatter_avx512(const nz_marks *marks, uint32_t *coords, uint8_t *values);

/* Labels a piece of a frame with these `planes`, and finds the unsure pixels of each row. */
void nz_label_avx512(const nz_class_entry *entries, const nz_plane *planes, const nz_piece *piece,
                     nz_doubts found[2]);
