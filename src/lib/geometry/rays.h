/* The inverse of a lens for many places at once. */
#pragma once

#include "lib/geometry/lens.h"

#define NZ_MOST_PLACES 256 /* in one call */
#define NZ_OCTAVE_BITS 8
#define NZ_RAY_CELLS (5 << NZ_OCTAVE_BITS)

/* Over one cell of squared radii, a ray is near the place times `start + square * rise`. */
typedef struct nz_ray_cell {
    float start, rise;
} nz_ray_cell;

/* From pixels to places. */
typedef struct nz_pinhole {
    float centre_x, centre_y, per_column, per_row;
} nz_pinhole;

typedef struct nz_rays {
    nz_lens lens;
    bool is_fisheye, is_rational, has_fma;
    /* The gain is 1 + excess / under. Its 1 stays out of the sums, whose rounding it would swell.
     */
    float excess[4], under[3], p1, p2;
    float trusted;   /* the squared radius of rays up to which floats are enough */
    float last_step; /* the longest that leaves no miss to speak of */
    float reach;     /* the squared radius of places beyond which no ray is seen */
    nz_ray_cell cells[NZ_RAY_CELLS];
} nz_rays;

/* The other arguments are nz_lens_of()'s. */
void nz_rays_init(nz_rays *rays, const double *terms, bool is_fisheye, double focal);

/* Moves each pixel along its ray to the depth `z`. All three become NaN if it has no ray. */
void nz_rays_follow(const nz_rays *rays, nz_pinhole pinhole, float *x, float *y, float *z,
                    uint32_t count);
