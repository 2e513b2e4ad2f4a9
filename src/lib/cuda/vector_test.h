/* A range in the form that vector kernels test. The host makes it, or with sigma a kernel does. */
#pragma once

#include "lib/rule/pixel.h"

/* Tests every packed sample for `>= bound` at once; see at_least() in the kernels. */
typedef struct nz_packed_bound {
    uint32_t addend, is_low;
} nz_packed_bound;

typedef struct nz_vector_test {
    nz_packed_bound low, beyond;
    nz_range range; /* for 32-bit samples */
    uint32_t flip;  /* all ones to keep what is out of range */
} nz_vector_test;

NZ_INLINE nz_packed_bound nz_packed_bound_of(uint32_t bound, uint32_t size)
{
    uint32_t half = size == 1 ? 0x80 : 0x8000, every_sample = size == 1 ? 0x01010101 : 0x00010001;
    bool is_low = bound < half;
    nz_packed_bound packed = {(half - (is_low ? bound : bound - half)) * every_sample,
                              is_low ? ~0U : 0};
    return packed;
}

/* With no reference, moves `shift` into the bounds, so that kernels test samples as stored. */
NZ_INLINE nz_range nz_stored_range(const nz_rule *rule, nz_range range)
{
    if (rule->shift == 0 || rule->reference != NZ_REFERENCE_NONE)
        return range;
    int64_t scale = (int64_t)1 << rule->shift;
    int64_t least = rule->type == NZ_I32 ? (int32_t)NZ_SIGN_BIT : 0;
    int64_t most = least + ((int64_t)1 << 8 * nz_type_size(rule->type)) - 1;
    int64_t first = (int32_t)range.low;
    int64_t low = first * scale, high = (first + range.span) * scale + scale - 1;
    bool misses = low > most || high < least;
    low = misses || low < least ? least : low;
    high = misses || high > most ? most : high;
    nz_range stored = {(uint32_t)low, (uint32_t)(high - low), (range.outside != 0) != misses};
    return stored;
}

NZ_INLINE nz_vector_test nz_vector_test_of(const nz_rule *rule, nz_range range)
{
    uint32_t size = nz_type_size(rule->type);
    range = nz_stored_range(rule, range);
    nz_vector_test test = {nz_packed_bound_of(range.low, size),
                           nz_packed_bound_of(range.low + range.span + 1, size), range,
                           (range.outside != 0) != (rule->invert != 0) ? ~0U : 0};
    return test;
}
