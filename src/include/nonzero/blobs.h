/* Connected groups of points, and the centre of each row. Both run on the calling thread. */
#ifndef NONZERO_BLOBS_H
#define NONZERO_BLOBS_H

#include <nonzero/plan.h>
#include <nonzero/points.h>

NZ_BEGIN_DECLS

/** Finds the blobs in frames of one size. One thread at a time. Only creating it takes memory. */
typedef struct nz_blobs nz_blobs;

/** Itemises what nz_blobs_create() would take, as nz_plan_compactor() does. */
NZ_API nz_status nz_plan_blobs(uint32_t width, uint32_t height, const nz_settings *settings,
                               nz_plan *plan);

/**
 * Allocates the plan, for sides of up to 65,535. Of `settings`, which may be NULL and is not kept,
 * it reads the group "blobs", `memory-limit`, and `capacity` as the most points that
 * a frame will have. For lists of classes, give it `classes` or `by-value` too. `ids` is planned
 * here, but only a processor follows blobs from frame to frame.
 */
NZ_API nz_status nz_blobs_create(uint32_t width, uint32_t height, const nz_settings *settings,
                                 nz_blobs **blobs);

/** Accepts NULL. */
NZ_API void nz_blobs_destroy(nz_blobs *blobs);

/** Takes all of the live blob settings from `settings`, or none if it fails. Allocates nothing. */
NZ_API nz_status nz_blobs_update(nz_blobs *blobs, const nz_settings *settings);

/**
 * Finds the blobs of a list that has coordinates, in the order that `order` asks for.
 *
 * The arrays of `found` last until the next search. NZ_POINTS_TRUNCATED means that the blobs did
 * not all fit, or that the list itself was truncated.
 *
 * With `rows`, each row gives at most one
 * blob: of its runs of points that pass the area filter, the one with the most weight. A point then
 * weighs what its value is above the list's `bound`, or with none above the list's lowest value.
 *
 * Where the values give no centroid within a blob's box (they sum to zero, nearly cancel, or are
 * not finite), `x` and `y` are the plain centroid. NaN is the peak only if every value is NaN.
 */
NZ_API nz_status nz_blobs_find(nz_blobs *blobs, const nz_points *list, nz_blob_list *found);

/** The same for the non-zero samples of a one-channel image in host memory. */
NZ_API nz_status nz_blobs_find_in_image(nz_blobs *blobs, const nz_image *image,
                                        nz_blob_list *found);

/**
 * Writes, for each point of the last search, the index of its blob, or -1 if that was left out. An
 * image's points are its non-zero samples in row-major order. `count` must be how many there were.
 */
NZ_API nz_status nz_blobs_label(const nz_blobs *blobs, int32_t *labels, uint32_t count);

/** The most blobs that a search can give: `max-blobs`, or fewer if no frame could hold so many. */
NZ_API uint32_t nz_blobs_capacity(const nz_blobs *blobs);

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
