/* From pixels to the camera's frame: x right, y down and z forward. */
#ifndef NONZERO_GEOMETRY_H
#define NONZERO_GEOMETRY_H

#include <nonzero/record.h>
#include <nonzero/settings.h>

NZ_BEGIN_DECLS

typedef struct nz_xyz {
    float x, y, z;
} nz_xyz;

/** What an nz_xyz means. */
typedef enum nz_units {
    NZ_UNITS_PIXELS = 1,   /**< With no calibration: the column, the row and 0. */
    NZ_UNITS_BEARINGS = 2, /**< With no `depth-scale`: where the undistorted ray has z = 1. */
    NZ_UNITS_METRES = 3,   /**< That ray, at z = the value times `depth-scale`. */
} nz_units;

/** A camera's calibration. It never changes, so any number of threads may use it. */
typedef struct nz_geometry nz_geometry;

/**
 * Reads the group "geometry" of `settings`, which may be NULL and is not kept, and any
 * `calibration` file. The others are refused without that or `intrinsics`. A `depth-scale` of 0 is
 * none.
 */
NZ_API nz_status nz_geometry_create(const nz_settings *settings, nz_geometry **geometry);

/** Accepts NULL. */
NZ_API void nz_geometry_destroy(nz_geometry *geometry);

/** 0 for NULL. */
NZ_API nz_units nz_geometry_units(const nz_geometry *geometry);

/**
 * Converts `count` items of an nz_points or an nz_blob_list, as `kind` says, from item `first` on.
 * It writes an nz_xyz every `stride` bytes of `xyz`, at any alignment; 0 means no gap. It takes no
 * memory, and an item's result does not depend on how the list is divided among calls.
 *
 * A blob lies at its weighted centroid, and its depth is the mean of its values. All three numbers
 * are NaN if the depth is not finite and above 0, or if the lens sends no ray to that pixel.
 */
NZ_API nz_status nz_geometry_convert(const nz_geometry *geometry, nz_record_kind kind,
                                     const void *list, uint32_t first, uint32_t count, void *xyz,
                                     size_t stride);

/**
 * Converts a whole list likewise, with a fourth float after each nz_xyz: the point's value, or the
 * mean of the blob's. `is_dense` says whether no place is NaN.
 */
NZ_API nz_status nz_geometry_cloud(const nz_geometry *geometry, nz_record_kind kind,
                                   const void *list, void *cloud, size_t stride, bool *is_dense);

NZ_END_DECLS

#endif
