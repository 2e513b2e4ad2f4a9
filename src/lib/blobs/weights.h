/* The sums and the peak of a run of bytes, in the vectors that every x86-64 and AArch64 has. */
#pragma once

#include "lib/base/portable.h"

#include <stddef.h>

#define NZ_WEIGHED_BYTES 16

/* The moment is about the run's first pixel. */
typedef struct nz_weights {
    uint64_t sum, moment;
    uint32_t peak;
} nz_weights;

/*
 * Each instruction set defines its vectors, and these:
 *
 *   nz_byte_sums(v), nz_byte_moments(v)   lanes that add up to the bytes, and to each by its index
 *   nz_add_pairs(lanes)                   32-bit lanes, added in pairs
 *   nz_higher_bytes(a, b), nz_highest_byte(v)
 */
#if defined(__x86_64__)
#include <emmintrin.h>

typedef uint8_t nz_bytes __attribute__((vector_size(NZ_WEIGHED_BYTES)));
typedef uint32_t nz_words __attribute__((vector_size(NZ_WEIGHED_BYTES)));
typedef uint64_t nz_longs __attribute__((vector_size(NZ_WEIGHED_BYTES)));

NZ_INLINE nz_longs nz_byte_sums(nz_bytes v)
{
    return (nz_longs)_mm_sad_epu8((__m128i)v, _mm_setzero_si128());
}

NZ_INLINE nz_words nz_byte_moments(nz_bytes v)
{
    const __m128i evens = _mm_setr_epi16(0, 2, 4, 6, 8, 10, 12, 14);
    const __m128i odds = _mm_setr_epi16(1, 3, 5, 7, 9, 11, 13, 15);
    return (nz_words)_mm_madd_epi16((__m128i)v & _mm_set1_epi16(0xff), evens) +
           (nz_words)_mm_madd_epi16(_mm_srli_epi16((__m128i)v, 8), odds);
}

NZ_INLINE nz_longs nz_add_pairs(nz_words lanes)
{
    return ((nz_longs)lanes + ((nz_longs)lanes << 32)) >> 32;
}

NZ_INLINE nz_bytes nz_higher_bytes(nz_bytes a, nz_bytes b)
{
    return (nz_bytes)_mm_max_epu8((__m128i)a, (__m128i)b);
}

NZ_INLINE uint8_t nz_highest_byte(nz_bytes v)
{
    v = nz_higher_bytes(v, (nz_bytes)_mm_shuffle_epi32((__m128i)v, 0xee));
    v = nz_higher_bytes(v, (nz_bytes)_mm_shuffle_epi32((__m128i)v, 0x55));
    v = nz_higher_bytes(v, (nz_bytes)_mm_shufflelo_epi16((__m128i)v, 0x55));
    return nz_higher_bytes(v, (nz_bytes)_mm_srli_epi16((__m128i)v, 8))[0];
}

#elif defined(__AARCH64EL__)
#include <arm_neon.h>

typedef uint8x16_t nz_bytes;
typedef uint32x4_t nz_words;
typedef uint64x2_t nz_longs;

NZ_INLINE nz_longs nz_byte_sums(nz_bytes v)
{
    return vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(v)));
}

NZ_INLINE nz_words nz_byte_moments(nz_bytes v)
{
    const nz_bytes indices = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vpaddlq_u16(vmlal_high_u8(vmull_u8(vget_low_u8(v), vget_low_u8(indices)), v, indices));
}

#define nz_add_pairs vpaddlq_u32
#define nz_higher_bytes vmaxq_u8
#define nz_highest_byte vmaxvq_u8
#endif

#if defined(__x86_64__) || defined(__AARCH64EL__)
#define NZ_WEIGHS_BYTES 1

/* No run is long enough for its sum to need more bits, or its moment more than the rest. */
#define NZ_SUM_BITS 24

/* Nothing is read at or beyond `end`. */
NZ_INLINE nz_weights nz_weigh_bytes(const uint8_t *values, size_t length, const uint8_t *end)
{
    static const uint64_t keeps[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const size_t whole = (length - 1) / NZ_WEIGHED_BYTES * NZ_WEIGHED_BYTES;
    nz_bytes peaks, kept;
    memcpy(&kept, (const uint8_t *)keeps + sizeof keeps / 2 - (length - whole), sizeof kept);
    if (__builtin_expect(end - (values + whole) >= NZ_WEIGHED_BYTES, true)) {
        memcpy(&peaks, values + whole, sizeof peaks);
    } else {
        nz_bytes last = {0};
        for (size_t i = whole; i < length; i++)
            last[i - whole] = values[i];
        peaks = last;
    }
    peaks &= kept;

    /* Going backwards, each vector's sum is counted once more for each vector before it. */
    nz_longs sums = nz_byte_sums(peaks), steps = {0};
    nz_words moments = nz_byte_moments(peaks);
    for (size_t at = whole; at > 0; at -= NZ_WEIGHED_BYTES) {
        nz_bytes bytes;
        memcpy(&bytes, values + at - NZ_WEIGHED_BYTES, sizeof bytes);
        steps += sums;
        sums += nz_byte_sums(bytes);
        moments += nz_byte_moments(bytes);
        peaks = nz_higher_bytes(peaks, bytes);
    }
    const nz_longs moment = nz_add_pairs(moments) + steps * NZ_WEIGHED_BYTES;
    const nz_longs both = sums + (moment << NZ_SUM_BITS);
    const uint64_t total = both[0] + both[1];
    return (nz_weights){total % (1U << NZ_SUM_BITS), total >> NZ_SUM_BITS, nz_highest_byte(peaks)};
}

#else /* other processors weigh a sample at a time, and never reach this */
#define NZ_WEIGHS_BYTES 0
#define nz_weigh_bytes(values, length, end) ((nz_weights){0})
#endif
