/*
 * The passes of rule/measure.h. Each block counts in shared memory and adds its counts to the
 * gauge's. The last to finish moves the gauge on, so the host never needs to see it.
 */
#pragma once

#include "kernels/compact/marked_source.cuh"

namespace
{

using counter = void(const nz_compact_args &, const nz_gauge &, uint32_t block, uint32_t *bins);

NZ_INLINE void count_in(uint32_t *bins, uint32_t bin, uint32_t weight = 1)
{
    if (bin < NZ_BINS)
        atomicAdd(&bins[bin], weight);
}

/* Gives `visit` each of a block's probes. */
template <class Visit>
NZ_INLINE void for_probes(const nz_probes &probes, uint32_t block, Visit visit)
{
    const uint32_t end = min((block + 1) * NZ_BLOCK_PROBES, probes.count);
#pragma unroll 1
    for (uint32_t probe = block * NZ_BLOCK_PROBES + threadIdx.x; probe < end;
         probe += NZ_TILE_THREADS) {
        const uint32_t row = quotient(probe, probes.across);
        visit(probes.left + ((probe - row * probes.across.value) << probes.shift),
              probes.top + (row << probes.shift));
    }
}

NZ_INLINE void count_probes(const nz_compact_args &args, const nz_gauge &gauge, uint32_t block,
                            uint32_t *bins)
{
    if (args.pass.sought <= NZ_SEEK_RATIO) {
        const nz_job &job = args.job;
        const nz_exposure levels = nz_levels_of(&job.rule, &gauge);
        return for_probes(args.probes, block, [&](uint32_t x, uint32_t y) {
            const uint32_t sample = nz_sample_at(&job, x, y),
                           reference = nz_reference_at(&job, x, y);
            count_in(bins, nz_gain_bin(&job.rule, &gauge, args.pass, sample, reference),
                     nz_gain_weight(&job.rule, levels, args.pass, sample, reference));
        });
    }
    with_known_job(args.job, [&](const nz_job &job) {
        for_probes(args.probes, block, [&](uint32_t x, uint32_t y) {
            count_in(bins, nz_probe_bin(&job, &gauge, args.pass, x, y));
        });
    });
}

NZ_INLINE void count_points(const nz_compact_args &args, const nz_gauge &gauge, uint32_t block,
                            uint32_t *bins)
{
    constexpr uint32_t ROUNDS = NZ_BLOCK_MARK_WORDS / NZ_TILE_THREADS;
    __shared__ warp_space spaces[NZ_TILE_WARPS];
    const uint32_t warp = threadIdx.x / NZ_WARP;
    const uint32_t first = (block * NZ_TILE_WARPS + warp) * (ROUNDS * ROUND_POSITIONS);
    judge_saved<ROUNDS>(args, first, nullptr, spaces[warp], [&](pixel_place at, uint32_t index) {
        /* Once a byte of the index is known, nearly all points need not be read. */
        if (args.pass.sought != NZ_SEEK_INDEX || nz_bin_of(&gauge, args.pass, index) < NZ_BINS)
            count_in(bins, nz_point_bin(&gauge, args.pass, weakness_at(args.job, at), index));
        return true;
    });
}

/* For one thread, with the whole pass's counts. */
NZ_INLINE void conclude_pass(const nz_compact_args &args, nz_gauge &gauge, const uint32_t *bins)
{
    nz_gauge_advance(&args.job, &gauge, args.pass, bins);
    args.gauge->gauge = gauge;
    args.gauge->blocks_done = 0;
    if (args.pass.sought != NZ_SEEK_DEVIATION || args.pass.shift > 0)
        return;
    args.gauge->test = nz_vector_test_of(&args.job.rule, gauge.range);
    if (args.bound)
        *args.bound = gauge.bound;
}

template <counter COUNT> __device__ __forceinline__ void tally_block(const nz_compact_args &args)
{
    __shared__ uint32_t bins[NZ_BINS];
    __shared__ nz_gauge gauge;
    __shared__ bool is_last;
    for (uint32_t bin = threadIdx.x; bin < NZ_BINS; bin += NZ_TILE_THREADS)
        bins[bin] = 0;
    if (threadIdx.x == 0)
        gauge = args.gauge->gauge;
    __syncthreads();
    COUNT(args, gauge, args.first_tile + blockIdx.x, bins);
    __syncthreads();

    for (uint32_t bin = threadIdx.x; bin < NZ_BINS; bin += NZ_TILE_THREADS)
        if (bins[bin])
            atomicAdd(&args.gauge->bins[bin], bins[bin]);
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
        is_last = atomicAdd(&args.gauge->blocks_done, 1U) == args.pass_blocks - 1;
        __threadfence();
    }
    __syncthreads();
    if (!is_last)
        return;

    for (uint32_t bin = threadIdx.x; bin < NZ_BINS; bin += NZ_TILE_THREADS)
        bins[bin] = atomicExch(&args.gauge->bins[bin], 0U);
    __syncthreads();
    if (threadIdx.x == 0)
        conclude_pass(args, gauge, bins);
}

} // namespace
