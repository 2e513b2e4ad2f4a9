/* The mask for overflow=strongest: those of the first launch's marks that make the cut. */
#pragma once

#include "kernels/compact/general_source.cuh"

namespace
{

template <void WORK(const nz_compact_args &)>
NZ_INLINE void if_overflowed(const nz_compact_args &args)
{
    if (args.gauge->total > args.job.capacity)
        WORK(args);
}

/* Gives `visit` each saved mark of a word: its bit, its pixel and that pixel's index. */
template <class Visit>
NZ_INLINE void for_marks(const nz_compact_args &args, uint32_t word, Visit visit)
{
    for (uint32_t left = args.marks[word]; left;) {
        const uint32_t bit = top_bit(left), position = word * 32 + bit;
        const pixel_place at = pixel_at(args, position, rows_in(args, position - args.lead));
        left ^= 1U << bit;
        visit(bit, at, at.y * args.job.rule.width + at.x);
    }
}

NZ_INLINE uint32_t weakness_at(const nz_job &job, pixel_place at)
{
    return nz_weakness(job.rule.type,
                       nz_signal_at(&job, at.x, at.y, nz_sample_at(&job, at.x, at.y)));
}

struct marked_source : general_source {
    NZ_INLINE void mask(const nz_compact_args &args, uint32_t first, warp_space & /* unused */,
                        uint32_t (&bits)[WORDS])
    {
        const nz_cutoff cutoff = nz_cutoff_of(&args.gauge->gauge);
        bits[0] = 0;
        for_marks(args, first / 32 + lane_id(), [&](uint32_t bit, pixel_place at, uint32_t index) {
            if (nz_makes_the_cut(cutoff, weakness_at(args.job, at), index))
                bits[0] |= 1U << bit;
        });
        __syncwarp();
    }
};

} // namespace
