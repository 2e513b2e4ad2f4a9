/*
 * A table by radius gives a guess, and one of Newton's steps in float corrects it, in loops that
 * vectorise. The step's length checks the guess, and lens.h takes over where it is too long.
 * Multiply-adds are written out, so that a place gives the same bits in any lane or loop's tail.
 */
#include "lib/geometry/rays.h"

#include <float.h>

#define MOST_NOISE 4e-4 /* pixels that rounding to float may cost */
#define MOST_BEND 30    /* A sharper one would shorten the last step for the whole frame. */
#define CELL_SHIFT (FLT_MANT_DIG - 1 - NZ_OCTAVE_BITS)
#define BITS_OF_ONE 0x3f800000U

#ifdef __x86_64__
#define WITH_FMA __attribute__((target("avx2,fma")))
#define HAS_FMA (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#elif defined(__aarch64__)
#define WITH_FMA
#define HAS_FMA true
#else
#define WITH_FMA
#define HAS_FMA false
#endif

/* What the loops hand on. In one long loop, a processor would overlap too few places. */
typedef struct work {
    _Alignas(32) float seen_x[NZ_MOST_PLACES], seen_y[NZ_MOST_PLACES], seen_square[NZ_MOST_PLACES];
    nz_ray_cell cells[NZ_MOST_PLACES];
    float step_x[NZ_MOST_PLACES], step_y[NZ_MOST_PLACES], divisor[NZ_MOST_PLACES];
    float square[NZ_MOST_PLACES], excess[NZ_MOST_PLACES], slope[NZ_MOST_PLACES]; /* at the guess */
    int32_t is_sure[NZ_MOST_PLACES];
    uint8_t is_left[NZ_MOST_PLACES];
    size_t count;
} work;

/* Cells follow the floats from 1 on, so they widen outwards and need no size of frame. */
NZ_INLINE uint32_t cell_of(float square)
{
    uint32_t bits;
    memcpy(&bits, &(float){1 + square}, sizeof bits);
    uint32_t cell = (bits - BITS_OF_ONE) >> CELL_SHIFT;
    return cell < NZ_RAY_CELLS ? cell : NZ_RAY_CELLS - 1;
}

static void fill_cells(nz_rays *rays)
{
    nz_lens radial = rays->lens;
    radial.p1 = radial.p2 = 0;
    double inner = 0, inner_scale = 1;
    for (int cell = 0; cell < NZ_RAY_CELLS; cell++) {
        double outer = inner + ldexp(1, (cell >> NZ_OCTAVE_BITS) - NZ_OCTAVE_BITS);
        nz_place seen = {sqrt(outer)};
        double scale =
            inner < rays->reach ? nz_lens_undistort(&radial, seen, seen).x / seen.x : NAN;
        double rise = isnan(scale) ? 0 : (scale - inner_scale) / (outer - inner);
        rays->cells[cell] = (nz_ray_cell){(float)(inner_scale - inner * rise), (float)rise};
        inner_scale += rise * (outer - inner);
        inner = outer;
    }
}

/* Floats are trusted out to where the image all but stops growing, or a pole is near. */
static void find_limits(nz_rays *rays, double focal)
{
    const nz_lens *lens = &rays->lens;
    double trusted = 0, reach = 0, square = 1e-6, last_growth = 1, bend = 0.01;
    for (bool is_trusted = true; square < lens->fold;) {
        square = fmin(square * 1.01, lens->fold);
        double slope, gain = nz_lens_gain(lens, square, &slope), growth = gain + slope * square;
        double radius = sqrt(square), shear = 3 * hypot(lens->p1, lens->p2) * radius;
        double under = 1, rounded = 0; /* the gain's denominator, and the size of its sums */
        for (int i = 0; i < 4; i++) {
            double power = pow(square, i + 1), term = i < 3 ? lens->under[i] * power : 0;
            under += term;
            rounded += fabsf(rays->excess[i]) * power + fabs((gain - 1) * term);
        }
        rounded += fmax(growth - 1, 0) * under; /* The lens magnifies the ray's own rounding. */
        double rate = fmax(fabs(growth - last_growth) / (0.005 * radius), fabs(3 * slope * radius));
        is_trusted &= fmin(gain, growth) > 2 * shear + 0.02 && under > 0.01 && rate < MOST_BEND &&
                      focal * radius * rounded * FLT_EPSILON / 2 < MOST_NOISE * under;
        trusted = is_trusted ? radius : trusted;
        bend = is_trusted ? fmax(bend, rate + 2 * shear / radius) : bend;
        last_growth = growth;
        double seen = radius * (fabs(gain) + shear);
        reach = under > 0 ? fmax(reach, seen) : INFINITY;
    }
    /* A step leaves a miss of its square times half the bend, and must not cross the fold. */
    rays->last_step = (float)sqrt(MOST_NOISE / (focal * bend));
    rays->trusted = (float)pow(fmax(trusted - rays->last_step, 0), 2);
    rays->reach = (float)fmin(reach * reach * 1.0002, FLT_MAX); /* A peak may lie between steps. */
}

void nz_rays_init(nz_rays *rays, const double *terms, bool is_fisheye, double focal)
{
    const nz_lens lens = nz_lens_of(terms, is_fisheye, focal);
    *rays =
        (nz_rays){lens, is_fisheye, .has_fma = HAS_FMA, .p1 = (float)lens.p1, .p2 = (float)lens.p2};
    rays->excess[3] = (float)lens.over[3];
    for (int i = 0; i < 3; i++) {
        rays->excess[i] = (float)(lens.over[i] - lens.under[i]);
        rays->under[i] = (float)lens.under[i];
        rays->is_rational |= lens.under[i] != 0;
    }
    find_limits(rays, focal);
    fill_cells(rays);
}

NZ_INLINE float square_of(float x, float y)
{
    return fmaf(x, x, y * y);
}

NZ_INLINE float cubic(float s, float k0, float k1, float k2, float k3)
{
    return fmaf(fmaf(fmaf(k3, s, k2), s, k1), s, k0);
}

NZ_INLINE float quadratic(float s, float k0, float k1, float k2)
{
    return fmaf(fmaf(k2, s, k1), s, k0);
}

NZ_INLINE void look_up(const nz_rays *restrict rays, nz_pinhole pinhole, work *restrict w,
                       const float *x, const float *y)
{
    uint32_t indices[NZ_MOST_PLACES];
    for (size_t i = 0; i < w->count; i++) {
        w->seen_x[i] = (x[i] - pinhole.centre_x) * pinhole.per_column;
        w->seen_y[i] = (y[i] - pinhole.centre_y) * pinhole.per_row;
        w->seen_square[i] = w->seen_x[i] * w->seen_x[i] + w->seen_y[i] * w->seen_y[i];
        indices[i] = cell_of(w->seen_square[i]);
    }
    for (size_t i = 0, count = w->count; i < count; i++) /* or gcc reloads it after each copy */
        memcpy(&w->cells[i], &rays->cells[indices[i]], sizeof w->cells[i]);
}

/* The ray lies along the place, so only its scale is sought. */
NZ_INLINE bool through_fisheye(const nz_rays *restrict rays, work *restrict w, float *restrict x,
                               float *restrict y, const float *z)
{
    const float *k = rays->excess, last_step = rays->last_step / (float)NZ_WIDEST_ANGLE;
    float scales[NZ_MOST_PLACES];
    int32_t all = -1;

    for (size_t i = 0; i < w->count; i++) {
        float scale = fmaf(w->seen_square[i], w->cells[i].rise, w->cells[i].start);
        float s = scale * scale * w->seen_square[i];
        float miss = fmaf(-scale * s, cubic(s, k[0], k[1], k[2], k[3]), 1 - scale);
        float step = miss / fmaf(s, cubic(s, 3 * k[0], 5 * k[1], 7 * k[2], 9 * k[3]), 1);
        scales[i] = scale + step;
        w->is_sure[i] = ((s < rays->trusted) & (fabsf(step) < last_step)) ? -1 : 0;
        all &= w->is_sure[i];
    }
    for (size_t i = 0; i < w->count; i++) {
        /* nz_lens_tangent_ratio(), as 1 and a rest. */
        float scale = scales[i], s = scale * scale * w->seen_square[i];
        float rest = s * quadratic(s, 45045, -2772, 27) / cubic(s, 135135, -62370, 3150, -28);
        scale = fmaf(scale, rest, scale) * z[i];
        x[i] = w->seen_x[i] * scale;
        y[i] = w->seen_y[i] * scale;
    }
    return all;
}

/* It allows for the tangential terms to first order. */
NZ_INLINE void guess(const nz_rays *restrict rays, const work *w, float *restrict x,
                     float *restrict y)
{
    const float p1 = rays->p1, p2 = rays->p2;
    for (size_t i = 0; i < w->count; i++) {
        const float seen_x = w->seen_x[i], seen_y = w->seen_y[i], rise = w->cells[i].rise;
        float scale = fmaf(w->seen_square[i], rise, w->cells[i].start), squared = scale * scale;
        float shear = fmaf(-2 * p2, seen_x, -2 * p1 * seen_y) * squared;
        scale = fmaf(3 * w->seen_square[i] * rise, shear, scale);
        float along = fmaf(scale, shear, scale), aside = w->seen_square[i] * squared * scale;
        x[i] = fmaf(-p2, aside, seen_x * along);
        y[i] = fmaf(-p1, aside, seen_y * along);
    }
}

/* As nz_lens_gain(). */
NZ_INLINE void find_gains(const nz_rays *restrict rays, work *restrict w, const float *x,
                          const float *y, bool is_rational)
{
    const float *k = rays->excess, *b = rays->under;
    for (size_t i = 0; i < w->count; i++) {
        float s = w->square[i] = square_of(x[i], y[i]);
        float excess = s * quadratic(s, k[0], k[1], k[2]);
        float slope = quadratic(s, 2 * k[0], 4 * k[1], 6 * k[2]);
        if (is_rational) {
            float inverse = 1 / cubic(s, 1, b[0], b[1], b[2]);
            excess *= inverse;
            slope = fmaf(-excess, quadratic(s, 2 * b[0], 4 * b[1], 6 * b[2]), slope) * inverse;
        }
        w->excess[i] = excess;
        w->slope[i] = slope;
    }
}

/* As nz_lens_miss(), short of the division. */
NZ_INLINE void find_steps(const nz_rays *restrict rays, work *restrict w, const float *xs,
                          const float *ys)
{
    const float p1 = rays->p1, p2 = rays->p2;
    for (size_t i = 0; i < w->count; i++) {
        const float x = xs[i], y = ys[i], s = w->square[i], slope = w->slope[i];
        float excess = fmaf(2 * p2, x, fmaf(2 * p1, y, w->excess[i]));
        float miss_x = fmaf(-x, excess, fmaf(-p2, s, w->seen_x[i] - x));
        float miss_y = fmaf(-y, excess, fmaf(-p1, s, w->seen_y[i] - y));

        float xx = fmaf(fmaf(slope, x, 4 * p2), x, 1 + excess);
        float yy = fmaf(fmaf(slope, y, 4 * p1), y, 1 + excess);
        float xy = fmaf(slope, x * y, fmaf(2 * p2, y, 2 * p1 * x));
        w->step_x[i] = fmaf(-xy, miss_y, yy * miss_x);
        w->step_y[i] = fmaf(-xy, miss_x, xx * miss_y);
        w->divisor[i] = fmaf(-xy, xy, xx * yy);
    }
}

NZ_INLINE bool take_steps(const nz_rays *restrict rays, work *restrict w, float *restrict x,
                          float *restrict y, const float *z)
{
    int32_t all = -1;
    for (size_t i = 0; i < w->count; i++) {
        float inverse = 1 / w->divisor[i];
        float step_x = w->step_x[i] * inverse, step_y = w->step_y[i] * inverse;
        x[i] = (x[i] + step_x) * z[i];
        y[i] = (y[i] + step_y) * z[i];
        bool is_short = square_of(step_x, step_y) < rays->last_step * rays->last_step;
        w->is_sure[i] = (is_short & (w->square[i] < rays->trusted)) ? -1 : 0;
        all &= w->is_sure[i];
    }
    return all;
}

/* Of the places that are not sure, those with a depth and within reach are left to lens.h. */
NZ_INLINE void sort_out(const nz_rays *restrict rays, work *restrict w, float *restrict x,
                        float *restrict y, float *restrict z)
{
    for (size_t i = 0; i < w->count; i++) {
        bool is_lost = (w->seen_square[i] > rays->reach) | (z[i] != z[i]);
        x[i] = is_lost ? NAN : x[i];
        y[i] = is_lost ? NAN : y[i];
        z[i] = is_lost ? NAN : z[i];
        w->is_left[i] = !is_lost & !w->is_sure[i];
    }
}

/* Says whether it has done all the places. */
WITH_FMA static bool follow_quickly(const nz_rays *restrict rays, nz_pinhole pinhole,
                                    work *restrict w, float *restrict x, float *restrict y,
                                    float *restrict z)
{
    look_up(rays, pinhole, w, x, y);
    if (!rays->is_fisheye) {
        guess(rays, w, x, y);
        if (rays->is_rational)
            find_gains(rays, w, x, y, true);
        else
            find_gains(rays, w, x, y, false);
        find_steps(rays, w, x, y);
    }
    bool is_done =
        rays->is_fisheye ? through_fisheye(rays, w, x, y, z) : take_steps(rays, w, x, y, z);
    if (!is_done)
        sort_out(rays, w, x, y, z);
    return is_done;
}

static void follow_exactly(const nz_rays *rays, const work *w, size_t i, float *x, float *y,
                           float *z)
{
    double scale = w->cells[i].start + w->seen_square[i] * w->cells[i].rise;
    nz_place seen = {w->seen_x[i], w->seen_y[i]};
    nz_place ray = nz_lens_undistort(&rays->lens, seen, (nz_place){seen.x * scale, seen.y * scale});
    scale = rays->is_fisheye ? nz_lens_tangent_ratio(ray.x * ray.x + ray.y * ray.y) : 1;
    z[i] = isnan(ray.x) ? NAN : z[i];
    x[i] = (float)(ray.x * scale) * z[i];
    y[i] = (float)(ray.y * scale) * z[i];
}

void nz_rays_follow(const nz_rays *rays, nz_pinhole pinhole, float *x, float *y, float *z,
                    uint32_t count)
{
    work w;
    w.count = count;
    if (!rays->has_fma) {
        look_up(rays, pinhole, &w, x, y);
        memset(w.is_sure, 0, sizeof w.is_sure);
        sort_out(rays, &w, x, y, z);
    } else if (follow_quickly(rays, pinhole, &w, x, y, z)) {
        return;
    }
    for (const uint8_t *at = w.is_left; (at = memchr(at, 1, (size_t)(w.is_left + count - at)));
         at++)
        follow_exactly(rays, &w, (size_t)(at - w.is_left), x, y, z);
}
