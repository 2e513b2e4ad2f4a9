/* The points of a reduction, copied and checked: three doubles each. */
#pragma once

#include "lib/reductions/vector3.h"

#include <nonzero/reduction.h>

/* Above this, squares and products leave the range of a double. */
#define NZ_LARGEST_REAL 1e150

typedef struct nz_cloud {
    nz_vector3 *points;
    uint32_t count, capacity;
    uint32_t dimensions;  /* as given; a 2-D point is held as (x, y, 1) */
    nz_vector3 low, high; /* the bounding box, if there are points */
} nz_cloud;

nz_status nz_cloud_set_points(nz_cloud *cloud, const void *points, nz_real_type type, size_t count,
                              uint32_t dimensions, ptrdiff_t stride);
nz_status nz_cloud_set_list(nz_cloud *cloud, const nz_points *list);

nz_status nz_real_type_check(nz_real_type type);

/* Reads at any alignment. */
NZ_INLINE double nz_real_at(const void *numbers, nz_real_type type, size_t index)
{
    const uint8_t *at = (const uint8_t *)numbers + index * type;
    float narrow;
    double wide;
    if (type == NZ_REAL_FLOAT32) {
        memcpy(&narrow, at, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, at, sizeof wide);
    return wide;
}
