/* Nearest-neighbour stretching of a mask, as the host and the kernels both do it. */
#pragma once

#include "lib/base/divisor.h"

/* Up to this side the rounding in a step never moves a pixel. */
#define NZ_MOST_STRETCHED_SIDE 32768

/* How far one of `to` pixels moves in a side of `from`, with 32 fraction bits. */
NZ_INLINE uint64_t nz_stretch_step(uint32_t from, uint32_t to)
{
    return nz_divide_up((uint64_t)from << 32, to);
}

/* The source pixel under the middle of pixel `place`. */
NZ_INLINE uint32_t nz_stretch_source(uint64_t step, uint32_t place)
{
    return (uint32_t)((2 * place + 1) * step >> 33);
}
