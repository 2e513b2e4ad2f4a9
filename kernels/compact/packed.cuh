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
    asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(a), "r"(b), "r"(c), "n"(TABLE & 0xff));
#else
    for (uint32_t row = 0; row < 8; row++)
        if (TABLE >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
#endif
    return result;
}

constexpr uint32_t A = 0xf0, B = 0xcc, C = 0xaa; /* the arguments' own truth tables */
constexpr uint32_t MAJORITY = (A & B) | (C & (A | B));
constexpr uint32_t CHOICE = (A & B) | (~A & C);

template <uint32_t SIZE> struct packed {
    static constexpr uint32_t FLAGS = SIZE == 1 ? 0x80808080U : 0x80008000U;
    static constexpr uint32_t ONES = FLAGS >> (8 * SIZE - 1);

    NZ_INLINE uint32_t not_zero(uint32_t samples)
    {
        return logic<(A | B) & C>((samples & ~FLAGS) + ~FLAGS, samples, FLAGS);
    }

    /* The sum carries into a flag if the low bits reach the bound's; the top bits then decide. Only
     * the flags of the result mean anything. */
    NZ_INLINE uint32_t at_least(uint32_t samples, nz_packed_bound bound)
    {
        return logic<MAJORITY>((samples & ~FLAGS) + bound.addend, samples, bound.is_low);
    }

    NZ_INLINE uint32_t in_range(uint32_t samples, const nz_vector_test &test)
    {
        return logic<A & ~B & C>(at_least(samples, test.low), at_least(samples, test.beyond),
                                 FLAGS);
    }

    /* Flags set where a >= b. The other bits mean nothing. */
    NZ_INLINE uint32_t compare(uint32_t a, uint32_t b)
    {
        return logic<(A & B) | (~C & (A | B))>((a | FLAGS) - (b & ~FLAGS), a, b);
    }

    NZ_INLINE uint32_t reaches(uint32_t a, uint32_t b)
    {
        return compare(a, b) & FLAGS;
    }

    NZ_INLINE uint32_t ones_at(uint32_t flags)
    {
        return flags >> (8 * SIZE - 1);
    }

    /* Copies each flag to its whole sample. */
    NZ_INLINE uint32_t filled(uint32_t word)
    {
#ifdef __CUDA_ARCH__
        uint32_t result; /* __byte_perm() hides the instruction's copying of signs */
        asm("prmt.b32 %0, %1, 0, %2;" : "=r"(result) : "r"(word), "n"(SIZE == 1 ? 0xba98 : 0xbb99));
        return result;
#else
        return ones_at(word & FLAGS) * (~0U >> (32 - 8 * SIZE));
#endif
    }

    NZ_INLINE uint32_t larger_of(uint32_t a, uint32_t b)
    {
        return logic<CHOICE>(filled(compare(a, b)), a, b);
    }

    NZ_INLINE uint32_t smaller_of(uint32_t a, uint32_t b)
    {
        return logic<CHOICE>(filled(compare(a, b)), b, a);
    }

    /* Where the two are equal, what the sum carries out the difference borrows back. */
    NZ_INLINE uint32_t step_towards(uint32_t values, uint32_t targets)
    {
        return values + ones_at(reaches(targets, values)) - ones_at(reaches(values, targets));
    }

    /* nz_next_spread() */
    NZ_INLINE uint32_t next_spread(uint32_t spreads, uint32_t samples, uint32_t levels)
    {
        constexpr uint32_t THIRDS = 0x55555555U;
        uint32_t distances = distance(samples, levels);
        uint32_t low_bits = distances & ~FLAGS;
        uint32_t too_far =
            filled(logic<(A | B) & C>(low_bits + (~FLAGS - THIRDS), distances, FLAGS));
        uint32_t zeros = logic<~(A | B) & C>(low_bits + (FLAGS - ONES), distances, FLAGS);
        return step_towards(spreads, (distances & ~too_far) * 3 | too_far | ones_at(zeros));
    }

    NZ_INLINE uint32_t distance(uint32_t a, uint32_t b)
    {
#ifdef __CUDA_ARCH__
        if (SIZE == 1) { /* the one packed operation that Maxwell has */
            uint32_t result;
            asm("vabsdiff4.u32.u32.u32 %0, %1, %2, %2;" : "=r"(result) : "r"(a), "r"(b));
            return result;
        }
#endif
        return difference(NZ_POLARITY_BOTH, a, b);
    }

    NZ_INLINE uint32_t difference(uint32_t polarity, uint32_t samples, uint32_t reference)
    {
        const uint32_t is_brighter = filled(compare(samples, reference));
        const uint32_t takes_reference =
            logic<(A & B) | C>(is_brighter, polarity == NZ_POLARITY_DARKER ? 0 : ~0U,
                               polarity == NZ_POLARITY_BRIGHTER ? ~0U : 0);
        /* The first is the larger, so no sample borrows from its neighbour. */
        return logic<CHOICE>(is_brighter, samples, reference) -
               logic<CHOICE>(takes_reference, reference, samples);
    }
};

/* Adds each half of `halves`, times `factor`, to its sum. Maxwell's own product is of 16 bits. */
NZ_INLINE void add_products(uint32_t halves, uint16_t factor, uint32_t &low_sum, uint32_t &high_sum)
{
#ifdef __CUDA_ARCH__
    asm("{ .reg .u16 low, high; mov.b32 {low, high}, %4;"
        "  mad.wide.u16 %0, low, %5, %2; mad.wide.u16 %1, high, %5, %3; }"
        : "=r"(low_sum), "=r"(high_sum)
        : "r"(low_sum), "r"(high_sum), "r"(halves), "h"(factor));
#else
    low_sum += (halves & 0xffff) * factor;
    high_sum += (halves >> 16) * factor;
#endif
}

/* From two words of nothing but byte flags, those eight in the top byte. No two terms of the
 * product meet. */
NZ_INLINE uint32_t gather_flags(uint32_t first, uint32_t second)
{
    return (first >> 4 | second) * 0x00204081U;
}

} // namespace
