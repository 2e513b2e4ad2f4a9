/* What the parts of the signal stage share. */
#pragma once

#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

/* Neighbouring pixels that are neighbours in the history too. */
typedef struct nz_segment {
    const uint8_t *samples;
    uint8_t *signals;
    uint8_t *history;
    size_t count;
    uint32_t gain;
} nz_segment;

/* nz_exposed(). Only a gain under 1 can take a clipped sample below the reference. */
NZ_INLINE nz_vector nz_exposed_lanes(nz_vector sample, nz_vector reference, uint32_t gain,
                                     uint32_t size)
{
    if (gain == NZ_UNIT_GAIN)
        return sample;
    nz_vector scaled = nz_scaled(sample, gain, size);
    if (gain > NZ_UNIT_GAIN)
        return scaled;
    nz_vector short_of = nz_excess(nz_splat(nz_clipping_level(size), size), sample, size);
    nz_vector is_clipped =
        size == 1 ? (nz_vector)(short_of == 0) : (nz_vector)((nz_u16s)short_of == 0);
    nz_vector lesser = nz_excess(sample, nz_excess(sample, reference, size), size);
    return nz_sum(scaled, nz_excess(lesser & is_clipped, scaled, size), size);
}
