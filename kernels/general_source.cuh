/* The mask for any rule and layout: a pixel to a lane, by the scalar reference's own functions. */
#ifndef NZ_KERNELS_GENERAL_SOURCE_CUH
#define NZ_KERNELS_GENERAL_SOURCE_CUH

#include "core/pixel.h"
#include "kernels/warp.cuh"

namespace
{

struct general_source {
    static constexpr uint32_t WORDS = 1;

    NZ_INLINE bool visit(const nz_job &job, uint32_t x, uint32_t y)
    {
        uint32_t sample = nz_sample_at(&job, x, y);
        bool keep = !job.priming && nz_in_roi(&job.rule, x, y) &&
                    nz_keeps(&job, x, y, nz_signal_at(&job, x, y, sample));
        if (nz_has_history(&job.rule))
            nz_remember(&job, x, y, sample);
        return keep;
    }

    NZ_INLINE void mask(const nz_compact_args &args, uint32_t first, warp_space & /* unused */,
                        uint32_t (&bits)[WORDS])
    {
        const nz_rect area = nz_scan_area(&args.job.rule);
        const uint32_t end = area.width * area.height;
        bits[0] = 0;
#pragma unroll 1
        for (uint32_t word = 0; word < NZ_WARP && first + word * 32 < end; word++) {
            uint32_t position = first + word * 32 + lane_id(), row = rows_in(args, position);
            bool keep = position < end &&
                        visit(args.job, area.x + position - row * args.pitch, area.y + row);
            uint32_t kept = __ballot_sync(ALL_LANES, keep);
            bits[0] = word == lane_id() ? kept : bits[0];
        }
    }

    NZ_INLINE uint32_t size(const nz_job &job)
    {
        return nz_type_size(job.rule.type);
    }

    /* `row` counts from the top of the roi. */
    NZ_INLINE uint32_t value(const nz_compact_args &args, uint32_t position, uint32_t row)
    {
        const nz_job &job = args.job;
        uint32_t x = job.rule.roi.x + position - args.lead - row * args.pitch;
        uint32_t y = job.rule.roi.y + row, sample = nz_sample_at(&job, x, y);
        return job.rule.emits_signal ? nz_signal_at(&job, x, y, sample) : sample;
    }
};

} // namespace

#endif
