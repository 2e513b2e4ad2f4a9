/*
 * The means of reference=local, by running sums. A warp moves the sums of its columns down a row at
 * a time, and their prefix sums then give any window by one subtraction.
 */
#pragma once

#include "kernels/compact/columns.cuh"

namespace
{

/* Gives each of the lane's columns the sum of the warp's columns before it. */
NZ_INLINE void sum_across(const lane_columns &sums, uint32_t *before)
{
    uint32_t own = 0;
#pragma unroll
    for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
        own += sums[i];
    uint32_t sum = inclusive_sum(own) - own;
#pragma unroll
    for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++) {
        before[i] = sum;
        sum += sums[i];
    }
}

NZ_INLINE uint32_t word_at(const uint32_t *words, uint32_t byte)
{
    return *reinterpret_cast<const uint32_t *>(reinterpret_cast<const uint8_t *>(words) + byte);
}

template <class Columns> __device__ __forceinline__ void find_means(const nz_means_args &args)
{
    __shared__ uint32_t prefixes[NZ_TILE_THREADS * LANE_WORDS];
    const nz_job &job = args.job;
    const nz_rect &roi = job.rule.roi;
    const uint32_t warp = (args.first_block + blockIdx.x) * NZ_TILE_WARPS + threadIdx.x / NZ_WARP;
    const uint32_t top = roi.y + warp / args.bands * NZ_MEANS_ROWS;
    if (top >= roi.y + roi.height)
        return;

    const uint32_t own_lanes = NZ_WARP - 2 * args.side_lanes,
                   own_lane = lane_id() - args.side_lanes;
    const uint32_t band_x = args.left + warp % args.bands * own_lanes * NZ_LANE_COLUMNS;
    const uint32_t x = band_x + own_lane * NZ_LANE_COLUMNS, reach = job.rule.window / 2;
    const bool has_means = own_lane < own_lanes && x < roi.x + roi.width;
    const Columns columns(args, {(int64_t)band_x - (int64_t)(args.side_lanes * NZ_LANE_COLUMNS),
                                 top, min(top + NZ_MEANS_ROWS, roi.y + roi.height)});

    lane_columns sums = {}, starts, ends; /* the last two are where each window's prefixes lie */
#pragma unroll
    for (uint32_t i = 0, column = threadIdx.x * NZ_LANE_COLUMNS; i < NZ_LANE_COLUMNS; i++) {
        starts[i] = in_register(word_of(column + i - reach) * 4);
        ends[i] = in_register(word_of(column + i + reach + 1) * 4);
    }
#pragma unroll 1
    for (uint32_t down = 0; down < job.rule.window; down++)
        columns.template move<false>(args, top, down, sums);
#pragma unroll 1
    for (uint32_t y = top; y < columns.end; y++) {
        columns.gather(job, sums);
        sum_across(sums, &prefixes[threadIdx.x * LANE_WORDS]);
        __syncwarp();
        if (has_means) {
            lane_columns windows;
#pragma unroll
            for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
                windows[i] = word_at(prefixes, ends[i]) - word_at(prefixes, starts[i]);
            columns.store(args, x, y, windows);
        }
        __syncwarp();
        columns.template move<true>(args, y, job.rule.window, sums);
    }
}

} // namespace
