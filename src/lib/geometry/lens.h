/* OpenCV's five-term model of a lens, and its inverse. Places are on the plane z = 1. */
#pragma once

#include "lib/base/portable.h"

#include <math.h>

typedef struct nz_lens {
    double k1, k2, p1, p2, k3;
    double fold; /* the squared radius at which the image stops growing, and the model with it */
} nz_lens;

typedef struct nz_place {
    double x, y;
} nz_place;

/* `terms` are K1,K2,P1,P2,K3. */
NZ_INLINE nz_lens nz_lens_of(const double *terms)
{
    nz_lens lens = {terms[0], terms[1], terms[2], terms[3], terms[4], .fold = 1e-4};
    /* A squared radius of 1e4 is 89.4 degrees from the axis. */
    while (lens.fold < 1e4 &&
           1 + lens.fold * (3 * lens.k1 + lens.fold * (5 * lens.k2 + lens.fold * 7 * lens.k3)) > 0)
        lens.fold *= 1.01;
    return lens;
}

/* The squared distance by which `ray` misses `seen`, and Newton's step to a better ray. */
NZ_INLINE double nz_lens_miss(const nz_lens *lens, nz_place ray, nz_place seen, nz_place *step)
{
    const double x = ray.x, y = ray.y, square = x * x + y * y;
    double gain = 1 + square * (lens->k1 + square * (lens->k2 + square * lens->k3));
    double slope = 2 * lens->k1 + square * (4 * lens->k2 + square * 6 * lens->k3);
    double shear = 2 * (lens->p1 * y + lens->p2 * x);
    double miss_x = seen.x - (x * (gain + shear) + lens->p2 * square);
    double miss_y = seen.y - (y * (gain + shear) + lens->p1 * square);

    double xx = gain + shear + slope * x * x + 4 * lens->p2 * x;
    double yy = gain + shear + slope * y * y + 4 * lens->p1 * y;
    double xy = slope * x * y + 2 * (lens->p1 * x + lens->p2 * y);
    double determinant = xx * yy - xy * xy, inverse = 1 / determinant;
    *step =
        (nz_place){(yy * miss_x - xy * miss_y) * inverse, (xx * miss_y - xy * miss_x) * inverse};
    return square < lens->fold && determinant > 0 ? miss_x * miss_x + miss_y * miss_y : INFINITY;
}

/* The ray that the lens bends to `seen`, or NaN. A step that does not help is halved. */
NZ_INLINE nz_place nz_lens_undistort(const nz_lens *lens, nz_place seen)
{
    /* Each step squares the miss, so the one after a miss of 1e-6 is exact in float32. */
    const double near_enough = 1e-6 * 1e-6;
    const int most_tries = 64;
    nz_place ray = {0, 0}, step = seen;
    double least = INFINITY;

    for (int tries = 0; tries < most_tries; tries++) {
        nz_place tried = {ray.x + step.x, ray.y + step.y}, next;
        double miss = nz_lens_miss(lens, tried, seen, &next);
        if (miss < near_enough)
            return (nz_place){tried.x + next.x, tried.y + next.y};
        if (miss < least) {
            least = miss;
            ray = tried;
            step = next;
        } else {
            step = (nz_place){step.x / 2, step.y / 2};
        }
    }
    return (nz_place){NAN, NAN};
}
