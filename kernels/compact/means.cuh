/*
 * The means of reference=local, by running sums. A warp moves the sums of its columns down a row at
 * a time, and their prefix sums then give any window by one subtraction.
 */
#pragma once

#include "kernels/compact/columns.cuh"

namespace
{

/* Sums windows of any width across, by the whole warp's prefix sums in shared memory. */
class any_windows
{
  public:
    __device__ __forceinline__ explicit any_windows(uint32_t reach)
    {
#pragma unroll
        for (uint32_t i = 0, column = threadIdx.x * NZ_LANE_COLUMNS; i < NZ_LANE_COLUMNS; i++) {
            starts_[i] = in_register(word_of(column + i - reach) * 4);
            ends_[i] = in_register(word_of(column + i + reach + 1) * 4);
        }
    }

    __device__ __forceinline__ void sum(const lane_columns &sums, bool are_wanted,
                                        lane_columns &windows) const
    {
        __shared__ uint32_t prefixes[NZ_TILE_THREADS * LANE_WORDS];
        uint32_t own = 0;
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
            own += sums[i];
        uint32_t before = inclusive_sum(own) - own;
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++) {
            prefixes[threadIdx.x * LANE_WORDS + i] = before;
            before += sums[i];
        }
        __syncwarp();
        if (are_wanted) {
#pragma unroll
            for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
                windows[i] = word_at(prefixes, ends_[i]) - word_at(prefixes, starts_[i]);
        }
        __syncwarp();
    }

  private:
    NZ_INLINE uint32_t word_at(const uint32_t *words, uint32_t byte)
    {
        return *reinterpret_cast<const uint32_t *>(reinterpret_cast<const uint8_t *>(words) + byte);
    }

    lane_columns starts_, ends_; /* where each window's prefixes lie */
};

/* A narrow window reaches only the next lanes, whose own prefix sums are a shuffle away. */
template <uint32_t REACH> struct narrow_windows {
    __device__ __forceinline__ explicit narrow_windows(uint32_t /* reach */)
    {
    }

    NZ_INLINE void sum(const lane_columns &sums, bool /* are_wanted */, lane_columns &windows)
    {
        constexpr uint32_t COLUMNS = NZ_LANE_COLUMNS;
        lane_columns through;
#pragma unroll
        for (uint32_t i = 0; i < COLUMNS; i++)
            through[i] = sums[i] + (i ? through[i - 1] : 0);
        const uint32_t own = through[COLUMNS - 1], left = __shfl_up_sync(ALL_LANES, own, 1);
#pragma unroll
        for (uint32_t i = 0; i < COLUMNS; i++) {
            const bool reaches_left = i < REACH, reaches_right = i + REACH >= COLUMNS;
            uint32_t last = through[(i + REACH) % COLUMNS];
            uint32_t before = i == REACH ? 0 : through[(i - REACH - 1) % COLUMNS];
            if (reaches_right)
                last = __shfl_down_sync(ALL_LANES, last, 1);
            if (reaches_left)
                before = __shfl_up_sync(ALL_LANES, before, 1);
            windows[i] = (reaches_left ? left : 0) + (reaches_right ? own : 0) + last - before;
        }
    }
};

template <class Columns, class Windows = any_windows>
__device__ __forceinline__ void find_means(const nz_means_args &args)
{
    const nz_job &job = args.job;
    const nz_rect &roi = job.rule.roi;
    const uint32_t warp = (args.first_block + blockIdx.x) * NZ_TILE_WARPS + threadIdx.x / NZ_WARP;
    const uint32_t top = roi.y + warp / args.bands * args.rows;
    if (top >= roi.y + roi.height)
        return;

    const uint32_t own_lanes = NZ_WARP - 2 * args.side_lanes,
                   own_lane = lane_id() - args.side_lanes;
    const uint32_t band_x = args.left + warp % args.bands * own_lanes * NZ_LANE_COLUMNS;
    const uint32_t x = band_x + own_lane * NZ_LANE_COLUMNS;
    const bool has_means = own_lane < own_lanes && x < roi.x + roi.width;
    Columns columns(args, {(int64_t)band_x - (int64_t)(args.side_lanes * NZ_LANE_COLUMNS), top,
                           min(top + args.rows, roi.y + roi.height)});

    const Windows across(job.rule.window / 2);
    lane_columns sums = {};
    const uint32_t rows = columns.end - top, filling = job.rule.window - 1;
#pragma unroll 1
    for (uint32_t first = 0; first < filling + rows; first += Columns::ROWS_AT_ONCE) {
#pragma unroll
        for (uint32_t i = 0; i < Columns::ROWS_AT_ONCE; i++) {
            const uint32_t down = first + i, row = down - filling;
            columns.move(args, top, down, sums);
            if (row >= rows) /* the first window is not yet full, or the last is past */
                continue;
            columns.gather(job, sums);
            lane_columns windows;
            across.sum(sums, has_means, windows);
            if (has_means)
                columns.store(args, x, top + row, windows);
        }
    }
}

/* Each narrow window has its own copy of the loop, since registers cannot be indexed. */
template <bool ARE_PACKED, uint32_t WINDOW = NZ_MOST_NARROW_WINDOW>
__device__ __forceinline__ void find_narrow_means(const nz_means_args &args)
{
    nz_means_args known = args;
    known.job.rule.window = WINDOW;
    if (args.job.rule.window == WINDOW)
        find_means<paired_columns<ARE_PACKED, WINDOW>, narrow_windows<WINDOW / 2>>(known);
    else if (WINDOW > 3)
        find_narrow_means<ARE_PACKED, (WINDOW > 3 ? WINDOW - 2 : 3)>(args);
}

} // namespace
