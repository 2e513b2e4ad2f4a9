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
    nz_exposure exposure;
} nz_segment;

NZ_INLINE nz_vector nz_lanes_reaching(nz_vector v, uint32_t level, uint32_t size)
{
    nz_vector short_of = nz_excess(nz_splat(level, size), v, size);
    return size == 1 ? (nz_vector)(short_of == 0) : (nz_vector)((nz_u16s)short_of == 0);
}

/* nz_exposed(). A gain over 1 can only be held down, and one under 1 held up. */
NZ_INLINE nz_vector nz_exposed_lanes(nz_vector sample, nz_vector reference, nz_exposure e,
                                     uint32_t size)
{
    if (e.gain == NZ_UNIT_GAIN)
        return sample;
    nz_vector scaled = nz_scaled(sample, e.gain, size);
    if (e.gain > NZ_UNIT_GAIN) {
        nz_vector greater = nz_sum(sample, nz_excess(reference, sample, size), size);
        nz_vector most = greater | (nz_lanes_reaching(sample, e.lit, size) &
                                    ~nz_lanes_reaching(reference, e.clipping, size));
        return nz_excess(scaled, nz_excess(scaled, most, size), size);
    }
    nz_vector lesser = nz_excess(sample, nz_excess(sample, reference, size), size);
    /* Samples under `lit` wrap round to join those that may have clipped. */
    nz_vector turned = nz_sum(sample, nz_splat(-e.lit, size), size);
    nz_vector least = lesser & nz_lanes_reaching(turned, e.clipping - e.lit, size);
    return nz_sum(scaled, nz_excess(least, scaled, size), size);
}
