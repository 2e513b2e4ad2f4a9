/* The mask for overflow=strongest: those of the first launch's marks that make the cut. */
#pragma once

#include "kernels/compact/general_source.cuh"
#include "kernels/compact/known_job.cuh"
#include "kernels/compact/refine.cuh"

namespace
{

template <void WORK(const nz_compact_args &)>
NZ_INLINE void if_overflowed(const nz_compact_args &args)
{
    if (args.gauge->total > args.job.capacity)
        WORK(args);
}

/*
 * Gives `passes` the pixel and the index of each saved mark in a warp's rounds from
 * `first` on. Those that fail are cleared in `marks`.
 */
template <uint32_t ROUNDS, class Judge>
NZ_INLINE void judge_saved(const nz_compact_args &args, uint32_t first, uint32_t *marks,
                           warp_space &space, Judge passes)
{
    const uint32_t rounds = ~bits_from((int32_t)(args.mark_words - first / 32) / NZ_WARP);
    refine<ROUNDS>(args.marks + first / 32, rounds, marks, space, [&](uint32_t near) {
        const pixel_place at =
            pixel_at(args, first + near, rows_in(args, first + near - args.lead));
        return passes(at, at.y * args.job.rule.width + at.x);
    });
}

NZ_INLINE uint32_t weakness_at(const nz_job &any_job, pixel_place at)
{
    return with_known_job(any_job, [&](const nz_job &job) {
        return nz_weakness(job.rule.type,
                           nz_signal_at(&job, at.x, at.y, nz_sample_at(&job, at.x, at.y)));
    });
}

struct marked_source : general_source {
    static constexpr uint32_t WORDS = NZ_MAX_WARP_POSITIONS / ROUND_POSITIONS;

    NZ_INLINE void mask(const nz_compact_args &args, uint32_t first, warp_space &space,
                        uint32_t (&bits)[WORDS])
    {
        __shared__ uint32_t tile_marks[NZ_TILE_WARPS][WORDS * NZ_WARP];
        uint32_t *const marks = tile_marks[threadIdx.x / NZ_WARP];
        const nz_cutoff cutoff = nz_cutoff_of(&args.gauge->gauge);
#pragma unroll
        for (uint32_t word = lane_id(); word < WORDS * NZ_WARP; word += NZ_WARP)
            marks[word] = first / 32 + word < args.mark_words ? args.marks[first / 32 + word] : 0;
        judge_saved<WORDS>(args, first, marks, space, [&](pixel_place at, uint32_t index) {
            return nz_makes_the_cut(cutoff, weakness_at(args.job, at), index);
        });
#pragma unroll
        for (uint32_t round = 0; round < WORDS; round++)
            bits[round] = marks[round * NZ_WARP + lane_id()];
    }
};

} // namespace
