/* A point as the host and the kernels hold it. */
#pragma once

#include "lib/base/divisor.h"

#ifndef __CUDACC_RTC__
#include <math.h>
#endif

typedef struct nz_vector3 {
    double axis[3];
} nz_vector3;

/* How many of `count` items fall in the part of at most `most` that starts at `first`. */
NZ_INLINE uint32_t nz_part_size(uint64_t count, uint64_t first, uint32_t most)
{
    return count - first < most ? (uint32_t)(count - first) : most;
}
