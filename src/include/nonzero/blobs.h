/* Connected groups of points, and the centre of each row. Both run on the calling thread. */
#ifndef NONZERO_BLOBS_H
#define NONZERO_BLOBS_H

#include <nonzero/plan.h>
#include <nonzero/points.h>

NZ_BEGIN_DECLS

/** The `max_blobs` that the elements and the command use unless they are told another. */
#define NZ_USUAL_MAX_BLOBS 65536

/** Finds the blobs in frames of one size. One thread at a time. Only creating it takes memory. */
typedef struct nz_blobs nz_blobs;

/** Itemises what nz_blobs_create() would take, as nz_plan_compactor() does. */
NZ_API nz_status nz_plan_blobs(uint32_t width, uint32_t height, uint32_t max_blobs,
                               const nz_settings *settings, nz_plan *plan);

/**
 * Allocates the plan, for sides of up to 65,535. Of `settings`, which may be NULL and is not kept,
 * it reads the rows of the group "blobs", `memory-limit`, and `capacity` as the most points that
 * a frame will have. If they give `max-blobs`, the lower of that and `max_blobs` holds.
 */
NZ_API nz_status nz_blobs_create(uint32_t width, uint32_t height, uint32_t max_blobs,
                                 const nz_settings *settings, nz_blobs **blobs);

/** Accepts NULL. */
NZ_API void nz_blobs_destroy(nz_blobs *blobs);

/** 8, the default, joins pixels that meet at a corner; 4 does not. */
NZ_API nz_status nz_blobs_set_connectivity(nz_blobs *blobs, uint32_t connectivity);

/** Keeps only blobs within these inclusive areas; by default, 1 and UINT32_MAX. */
NZ_API nz_status nz_blobs_set_area(nz_blobs *blobs, uint32_t min_area, uint32_t max_area);

/**
 * Finds the blobs of a list that has coordinates, in the order of their first pixels.
 *
 * `found` is filled in as for a record of blobs: `values` holds `count` nz_blob items, valid until
 * the next search, and `total` counts all that passed the area filter. NZ_POINTS_TRUNCATED means
 * that they did not all fit, or that the list itself was truncated.
 *
 * With the setting `shapes`, `found->shapes` lasts as long. With `rows`, each row gives at most one
 * blob: of its runs of points that pass the area filter, the one with the most weight. A point then
 * weighs what its value is above the list's `bound`, or with none above the list's lowest value.
 *
 * Where the values give no centroid within a blob's box (they sum to zero, nearly cancel, or are
 * not finite), `x` and `y` are the plain centroid. NaN is the peak only if every value is NaN.
 */
NZ_API nz_status nz_blobs_find(nz_blobs *blobs, const nz_points *list, nz_points *found);

/** The same for the non-zero samples of a one-channel image in host memory. */
NZ_API nz_status nz_blobs_find_in_image(nz_blobs *blobs, const nz_image *image, nz_points *found);

/**
 * Writes, for each point of the last search, the index of its blob, or -1 if that was left out. An
 * image's points are its non-zero samples in row-major order. `count` must be how many there were.
 */
NZ_API nz_status nz_blobs_label(const nz_blobs *blobs, int32_t *labels, uint32_t count);

/** The plan that was allocated. */
NZ_API const nz_plan *nz_blobs_plan(const nz_blobs *blobs);

/**
 * Writes the value-weighted mean of x in each row to `centroids`, and the sum of the row's values
 * to `sums`, which may be NULL. Both have room for the frame's height. A row with no point gets
 * NaN, and one whose values give no centroid gets its plain mean. Takes no memory.
 */
NZ_API nz_status nz_row_centroids(const nz_points *list, double *centroids, double *sums);

/** The same for the non-zero samples of a one-channel image in host memory. */
NZ_API nz_status nz_row_centroids_in_image(const nz_image *image, double *centroids, double *sums);

NZ_END_DECLS

#endif
