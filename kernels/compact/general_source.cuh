/* The mask for any rule and layout: a pixel to a lane, by the scalar reference's own functions. */
#pragma once

#include "kernels/compact/class_tables.cuh"
#include "kernels/compact/scatter.cuh"

namespace
{

struct general_source : staged_source {
    static constexpr uint32_t WORDS = 1;
    static constexpr uint32_t SAMPLE_BYTES = 0; /* only the rule knows */
    static constexpr bool HAS_QUADS = false;

    /* nz_sample_at(), with classes from their tables. */
    NZ_INLINE uint32_t sample_at(const nz_job &job, const nz_class_tables *tables, uint32_t x,
                                 uint32_t y)
    {
        if (job.rule.load != NZ_LOAD_CLASS)
            return nz_sample_at(&job, x, y);
        nz_rgb rgb = nz_color_at(&job, x, y);
#pragma unroll
        for (int32_t &level : rgb.channel)
            level = min(level >> (job.rule.depth - 8), 255);
        return class_of(tables, rgb);
    }

    NZ_INLINE bool visit(const nz_job &job, const nz_class_tables *tables, const nz_range &range,
                         uint32_t x, uint32_t y)
    {
        uint32_t pixel = sample_at(job, tables, x, y);
        bool keep = !job.priming && nz_in_roi(&job.rule, x, y) &&
                    nz_keeps(&job, &range, x, y, nz_signal_at(&job, x, y, pixel));
        if (nz_has_history(&job.rule))
            nz_remember(&job, x, y, pixel);
        return keep;
    }

    NZ_INLINE void mask(const nz_compact_args &args, uint32_t first, warp_space & /* unused */,
                        uint32_t (&bits)[WORDS])
    {
        const nz_rect area = nz_scan_area(&args.job.rule);
        const uint32_t end = area.width * area.height;
        nz_range range = args.job.rule.range;
        if (args.is_measured)
            range = args.gauge->gauge.range;
        bits[0] = 0;
#pragma unroll 1
        for (uint32_t word = 0; word < NZ_WARP && first + word * 32 < end; word++) {
            uint32_t position = first + word * 32 + lane_id(), row = rows_in(args, position);
            bool keep =
                position < end && visit(args.job, args.spans.tables, range,
                                        area.x + position - row * args.pitch.value, area.y + row);
            uint32_t kept = __ballot_sync(ALL_LANES, keep);
            bits[0] = word == lane_id() ? kept : bits[0];
        }
    }

    /* `near` counts from the warp's `first` position, and `row` from the top of the roi. */
    template <bool IS_IN_QUAD>
    NZ_INLINE uint32_t value(const nz_compact_args &args, uint32_t first, uint32_t near,
                             uint32_t row)
    {
        const pixel_place at = pixel_at(args, first + near, row);
        const uint32_t pixel = sample_at(args.job, args.spans.tables, at.x, at.y);
        return args.job.rule.emits_signal ? nz_signal_at(&args.job, at.x, at.y, pixel) : pixel;
    }
};

} // namespace
