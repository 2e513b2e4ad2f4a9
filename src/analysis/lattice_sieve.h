/* The lattice rule in floats, for SIMD and for the kernel. */
#ifndef NZ_ANALYSIS_LATTICE_SIEVE_H
#define NZ_ANALYSIS_LATTICE_SIEVE_H

#include "analysis/lanes.h"
#include "analysis/lattice_rule.h"

/* Adds to `sum` the square of how far one row of a matrix puts the points from an integer. */
NZ_INLINE nz_floats nz_add_miss(nz_floats sum, const float *row, const nz_floats *point)
{
    nz_floats mapped = nz_fma(nz_all(row[2]), point[2],
                              nz_fma(nz_all(row[1]), point[1], nz_all(row[0]) * point[0]));
    nz_floats miss = mapped - nz_round(mapped);
    return nz_fma(miss, miss, sum);
}

/* The squared distance, less the sieve's `inner`: negative for a sure hit. */
NZ_INLINE nz_floats nz_sieve_excess(const nz_sieve *sieve, const nz_floats *point)
{
    nz_floats sum = nz_add_miss(nz_all(-sieve->inner), sieve->cells, point);
    return nz_add_miss(nz_add_miss(sum, sieve->cells + 3, point), sieve->cells + 6, point);
}

#endif
