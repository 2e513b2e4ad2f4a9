/* Division by a constant, as a multiplication and a shift (Granlund and Montgomery, 1994). */
#pragma once

#include "lib/base/portable.h"

typedef struct nz_divisor {
    uint32_t value, magic, shift;
} nz_divisor;

NZ_INLINE uint64_t nz_divide_up(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

#ifndef __CUDACC__
/* For dividends below 2^bits. The quotient is dividend * magic >> (bits + shift). */
NZ_INLINE nz_divisor nz_divisor_of(uint32_t value, uint32_t bits)
{
    uint32_t shift = value == 1 ? 0 : 32 - (uint32_t)__builtin_clz(value - 1);
    nz_divisor divisor = {value, (uint32_t)nz_divide_up((uint64_t)1 << (bits + shift), value),
                          shift};
    return divisor;
}
#endif
