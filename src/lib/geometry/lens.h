/*
 * OpenCV's models of a lens, and their inverse. Places are on the plane z = 1. A fisheye is the
 * same polynomial, of places whose radius is the ray's angle and not its tangent.
 */
#pragma once

#include "lib/base/portable.h"

#include <math.h>
#include <stdbool.h>

#define NZ_WIDEST_ANGLE 1.56 /* of a fisheye: 89.4 degrees from the axis */

typedef struct nz_lens {
    double over[4], under[3]; /* the radial gain's numerator and denominator, after their 1 */
    double p1, p2;
    double fold;  /* the squared radius at which the image stops growing, and the model with it */
    double close; /* the squared miss at which a search ends */
} nz_lens;

typedef struct nz_place {
    double x, y;
} nz_place;

/* The radial gain at a squared radius, and twice its derivative. */
NZ_INLINE double nz_lens_gain(const nz_lens *lens, double square, double *slope)
{
    const double *a = lens->over, *b = lens->under, s = square;
    double inverse = 1 / (1 + s * (b[0] + s * (b[1] + s * b[2])));
    double gain = (1 + s * (a[0] + s * (a[1] + s * (a[2] + s * a[3])))) * inverse;
    double rise = a[0] + s * (2 * a[1] + s * (3 * a[2] + s * 4 * a[3]));
    *slope = 2 * (rise - gain * (b[0] + s * (2 * b[1] + s * 3 * b[2]))) * inverse;
    return gain;
}

/* `k` is K1,K2,P1,P2,K3,K4,K5,K6, or a fisheye's K1,K2,K3,K4. `focal` is in pixels. */
NZ_INLINE nz_lens nz_lens_of(const double *k, bool is_fisheye, double focal)
{
    nz_lens lens = is_fisheye ? (nz_lens){{k[0], k[1], k[2], k[3]}}
                              : (nz_lens){{k[0], k[1], k[4]}, {k[5], k[6], k[7]}, k[2], k[3]};
    const double widest = is_fisheye ? NZ_WIDEST_ANGLE * NZ_WIDEST_ANGLE : 1e4;
    /* A fitted ratio may have a root and a pole that all but cancel, so one fall is no fold. */
    double square = 1e-4, last = 0, slope;
    for (int falls = 0; falls < 4 && square < widest;) {
        double radius = sqrt(square) * nz_lens_gain(&lens, square, &slope);
        falls = radius > last ? 0 : falls + 1;
        last = radius;
        square *= 1.01;
        lens.fold = falls ? lens.fold : fmin(square, widest);
    }
    lens.close = pow(1e-5 / fmax(focal, 1000), 2);
    return lens;
}

/* tan(angle) / angle, by Lambert's continued fraction, within 1e-8 radians up to a right angle. */
NZ_INLINE double nz_lens_tangent_ratio(double squared_angle)
{
    const double s = squared_angle;
    return (135135 - s * (17325 - s * (378 - s))) / (135135 - s * (62370 - s * (3150 - s * 28)));
}

/* The squared distance by which `ray` misses `seen`, and Newton's step to a better ray. */
NZ_INLINE double nz_lens_miss(const nz_lens *lens, nz_place ray, nz_place seen, nz_place *step)
{
    const double x = ray.x, y = ray.y, square = x * x + y * y;
    double slope, gain = nz_lens_gain(lens, square, &slope);
    double shear = 2 * (lens->p1 * y + lens->p2 * x);
    double miss_x = seen.x - (x * (gain + shear) + lens->p2 * square);
    double miss_y = seen.y - (y * (gain + shear) + lens->p1 * square);

    double xx = gain + shear + slope * x * x + 4 * lens->p2 * x;
    double yy = gain + shear + slope * y * y + 4 * lens->p1 * y;
    double xy = slope * x * y + 2 * (lens->p1 * x + lens->p2 * y);
    double determinant = xx * yy - xy * xy, inverse = 1 / determinant;
    *step =
        (nz_place){(yy * miss_x - xy * miss_y) * inverse, (xx * miss_y - xy * miss_x) * inverse};
    /* Beside a pole the gain may be negative, and the ray then lies opposite its place. */
    bool is_unfolded = square < lens->fold && determinant > 0 && gain > 0;
    return is_unfolded ? miss_x * miss_x + miss_y * miss_y : INFINITY;
}

/* The ray that the lens bends to `seen`, or NaN. A step that does not help is halved. */
NZ_INLINE nz_place nz_lens_undistort(const nz_lens *lens, nz_place seen, nz_place guess)
{
    const int most_tries = 64;
    nz_place ray = {0, 0}, step = guess;
    double least = INFINITY;

    for (int tries = 0; tries < most_tries; tries++) {
        nz_place tried = {ray.x + step.x, ray.y + step.y}, next;
        double miss = nz_lens_miss(lens, tried, seen, &next);
        if (miss < lens->close) /* Beside a pole, steps are short however wide the miss. */
            return tried;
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
