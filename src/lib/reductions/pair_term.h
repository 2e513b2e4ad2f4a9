/* The term in floats, for SIMD and for the kernels. */
#pragma once

#include "lib/reductions/lanes.h"
#include "lib/reductions/pair_law.h"

#define NZ_MANTISSA_BITS 23
#define NZ_BITS_OF_ROOT_HALF 0x3f3504f3

/* See nz_pair_split(). */
typedef struct nz_split_points {
    nz_floats high[3], low[3];
} nz_split_points;

NZ_INLINE nz_floats nz_pair_gap(const nz_split_points *a, const nz_split_points *b, int axis)
{
    return (a->high[axis] - b->high[axis]) + (a->low[axis] - b->low[axis]);
}

/* For `halves` from 1 to 7. */
NZ_INLINE nz_floats nz_power_by_halves(nz_floats base, uint32_t halves, bool is_inverse)
{
    nz_floats product = halves & 1 ? nz_sqrt(base) : nz_all(1.0F);
    if (halves & 2)
        product *= base;
    if (halves & 4)
        product *= base * base;
    return is_inverse ? 1.0F / product : product;
}

/* log2(1 + f) for 1 + f between the roots of a half and of two, to 1e-8: a Chebyshev fit. */
NZ_INLINE nz_floats nz_log2_near_one(nz_floats f)
{
    nz_floats sum = nz_fma(nz_all(-0.107497895F), f, nz_all(0.184760335F));
    sum = nz_fma(sum, f, nz_all(-0.191388377F));
    sum = nz_fma(sum, f, nz_all(0.204857648F));
    sum = nz_fma(sum, f, nz_all(-0.239608122F));
    sum = nz_fma(sum, f, nz_all(0.288552561F));
    sum = nz_fma(sum, f, nz_all(-0.360696542F));
    sum = nz_fma(sum, f, nz_all(0.48089852F));
    sum = nz_fma(sum, f, nz_all(-0.721347354F));
    return nz_fma(sum, f, nz_all(1.44269504F)) * f;
}

/* 2^r for r within a half of zero, to 1e-8: a Chebyshev fit. */
NZ_INLINE nz_floats nz_exp2_near_zero(nz_floats r)
{
    nz_floats sum = nz_fma(nz_all(0.00015453362F), r, nz_all(0.00133910932F));
    sum = nz_fma(sum, r, nz_all(0.00961808218F));
    sum = nz_fma(sum, r, nz_all(0.0555035668F));
    sum = nz_fma(sum, r, nz_all(0.240226508F));
    sum = nz_fma(sum, r, nz_all(0.693147188F));
    return nz_fma(sum, r, nz_all(1.0F));
}

/*
 * The base and the result must be normal floats. The whole part of the logarithm is kept apart
 * from its fraction: rounded together, they would lose a bit for each doubling of it.
 */
NZ_INLINE nz_floats nz_power_by_series(nz_floats base, const nz_pair_law *law)
{
    const int32_t one_octave = 1 << NZ_MANTISSA_BITS;
    nz_ints octaves = (nz_float_bits(base) - NZ_BITS_OF_ROOT_HALF) >> NZ_MANTISSA_BITS;
    nz_floats near_one = nz_bits_float(nz_float_bits(base) - octaves * one_octave);
    nz_floats whole = nz_to_floats(octaves), fraction = nz_log2_near_one(near_one - 1.0F);

    /* Adding this leaves the nearest integer in the low bits. */
    const nz_floats shifter = nz_all(12582912.0F), exponent = nz_all(law->nearest_exponent);
    nz_floats shifted = nz_fma(exponent, whole + fraction, shifter);
    nz_floats rest = nz_fma(nz_all(law->exponent_high), whole, shifter - shifted);
    rest = nz_fma(nz_all(law->exponent_low), whole, nz_fma(exponent, fraction, rest));
    nz_ints scale = (nz_float_bits(shifted) - nz_float_bits(shifter)) * one_octave;
    return nz_bits_float(nz_float_bits(nz_exp2_near_zero(rest)) + scale);
}

NZ_INLINE nz_floats nz_pair_term(const nz_pair_law *law, const nz_split_points *a,
                                 const nz_split_points *b, bool has_z, nz_pair_method method)
{
    nz_floats x = nz_pair_gap(a, b, 0), y = nz_pair_gap(a, b, 1);
    nz_floats square = nz_fma(y, y, x * x);
    if (has_z) {
        nz_floats z = nz_pair_gap(a, b, 2);
        square = nz_fma(z, z, square);
    }
    nz_floats base = nz_sqrt(square) + law->unit_offset;
    return method == NZ_PAIR_HALVES ? nz_power_by_halves(base, law->halves, law->is_inverse)
                                    : nz_power_by_series(base, law);
}
