/* Sums over all pairs of points, with no matrix of distances. */
#ifndef NONZERO_PAIRSUM_H
#define NONZERO_PAIRSUM_H

#include <nonzero/reduction.h>

NZ_BEGIN_DECLS

/** Holds points and sums over their pairs. One thread at a time. Only creating it takes memory. */
typedef struct nz_pairsum nz_pairsum;

/** Itemises what nz_pairsum_create() would take, as nz_plan_compactor() does. */
NZ_API nz_status nz_plan_pairsum(size_t max_points, const nz_settings *settings, nz_plan *plan);

/**
 * Allocates the plan. Of `settings`, which may be NULL and is not kept, it reads `backend`,
 * `threads`, `simd` and `memory-limit`.
 */
NZ_API nz_status nz_pairsum_create(size_t max_points, const nz_settings *settings,
                                   nz_pairsum **pairsum);

/** Accepts NULL. */
NZ_API void nz_pairsum_destroy(nz_pairsum *pairsum);

/**
 * Copies `count` points of 2 or 3 finite coordinates from host memory. `stride` is the bytes from
 * one point to the next, of either sign; 0 means no gap. After a failure it holds no points.
 */
NZ_API nz_status nz_pairsum_set_points(nz_pairsum *pairsum, const void *points, nz_real_type type,
                                       size_t count, uint32_t dimensions, ptrdiff_t stride);

/** Copies the x and y of a list's points. Their values play no part. */
NZ_API nz_status nz_pairsum_set_list(nz_pairsum *pairsum, const nz_points *list);

/**
 * Sums scale / (offset + distance)^power over all ordered pairs, a point with itself included.
 * `row_sums` receives each point's sum over its partners; it and `progress` may be NULL.
 *
 * Results are within 1e-6 of float64 arithmetic, relatively, and the same to the bit at any
 * thread count. A sum that is infinite or not real is NZ_ERROR_ARGUMENT. Failure writes nothing.
 */
NZ_API nz_status nz_pairsum_run(nz_pairsum *pairsum, double scale, double offset, double power,
                                double *sum, double *row_sums, nz_progress *progress, void *user);

/** The plan that was allocated. */
NZ_API const nz_plan *nz_pairsum_plan(const nz_pairsum *pairsum);

/** What runs the job, such as "cpu (avx2, 2 threads)" or "cuda (NVIDIA Tegra X1)". */
NZ_API const char *nz_pairsum_backend(const nz_pairsum *pairsum);

/** Why `backend=auto` did not take CUDA; NULL if it did, or if a back end was named. */
NZ_API const char *nz_pairsum_fallback(const nz_pairsum *pairsum);

NZ_END_DECLS

#endif
