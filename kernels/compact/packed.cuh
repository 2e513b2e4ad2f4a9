/*
 * Tests on four 8-bit or two 16-bit samples at once, in plain integer arithmetic: Maxwell has no
 * packed compare. A "flag" is the top bit of a sample's place.
 */
#pragma once

#include "lib/cuda/compact_args.h"

namespace
{

/* Any function of three words, bit by bit, is one instruction. TABLE is its truth table. */
template <uint32_t TABLE> NZ_INLINE uint32_t logic(uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t result = 0;
#ifdef __CUDA_ARCH__
    asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(a), "r"(b), "r"(c), "n"(TABLE));
#else
    for (uint32_t row = 0; row < 8; row++)
        if (TABLE >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
#endif
    return result;
}

constexpr uint32_t A = 0xf0, B = 0xcc, C = 0xaa; /* the arguments' own truth tables */
constexpr uint32_t MAJORITY = (A & B) | (C & (A | B));

template <uint32_t SIZE> struct packed {
    static constexpr uint32_t FLAGS = SIZE == 1 ? 0x80808080U : 0x80008000U;

    /* The sum carries into a flag if the low bits reach the bound's; the top bits then decide. Only
     * the flags of the result mean anything. */
    NZ_INLINE uint32_t at_least(uint32_t samples, nz_packed_bound bound)
    {
        return logic<MAJORITY>((samples & ~FLAGS) + bound.addend, samples, bound.is_low);
    }

    NZ_INLINE uint32_t in_range(uint32_t samples, const nz_vector_args &test)
    {
        return logic<A & ~B & C>(at_least(samples, test.low), at_least(samples, test.beyond),
                                 FLAGS);
    }

    NZ_INLINE uint32_t larger_of(uint32_t a, uint32_t b)
    {
        uint32_t a_wins = logic<MAJORITY>((a | FLAGS) - (b & ~FLAGS), a, ~b) & FLAGS;
        return logic<(A & B) | (~A & C)>((a_wins - (a_wins >> (8 * SIZE - 1))) | a_wins, a, b);
    }

    NZ_INLINE uint32_t difference(uint32_t polarity, uint32_t samples, uint32_t reference)
    {
        uint32_t larger = larger_of(samples, reference);
        /* Never more than `larger`, so no sample borrows from its neighbour. */
        return larger - (polarity == NZ_POLARITY_BRIGHTER ? reference
                         : polarity == NZ_POLARITY_DARKER ? samples
                                                          : samples ^ reference ^ larger);
    }
};

/* From two words of nothing but byte flags, those eight in the top byte. No two terms of the
 * product meet. */
NZ_INLINE uint32_t gather_flags(uint32_t first, uint32_t second)
{
    return (first >> 4 | second) * 0x00204081U;
}

} // namespace
