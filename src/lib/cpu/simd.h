/*
 * The few operations that differ between instruction sets. The stages are written once on top of
 * them, and only the stages are compiled for the instruction set: see sources.cmake.
 */
#pragma once

#include "lib/rule/pixel.h"

#include <stddef.h>

#ifdef __x86_64__
#define NZ_VECTOR_BYTES 32
#define NZ_COMPARES_UNSIGNED 0
#define NZ_DIVIDES_QUICKLY 1
#else
#define NZ_VECTOR_BYTES 16
#define NZ_COMPARES_UNSIGNED 1
#define NZ_DIVIDES_QUICKLY 0 /* a Cortex-A57 looks quotients up sooner than it divides */
#endif
#define NZ_LINE_BYTES 64
#define NZ_LINE_VECTORS (NZ_LINE_BYTES / NZ_VECTOR_BYTES)

typedef uint8_t nz_vector __attribute__((vector_size(NZ_VECTOR_BYTES)));
typedef int8_t nz_i8s __attribute__((vector_size(NZ_VECTOR_BYTES)));
typedef uint16_t nz_u16s __attribute__((vector_size(NZ_VECTOR_BYTES)));
typedef int16_t nz_i16s __attribute__((vector_size(NZ_VECTOR_BYTES)));
typedef uint32_t nz_u32s __attribute__((vector_size(NZ_VECTOR_BYTES)));
typedef int32_t nz_i32s __attribute__((vector_size(NZ_VECTOR_BYTES)));

/* The vector that lies `index` vectors after `at`, at any alignment. */
NZ_INLINE nz_vector nz_vector_at(const uint8_t *at, size_t index)
{
    nz_vector vector;
    memcpy(&vector, at + index * sizeof vector, sizeof vector);
    return vector;
}

NZ_INLINE void nz_store_vector(uint8_t *at, size_t index, nz_vector vector)
{
    memcpy(at + index * sizeof vector, &vector, sizeof vector);
}

/* `value` in every lane of `size` bytes. */
NZ_INLINE nz_vector nz_splat(uint32_t value, uint32_t size)
{
    return size == 1   ? (nz_vector){0} + (uint8_t)value
           : size == 2 ? (nz_vector)((nz_u16s){0} + (uint16_t)value)
                       : (nz_vector)((nz_u32s){0} + value);
}

NZ_INLINE nz_vector nz_sum(nz_vector a, nz_vector b, uint32_t size)
{
    return size == 1   ? a + b
           : size == 2 ? (nz_vector)((nz_u16s)a + (nz_u16s)b)
                       : (nz_vector)((nz_u32s)a + (nz_u32s)b);
}

/*
 * Each instruction set defines these, for lanes of `size` bytes:
 *
 *   nz_excess(a, b, size)           a - b, or 0 where b is larger; for sizes 1 and 2
 *   nz_high_product(a, b, size)     the top half of a * b, unsigned; for sizes 2 and 4
 *   nz_scaled(v, gain, size)        v times a frame's gain, rounded and held to the type; 1 and 2
 *   nz_add_product(low, whole, part, factor)   adds (whole + part / 65536) * factor, rounded, to
 *                                   `low`, and returns the 65,536s that carry; signed 16-bit lanes
 *   nz_widened(at), nz_narrowed(a, b)   half a vector of bytes as 16-bit lanes, and two back again
 *   nz_split_pairs(at, evens, odds), nz_join_pairs(at, evens, odds)   load and store two vectors
 *                                   of bytes; between them the lanes lie in whatever order is quick
 *   nz_split_order(v)               its lanes in that order
 *   nz_split_pixels(at, step, parts)   each byte of a vector of 3- or 4-byte pixels
 *   nz_luma(red, green, blue)       of bytes, as nz_channel_of() gives it
 *   nz_look_up(fields, table, keys, is_split)   in `fields[i]`, byte i of the 8-byte entries that
 *                                   16-bit keys name; with `is_split`, in nz_split_pairs()'s order
 *   nz_prefix_sums(v, size)         each lane plus all before it; for sizes 2 and 4
 *   nz_last_lane(v, size)           the last lane in every lane; for sizes 2 and 4
 *   nz_swap_bytes(v)                16-bit lanes in the other byte order
 *   nz_every(at, spacing, size)     every 2nd, 3rd or 4th lane of `spacing` vectors; sizes 1 and 2
 *   nz_narrow_2(a, b)               flags (lanes of all ones or all zeros) from 16 bits to 8
 *   nz_narrow_4(a, b, c, d)         flags from 32 bits to 8
 *   nz_has_any(flags)               whether any byte flag is set
 *   nz_bits_of(flags)               64 byte flags as 64 bits
 *   nz_lowest_bit(bits)             its position; anything for 0
 *   nz_pick_coords(to, picks, base) base + each of 8 byte-sized picks
 *   nz_pick_bytes(to, picks, from)  the 16 of 64 bytes that the picks name
 *   nz_opaque(v)                    v, which the compiler cannot then rebuild from a scalar
 *   nz_pick_values(to, picks, from, size)   the 8 samples of `from` that the picks name
 */
#ifdef __x86_64__
#include "lib/cpu/avx2.h"
#else
#include "lib/cpu/neon.h"
#endif

/* A polarity, as lanes of all ones for the directions that count. */
typedef struct nz_signs {
    nz_vector brighter, darker;
} nz_signs;

NZ_INLINE nz_signs nz_signs_of(uint32_t polarity)
{
    return (nz_signs){nz_splat(polarity == NZ_POLARITY_DARKER ? 0 : 0xff, 1),
                      nz_splat(polarity == NZ_POLARITY_BRIGHTER ? 0 : 0xff, 1)};
}

/* nz_difference(), for 8- and 16-bit lanes. */
NZ_INLINE nz_vector nz_distance(nz_vector sample, nz_vector reference, nz_signs signs,
                                uint32_t size)
{
    return nz_excess(sample & signs.brighter, reference, size) |
           nz_excess(reference & signs.darker, sample, size);
}
