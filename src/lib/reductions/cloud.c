#include "lib/reductions/cloud.h"

#include "lib/base/error.h"
#include "lib/blobs/runs.h"

nz_status nz_real_type_check(nz_real_type type)
{
    if (type != NZ_REAL_FLOAT32 && type != NZ_REAL_FLOAT64)
        return nz_fail(NZ_ERROR_ARGUMENT, "the type is %d, not NZ_REAL_FLOAT32 or NZ_REAL_FLOAT64",
                       (int)type);
    return NZ_OK;
}

static nz_status check_room(const nz_cloud *cloud, size_t count)
{
    if (count > cloud->capacity)
        return nz_fail(NZ_ERROR_LIMIT,
                       "there are %zu points, but the plan is for %u; plan for more", count,
                       cloud->capacity);
    return NZ_OK;
}

static void accept(nz_cloud *cloud, uint32_t count, uint32_t dimensions)
{
    cloud->count = count;
    cloud->dimensions = dimensions;
    if (count == 0)
        return;
    cloud->low = cloud->high = cloud->points[0];
    for (const nz_vector3 *point = cloud->points; point < cloud->points + count; point++)
        for (int k = 0; k < 3; k++) {
            cloud->low.axis[k] = fmin(cloud->low.axis[k], point->axis[k]);
            cloud->high.axis[k] = fmax(cloud->high.axis[k], point->axis[k]);
        }
}

nz_status nz_cloud_set_points(nz_cloud *cloud, const void *points, nz_real_type type, size_t count,
                              uint32_t dimensions, ptrdiff_t stride)
{
    cloud->count = 0;
    NZ_TRY(nz_real_type_check(type));
    if (dimensions != 2 && dimensions != 3)
        return nz_fail(NZ_ERROR_ARGUMENT, "the points have %u coordinates each, but need 2 or 3",
                       dimensions);
    NZ_TRY(check_room(cloud, count));
    if (count && !points)
        return nz_fail(NZ_ERROR_ARGUMENT, "the array of %zu points is NULL", count);
    stride = stride ? stride : (ptrdiff_t)dimensions * (ptrdiff_t)type;
    for (uint32_t i = 0; i < count; i++) {
        nz_vector3 *point = &cloud->points[i];
        point->axis[2] = 1;
        for (uint32_t k = 0; k < dimensions; k++) {
            point->axis[k] = nz_real_at((const uint8_t *)points + i * stride, type, k);
            if (!(fabs(point->axis[k]) <= NZ_LARGEST_REAL))
                return nz_fail(
                    NZ_ERROR_ARGUMENT,
                    "point %u has a coordinate of %g; each must be finite, and within %g", i,
                    point->axis[k], NZ_LARGEST_REAL);
        }
    }
    accept(cloud, (uint32_t)count, dimensions);
    return NZ_OK;
}

nz_status nz_cloud_set_list(nz_cloud *cloud, const nz_points *list)
{
    cloud->count = 0;
    NZ_REQUIRE(list);
    NZ_TRY(nz_list_check(list));
    NZ_TRY(check_room(cloud, list->count));
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t x, y;
        nz_list_position(list, i, &x, &y);
        cloud->points[i] = (nz_vector3){{x, y, 1}};
    }
    accept(cloud, list->count, 2);
    return NZ_OK;
}
