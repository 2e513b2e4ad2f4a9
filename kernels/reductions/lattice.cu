/* Lattice scores. A thread keeps one matrix in registers while its block shares a tile of points.
 */
#include "lib/reductions/lanes.h"
#include "lib/reductions/lattice_rule.h"

namespace
{

/* Padded, so that one load from shared memory fetches it. */
struct __align__(16) float_point
{
    float axis[3];
};

/* Adds to `sum` the square of how far one row of a matrix puts the point from an integer. */
NZ_INLINE float add_miss(float sum, const float *row, const float *point)
{
    float mapped = fmaf(row[2], point[2], fmaf(row[1], point[1], row[0] * point[0]));
    float miss = mapped - nz_round(mapped);
    return fmaf(miss, miss, sum);
}

/* The squared distance, less `inner`: negative for a sure hit. */
NZ_INLINE float excess_of(const nz_rough_matrix *rough, const float *point)
{
    float sum = add_miss(-rough->inner, rough->cells, point);
    return add_miss(add_miss(sum, rough->cells + 3, point), rough->cells + 6, point);
}

/* Out of line: it is rare, and its doubles would take the registers of the loop that calls it. */
__device__ __noinline__ bool is_hit(const nz_matrix *matrix, const nz_vector3 *point, double limit)
{
    return nz_is_hit(matrix, point, limit);
}

} // namespace

extern "C" __global__ void __launch_bounds__(NZ_LATTICE_BLOCK_MATRICES)
    nz_lattice_scores(const nz_lattice_args args)
{
    __shared__ float_point tile[NZ_LATTICE_BLOCK_POINTS];
    const uint32_t tiles = (uint32_t)nz_divide_up(args.point_count, NZ_LATTICE_BLOCK_POINTS);
    const uint32_t first = blockIdx.x % tiles * NZ_LATTICE_BLOCK_POINTS;
    const uint32_t count = nz_part_size(args.point_count, first, NZ_LATTICE_BLOCK_POINTS);
    const nz_vector3 *points = args.points + first;
    for (uint32_t i = threadIdx.x; i < count; i += NZ_LATTICE_BLOCK_MATRICES)
        for (int k = 0; k < 3; k++)
            tile[i].axis[k] = (float)points[i].axis[k];
    __syncthreads();

    const uint32_t index = blockIdx.x / tiles * NZ_LATTICE_BLOCK_MATRICES + threadIdx.x;
    if (index >= args.matrix_count)
        return;
    const nz_matrix *matrix = &args.matrices[index];
    const nz_rough_matrix rough = nz_rough_matrix_of(matrix, &args.rule);
    /* As words, negative floats are the largest, and the others keep their order. */
    const uint32_t doubt = rough.doubt < 0 ? 0xffffffffU : nz_float_bits(rough.doubt);
    uint32_t hits = 0;
#pragma unroll 4
    for (uint32_t i = 0; i < count; i++) {
        const float_point point = tile[i];
        const uint32_t excess = nz_float_bits(excess_of(&rough, point.axis));
        hits += excess <= doubt ? is_hit(matrix, &points[i], args.rule.limit) : excess >> 31;
    }
    if (hits)
        atomicAdd(&args.scores[index], hits);
}
