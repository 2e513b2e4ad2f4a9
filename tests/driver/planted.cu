/* A chained sum of thread numbers, in which the stand-in's own tests plant mistakes. */
#include "planted.h"

extern "C" __global__ void __launch_bounds__(PLANTED_THREADS)
    planted(const planted_arguments arguments)
{
    __shared__ unsigned ticket, warp_sums[PLANTED_THREADS / 32];
    if (threadIdx.x % 32 >= arguments.voting_lanes)
        return;
    if (threadIdx.x == 0)
        ticket = atomicAdd(arguments.words, 1U);
    unsigned sum = threadIdx.x;
    for (unsigned distance = 16; distance; distance /= 2)
        sum += __shfl_xor_sync(~0U, sum, distance);
    warp_sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x >= 32)
        return;

    volatile unsigned *sums = arguments.words + 2;
    bool waited = false;
    while (__any_sync(~0U, ticket > 0 && sums[ticket - 1] == 0))
        waited = true;
    if (threadIdx.x == 0) {
        atomicAdd(arguments.words + 1, (unsigned)waited);
        sums[ticket] = (ticket ? sums[ticket - 1] : 0) + warp_sums[0] + warp_sums[1];
    }
}
