/* The mask for overflow=strongest: of the marks that the first launch saved, those that make the
 * cut. */
#pragma once

#include "kernels/compact/general_source.cuh"
#include "kernels/compact/scatter.cuh"

namespace
{

NZ_INLINE bool has_overflowed(const nz_compact_args &args)
{
    return args.gauge->total > args.job.capacity;
}

struct marked_pixel {
    uint32_t x, y;

    __device__ __forceinline__ marked_pixel(const nz_compact_args &args, uint32_t position)
    {
        uint32_t in_roi = position - args.lead, row = rows_in(args, in_roi);
        x = args.job.rule.roi.x + in_roi - row * args.pitch.value;
        y = args.job.rule.roi.y + row;
    }

    __device__ __forceinline__ uint32_t index(const nz_job &job) const
    {
        return y * job.rule.width + x;
    }

    __device__ __forceinline__ uint32_t weakness(const nz_job &job) const
    {
        return nz_weakness(job.rule.type, nz_signal_at(&job, x, y, nz_sample_at(&job, x, y)));
    }
};

struct marked_source : general_source {
    __device__ __forceinline__ marked_source(const nz_compact_args &args, uint32_t first)
        : general_source(args, first)
    {
    }

    NZ_INLINE void mask(const nz_compact_args &args, uint32_t first, warp_space & /* unused */,
                        uint32_t (&bits)[WORDS])
    {
        const nz_cutoff cutoff = nz_cutoff_of(&args.gauge->gauge);
        const uint32_t word = first / 32 + lane_id();
        bits[0] = 0;
        for (uint32_t left = args.marks[word]; left;) {
            const uint32_t bit = top_bit(left);
            const marked_pixel pixel(args, word * 32 + bit);
            left ^= 1U << bit;
            if (nz_makes_the_cut(cutoff, pixel.weakness(args.job), pixel.index(args.job)))
                bits[0] |= 1U << bit;
        }
        __syncwarp();
    }
};

} // namespace
