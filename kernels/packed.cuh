/*
 * Tests on four 8-bit or two 16-bit samples at once, in plain integer arithmetic: Maxwell has no
 * packed compare. A "flag" is the top bit of a sample's place; the other bits mean nothing.
 */
#ifndef NZ_KERNELS_PACKED_CUH
#define NZ_KERNELS_PACKED_CUH

#include "cuda/compact_args.h"

namespace
{

constexpr uint32_t BYTE_FLAGS = 0x80808080U;

NZ_INLINE uint32_t majority(uint32_t a, uint32_t b, uint32_t c)
{
#ifdef __CUDA_ARCH__
    uint32_t result; /* spelt out, since `c` is uniform and tempts the compiler to split it up */
    asm("lop3.b32 %0, %1, %2, %3, 0xe8;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
    return result;
#else
    return (a & b) | (c & (a | b));
#endif
}

template <uint32_t SIZE> struct packed {
    static constexpr uint32_t FLAGS = SIZE == 1 ? BYTE_FLAGS : 0x80008000U;

    /* The sum carries into a flag if the low bits reach the bound's; the top bits then decide. */
    NZ_INLINE uint32_t at_least(uint32_t samples, nz_packed_bound bound)
    {
        return majority((samples & ~FLAGS) + bound.addend, samples, bound.is_low);
    }

    NZ_INLINE uint32_t in_range(uint32_t samples, const nz_vector_args &test)
    {
        return at_least(samples, test.low) & ~at_least(samples, test.beyond);
    }

    NZ_INLINE uint32_t difference(uint32_t polarity, uint32_t samples, uint32_t reference)
    {
        uint32_t flags =
            majority((samples | FLAGS) - (reference & ~FLAGS), samples, ~reference) & FLAGS;
        uint32_t not_darker = (flags - (flags >> (8 * SIZE - 1))) | flags;
        uint32_t larger = (samples & not_darker) | (reference & ~not_darker);
        /* Never more than `larger`, so no sample borrows from its neighbour. */
        return larger - (polarity == NZ_POLARITY_BRIGHTER ? reference
                         : polarity == NZ_POLARITY_DARKER ? samples
                                                          : samples ^ reference ^ larger);
    }
};

/* The flags of eight bytes, in the top byte. No two terms of the product meet. */
NZ_INLINE uint32_t gather_flags(uint32_t first, uint32_t second)
{
    return ((first & BYTE_FLAGS) >> 4 | (second & BYTE_FLAGS)) * 0x00204081U;
}

} // namespace

#endif
