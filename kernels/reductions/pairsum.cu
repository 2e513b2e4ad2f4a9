/* Pair sums. A thread keeps one row's sum while its block takes the columns a tile at a time. */
#include "lib/reductions/pair_term.h"

namespace
{

constexpr uint32_t TILE = NZ_PAIR_BLOCK_THREADS;
constexpr uint32_t GROUP = 4;

/* Padded, so that two loads from shared memory fetch it. */
struct __align__(16) column
{
    nz_split_points point;
};

/* Kahan's: as good as a double here, which would cost a Jetson 32 times as much. */
struct careful_sum {
    float sum, excess;

    __device__ __forceinline__ void add(float value)
    {
        const float wanted = value - excess, next = sum + wanted;
        excess = (next - sum) - wanted;
        sum = next;
    }
};

NZ_INLINE nz_split_points split(const nz_pair_law &law, const nz_vector3 &point)
{
    nz_split_points parts;
#pragma unroll
    for (int k = 0; k < 3; k++)
        nz_pair_split(&law, &point, k, &parts.high[k], &parts.low[k]);
    return parts;
}

template <nz_pair_method METHOD>
__device__ __forceinline__ void sum_floats(const nz_pair_args &args)
{
    __shared__ column columns[TILE];
    const uint32_t row = blockIdx.x * TILE + threadIdx.x;
    const nz_split_points mine = split(args.law, args.rows[min(row, args.row_count - 1)]);
    const auto term = [&](uint32_t index) {
        const column other = columns[index];
        return nz_pair_term(&args.law, &mine, &other.point, true, METHOD);
    };

    careful_sum total = {0, 0};
    for (uint32_t first = 0; first < args.column_count; first += TILE) {
        const uint32_t count = nz_part_size(args.column_count, first, TILE);
        __syncthreads();
        if (threadIdx.x < count)
            columns[threadIdx.x].point = split(args.law, args.columns[first + threadIdx.x]);
        __syncthreads();
        uint32_t i = 0;
#pragma unroll 1
        for (; i + GROUP <= count; i += GROUP)
            total.add((term(i) + term(i + 1)) + (term(i + 2) + term(i + 3)));
#pragma unroll 1
        for (; i < count; i++)
            total.add(term(i));
    }
    if (row < args.row_count)
        args.sums[row] += (double)total.sum - total.excess;
}

} // namespace

extern "C" __global__ void __launch_bounds__(NZ_PAIR_BLOCK_THREADS)
    nz_pair_halves(const nz_pair_args args)
{
    sum_floats<NZ_PAIR_HALVES>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_PAIR_BLOCK_THREADS)
    nz_pair_series(const nz_pair_args args)
{
    sum_floats<NZ_PAIR_SERIES>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_PAIR_BLOCK_THREADS)
    nz_pair_double(const nz_pair_args args)
{
    const uint32_t row = blockIdx.x * TILE + threadIdx.x;
    if (row >= args.row_count)
        return;
    const nz_vector3 mine = args.rows[row];
    double sum = 0;
#pragma unroll 1
    for (uint32_t i = 0; i < args.column_count; i++)
        sum += nz_pair_term_double(&args.law, &mine, &args.columns[i]);
    args.sums[row] += sum;
}
