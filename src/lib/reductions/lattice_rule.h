/*
 * Whether a matrix maps a point near an integer vector. Doubles define the answer. Floats settle
 * every point that is further from the tolerance than their rounding could carry it, which leaves
 * doubles a few in a million.
 */
#pragma once

#include "lib/reductions/vector3.h"

typedef struct nz_matrix {
    double cells[9]; /* row-major */
} nz_matrix;

typedef struct nz_lattice_rule {
    double limit;     /* the least squared distance whose root is not under the tolerance */
    float tolerance;  /* at most 1, which every point passes */
    float extents[3]; /* the points' largest size on each axis, plus NZ_UNDERFLOW_GUARD */
} nz_lattice_rule;

/* A matrix in floats, and the squared distances between which they cannot be trusted. */
typedef struct nz_rough_matrix {
    float cells[9];
    float reach; /* no mapped coordinate is larger */
    float outer; /* the distance beyond which a point is surely a miss */
    float inner; /* below it, a point is surely a hit */
    float doubt; /* from inner + doubt on, surely a miss; negative if floats can tell nothing */
} nz_rough_matrix;

/* Added to sizes, so that bounds on relative error also cover numbers too small for a float. */
#define NZ_UNDERFLOW_GUARD 1e-15F
/* A product's two factors are rounded, and then three sums: five times 2^-24, with room to spare.
 */
#define NZ_COORDINATE_ERROR 3.3e-7F
/* For the roundings of the tolerance and of the squares, relative to the distance. */
#define NZ_DISTANCE_ERROR 1e-6F
#define NZ_LARGEST_ROUGH_ERROR 0.25F

NZ_INLINE bool nz_is_hit(const nz_matrix *matrix, const nz_vector3 *point, double limit)
{
    double square = 0;
    for (const double *row = matrix->cells; row < matrix->cells + 9; row += 3) {
        double mapped = row[0] * point->axis[0] + row[1] * point->axis[1] + row[2] * point->axis[2];
        double miss = mapped - rint(mapped);
        square += miss * miss;
    }
    return square < limit;
}

NZ_INLINE nz_rough_matrix nz_rough_matrix_of(const nz_matrix *matrix, const nz_lattice_rule *rule)
{
    nz_rough_matrix rough;
    float reach = 0;
    for (int i = 0; i < 9; i++) {
        rough.cells[i] = (float)matrix->cells[i];
        reach += (fabsf(rough.cells[i]) + NZ_UNDERFLOW_GUARD) * rule->extents[i % 3];
    }
    float error =
        reach * NZ_COORDINATE_ERROR + rule->tolerance * NZ_DISTANCE_ERROR + NZ_UNDERFLOW_GUARD;
    float inner = rule->tolerance > error ? rule->tolerance - error : 0;
    float outer = rule->tolerance + error;
    bool is_usable = error < NZ_LARGEST_ROUGH_ERROR;
    rough.reach = reach;
    rough.outer = outer;
    rough.inner = inner * inner;
    rough.doubt = is_usable ? outer * outer - rough.inner : -1;
    return rough;
}

#define NZ_LATTICE_BLOCK_MATRICES 128
#define NZ_LATTICE_BLOCK_POINTS 256

/* One launch adds, to each of these matrices' scores, its hits among these points. */
typedef struct nz_lattice_args {
    nz_lattice_rule rule;
    const nz_matrix *matrices;
    const nz_vector3 *points;
    uint32_t *scores;
    uint32_t matrix_count, point_count;
} nz_lattice_args;
