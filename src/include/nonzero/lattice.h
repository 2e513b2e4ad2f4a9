/* How many points each of many matrices maps onto the integer lattice. */
#ifndef NONZERO_LATTICE_H
#define NONZERO_LATTICE_H

#include <nonzero/reduction.h>

NZ_BEGIN_DECLS

/** Holds points and scores matrices by them. One thread at a time. Only creating it takes memory.
 */
typedef struct nz_lattice nz_lattice;

/** Itemises what nz_lattice_create() would take, which is the same for any number of matrices. */
NZ_API nz_status nz_plan_lattice(size_t max_points, const nz_settings *settings, nz_plan *plan);

/**
 * Allocates the plan. Of `settings`, which may be NULL and is not kept, it reads `backend`,
 * `threads`, `simd` and `memory-limit`.
 */
NZ_API nz_status nz_lattice_create(size_t max_points, const nz_settings *settings,
                                   nz_lattice **lattice);

/** Accepts NULL. */
NZ_API void nz_lattice_destroy(nz_lattice *lattice);

/**
 * Copies `count` points of 2 or 3 finite coordinates from host memory. `stride` is the bytes from
 * one point to the next, of either sign; 0 means no gap. After a failure it holds no points.
 * A 2-D point stands for (x, y, 1), so that a matrix can shift a dot grid as well as turn it.
 */
NZ_API nz_status nz_lattice_set_points(nz_lattice *lattice, const void *points, nz_real_type type,
                                       size_t count, uint32_t dimensions, ptrdiff_t stride);

/** Copies a list's points as (x, y, 1). Their values play no part. */
NZ_API nz_status nz_lattice_set_list(nz_lattice *lattice, const nz_points *list);

/**
 * For each of `count` finite 3x3 matrices M, one after another in row-major order in host memory,
 * writes to `scores` how many points p have M p at a Euclidean distance under `tolerance` from an
 * integer vector. `progress` may be NULL. After a failure the scores mean nothing.
 *
 * The scores are those of float64 arithmetic, on every back end.
 */
NZ_API nz_status nz_lattice_run(nz_lattice *lattice, const void *matrices, nz_real_type type,
                                size_t count, double tolerance, uint32_t *scores,
                                nz_progress *progress, void *user);

/** The plan that was allocated. */
NZ_API const nz_plan *nz_lattice_plan(const nz_lattice *lattice);

/** What runs the job, such as "cpu (avx2, 2 threads)" or "cuda (NVIDIA Tegra X1)". */
NZ_API const char *nz_lattice_backend(const nz_lattice *lattice);

/** Why `backend=auto` did not take CUDA; NULL if it did, or if a back end was named. */
NZ_API const char *nz_lattice_fallback(const nz_lattice *lattice);

NZ_END_DECLS

#endif
