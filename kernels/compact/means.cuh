/*
 * The means of reference=local. A lane keeps the sums down eight of the window's columns, and moves
 * them down a row at a time. The warp's prefix sums of those give any window by one subtraction.
 */
#pragma once

#include "kernels/compact/warp.cuh"

namespace
{

/* A word for each of a warp's columns, and a gap after each lane's, so that lanes miss each other's
 * banks. */
struct column_words {
    uint32_t words[NZ_WARP * (NZ_LANE_COLUMNS + 1)];

    __device__ __forceinline__ uint32_t &at(uint32_t column)
    {
        return words[column + column / NZ_LANE_COLUMNS];
    }

    /* `offset` columns from the lane's first, of either sign. */
    __device__ __forceinline__ uint32_t &near_lane(int32_t offset)
    {
        static_assert(NZ_LANE_COLUMNS == 8, "the shift divides, rounding down");
        return words[(int32_t)(lane_id() * (NZ_LANE_COLUMNS + 1)) + offset + (offset >> 3)];
    }
};

using lane_columns = uint32_t[NZ_LANE_COLUMNS];

/* For rows that give a lane its columns in one aligned load, and take its means in one store. */
template <uint32_t SIZE> class aligned_columns
{
  public:
    __device__ __forceinline__ aligned_columns(const nz_job &job, int64_t warp_x)
        : x_(warp_x + lane_id() * NZ_LANE_COLUMNS),
          first_(job.stored.first +
                 (uint64_t)nz_clamped(x_, job.rule.width - NZ_LANE_COLUMNS + 1) * SIZE),
          order_(SIZE == 1 || !job.stored.big_endian ? 0x4410 : 0x4401)
    {
    }

    /* The sums gain row `below`, and lose row `above` if LOSES. */
    template <bool LOSES>
    __device__ __forceinline__ void move(const nz_job &job, uint32_t below, uint32_t above,
                                         lane_columns &sums) const
    {
        const chunk gained = *reinterpret_cast<const chunk *>(first_ + below * job.stored.stride);
        const chunk lost =
            LOSES ? *reinterpret_cast<const chunk *>(first_ + above * job.stored.stride) : chunk{};
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
            sums[i] += sample(gained, i) - sample(lost, i);
    }

    /* A lane beyond the frame has loaded the nearest columns, and wants only the edge's. */
    __device__ __forceinline__ void gather(const nz_job &job, lane_columns &sums) const
    {
        if ((uint64_t)x_ < job.rule.width)
            return;
        const uint32_t edge = x_ < 0 ? sums[0] : sums[NZ_LANE_COLUMNS - 1];
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
            sums[i] = edge;
    }

    NZ_INLINE void store(const nz_job &job, uint32_t x, uint32_t y, const lane_columns &means)
    {
        chunk packed = {};
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
            packed.words[i * SIZE / 4] += means[i] << (i * SIZE % 4 * 8);
        reinterpret_cast<chunk *>(job.means)[(y * job.rule.width + x) / NZ_LANE_COLUMNS] = packed;
    }

  private:
    struct alignas(NZ_LANE_COLUMNS *SIZE) chunk {
        uint32_t words[NZ_LANE_COLUMNS * SIZE / 4];
    };

    __device__ __forceinline__ uint32_t sample(const chunk &row, uint32_t i) const
    {
        return __byte_perm(row.words[i * SIZE / 4], 0,
                           SIZE == 1 ? 0x4440 + i % 4 : order_ + i % 2 * 0x22);
    }

    int64_t x_;
    const uint8_t *first_;
    uint32_t order_; /* of a 16-bit sample's bytes */
};

/* For any load. Neighbouring lanes read neighbouring pixels, so the sums lie in shared memory. */
class general_columns
{
  public:
    __device__ __forceinline__ general_columns(const nz_job & /* unused */, int64_t warp_x)
        : warp_x_(warp_x)
    {
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
            shared().at(i * NZ_WARP + lane_id()) = 0;
    }

    template <bool LOSES>
    __device__ __forceinline__ void move(const nz_job &job, uint32_t below, uint32_t above,
                                         lane_columns & /* unused */) const
    {
#pragma unroll 1
        for (uint32_t column = lane_id(); column < NZ_WARP * NZ_LANE_COLUMNS; column += NZ_WARP) {
            uint32_t x = nz_clamped(warp_x_ + column, job.rule.width);
            shared().at(column) +=
                nz_sample_at(&job, x, below) - (LOSES ? nz_sample_at(&job, x, above) : 0);
        }
    }

    NZ_INLINE void gather(const nz_job & /* unused */, lane_columns &sums)
    {
        __syncwarp();
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
            sums[i] = shared().near_lane((int32_t)i);
    }

    NZ_INLINE void store(const nz_job &job, uint32_t x, uint32_t y, const lane_columns &means)
    {
#pragma unroll
        for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
            if (x + i < job.rule.width)
                nz_write(job.means, y * job.rule.width + x + i, nz_type_size(job.rule.type),
                         means[i] << job.rule.shift);
    }

  private:
    NZ_INLINE column_words &shared()
    {
        __shared__ column_words sums[NZ_TILE_WARPS];
        return sums[threadIdx.x / NZ_WARP];
    }

    int64_t warp_x_;
};

/* Gives each column the sum of those before it. */
NZ_INLINE void sum_across(const lane_columns &sums, column_words &before)
{
    uint32_t own = 0;
#pragma unroll
    for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++)
        own += sums[i];
    uint32_t sum = inclusive_sum(own) - own;
#pragma unroll
    for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++) {
        before.near_lane((int32_t)i) = sum;
        sum += sums[i];
    }
}

template <class Columns> __device__ __forceinline__ void find_means(const nz_means_args &args)
{
    __shared__ column_words prefixes[NZ_TILE_WARPS];
    column_words &before = prefixes[threadIdx.x / NZ_WARP];
    const nz_job &job = args.job;
    const nz_rect &roi = job.rule.roi;
    const uint32_t warp = (args.first_block + blockIdx.x) * NZ_TILE_WARPS + threadIdx.x / NZ_WARP;
    const uint32_t top = roi.y + warp / args.bands * NZ_MEANS_ROWS;
    const uint32_t end = min(top + NZ_MEANS_ROWS, roi.y + roi.height);
    if (top >= end)
        return;

    const uint32_t own_lanes = NZ_WARP - 2 * args.side_lanes,
                   own_lane = lane_id() - args.side_lanes;
    const uint32_t band_x = args.left + warp % args.bands * own_lanes * NZ_LANE_COLUMNS;
    const uint32_t x = band_x + own_lane * NZ_LANE_COLUMNS;
    const bool has_means = own_lane < own_lanes && x < roi.x + roi.width;
    const uint32_t reach = job.rule.window / 2, last_row = job.rule.height - 1;
    const Columns columns(job, (int64_t)band_x - args.side_lanes * NZ_LANE_COLUMNS);

    lane_columns sums = {};
#pragma unroll 1
    for (uint32_t i = 0; i < job.rule.window; i++)
        columns.template move<false>(job, min(max(top + i, reach) - reach, last_row), 0, sums);
#pragma unroll 1
    for (uint32_t y = top; y < end; y++) {
        columns.gather(job, sums);
        sum_across(sums, before);
        __syncwarp();
        if (has_means) {
            lane_columns means;
#pragma unroll
            for (uint32_t i = 0; i < NZ_LANE_COLUMNS; i++) {
                uint32_t sum = before.near_lane((int32_t)(i + reach + 1)) -
                               before.near_lane((int32_t)(i - reach));
                means[i] =
                    __umulhi(sum + args.area.value / 2, args.area.magic) >> (args.area.shift - 1);
            }
            Columns::store(job, x, y, means);
        }
        __syncwarp();
        columns.template move<true>(job, min(y + reach + 1, last_row), max(y, reach) - reach, sums);
    }
}

} // namespace
