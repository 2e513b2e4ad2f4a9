/* The sums and the peak of one run's values. */
#pragma once

#include "lib/blobs/nodes.h"
#include "lib/record/items.h"

#include <math.h>

#define NZ_VECTOR_BYTES 16
#define NZ_PIECE_BYTES 128 /* so that a byte and its place in the piece fit 15 bits */

typedef struct nz_weights {
    double sum, moment, peak;
    uint32_t peak_x; /* the first that has the peak, which is NaN only if every value is */
} nz_weights;

NZ_INLINE bool nz_is_higher(double value, double peak, nz_sample_type type)
{
    return value > peak || (type == NZ_SAMPLE_FLOAT32 && isnan(peak) && !isnan(value));
}

NZ_INLINE nz_weights nz_weigh_samples(const nz_node *run, const uint8_t *values, ptrdiff_t step,
                                      nz_sample_type type)
{
    nz_weights total = {0, 0, nz_value_at(values, type), run->left};
    for (uint32_t x = run->left; x <= run->right; x++) {
        const double value = nz_value_at(values + (x - run->left) * step, type);
        total.sum += value;
        total.moment += value * x;
        if (nz_is_higher(value, total.peak, type)) {
            total.peak = value;
            total.peak_x = x;
        }
    }
    return total;
}

/* The compiler's own vectors, which are SSE2 or NEON. */
typedef uint16_t nz_u16x8 __attribute__((vector_size(NZ_VECTOR_BYTES)));
typedef int16_t nz_i16x8 __attribute__((vector_size(NZ_VECTOR_BYTES)));
typedef uint32_t nz_u32x4 __attribute__((vector_size(NZ_VECTOR_BYTES)));

NZ_INLINE nz_u16x8 nz_higher_lanes(nz_u16x8 a, nz_u16x8 b)
{
    return a ^ ((a ^ b) & (nz_u16x8)((nz_i16x8)b > (nz_i16x8)a));
}

NZ_INLINE nz_u32x4 nz_add_pairs(nz_u16x8 lanes)
{
    return ((nz_u32x4)lanes & 0xffff) + ((nz_u32x4)lanes >> 16);
}

NZ_INLINE uint64_t nz_add_lanes(nz_u32x4 lanes)
{
    return lanes[0] + lanes[1] + lanes[2] + lanes[3];
}

/* nz_weigh_samples() for bytes side by side. It may read a vector's length beyond the run. */
NZ_INLINE nz_weights nz_weigh_bytes(const nz_node *run, const uint8_t *values)
{
    uint64_t sum = 0, moment = 0;
    uint32_t peak = 0; /* its value, and then its column counted down, so that the first wins */
    for (uint32_t x = run->left; x <= run->right; x += NZ_PIECE_BYTES) {
        const int16_t count =
            (int16_t)(run->right - x < NZ_PIECE_BYTES ? run->right - x + 1 : NZ_PIECE_BYTES);
        nz_u16x8 places = {0, 2, 4, 6, 8, 10, 12, 14}, sums = {0}, peaks = {0}, pairs;
        nz_u32x4 moments = {0};
        for (int done = 0; done < count; done += NZ_VECTOR_BYTES, values += NZ_VECTOR_BYTES) {
            memcpy(&pairs, values, sizeof pairs);
            const nz_u16x8 even = pairs & 0xff & (nz_u16x8)((nz_i16x8)places < count);
            const nz_u16x8 odd = pairs >> 8 & (nz_u16x8)((nz_i16x8)places + 1 < count);
            sums += even + odd;
            moments += nz_add_pairs((even + odd) * places + odd);
            peaks =
                nz_higher_lanes(peaks, nz_higher_lanes((even << 7) + 1, odd << 7) + (126 - places));
            places += NZ_VECTOR_BYTES;
        }
        peaks = nz_higher_lanes(peaks, (nz_u16x8)((nz_u32x4)peaks >> 16));
        uint32_t top = 0;
        for (int i = 0; i < 8; i += 2)
            top = peaks[i] > top ? peaks[i] : top;
        const uint32_t key = (top >> 7 << 16) + UINT16_MAX - (x + 127 - top % 128);
        const uint64_t piece_sum = nz_add_lanes(nz_add_pairs(sums));
        peak = key > peak ? key : peak;
        sum += piece_sum;
        moment += nz_add_lanes(moments) + piece_sum * x;
    }
    return (nz_weights){(double)(int64_t)sum, (double)(int64_t)moment, peak >> 16, (uint16_t)~peak};
}
