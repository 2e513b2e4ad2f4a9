/* One pair's term, (offset + distance)^exponent, as the host and the kernels both see it. */
#pragma once

#include "lib/reductions/vector3.h"

typedef enum nz_pair_method {
    NZ_PAIR_HALVES, /* floats; a whole or half exponent, by products and a square root */
    NZ_PAIR_SERIES, /* floats; any small exponent, by a logarithm and an exponential */
    NZ_PAIR_DOUBLE, /* whatever floats cannot do to 1e-6 */
} nz_pair_method;

typedef struct nz_pair_law {
    double offset, exponent;
    uint32_t halves; /* twice the exponent's size, if that is a small whole number; else 0 */

    /* Floats measure from `origin`, in a unit that brings offset + distance to at most 1. */
    nz_vector3 origin;
    double per_unit;
    float unit_offset;
    float exponent_high, exponent_low; /* the first has so few bits that products are exact */
    float nearest_exponent;
    uint32_t is_inverse; /* the exponent is negative */
} nz_pair_law;

/* A coordinate as the sum of two floats, so that close points far from the origin stay apart. */
NZ_INLINE void nz_pair_split(const nz_pair_law *law, const nz_vector3 *point, int axis, float *high,
                             float *low)
{
    double coordinate = (point->axis[axis] - law->origin.axis[axis]) * law->per_unit;
    *high = (float)coordinate;
    *low = (float)(coordinate - *high);
}

NZ_INLINE double nz_pair_term_double(const nz_pair_law *law, const nz_vector3 *a,
                                     const nz_vector3 *b)
{
    double x = a->axis[0] - b->axis[0], y = a->axis[1] - b->axis[1], z = a->axis[2] - b->axis[2];
    double base = law->offset + sqrt(x * x + y * y + z * z);
    if (law->halves == 0)
        return pow(base, law->exponent);
    double product = law->halves & 1 ? sqrt(base) : 1;
    for (uint32_t whole = law->halves / 2; whole; whole /= 2) {
        product *= whole & 1 ? base : 1;
        base *= base;
    }
    return law->is_inverse ? 1 / product : product;
}

#define NZ_PAIR_BLOCK_THREADS 128

/* One launch adds, to each of these rows' sums, its terms with these columns. */
typedef struct nz_pair_args {
    nz_pair_law law;
    const nz_vector3 *rows, *columns;
    double *sums;
    uint32_t row_count, column_count;
} nz_pair_args;
