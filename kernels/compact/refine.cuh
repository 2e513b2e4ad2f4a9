/* Judges a warp's doubtful marks one by one, with a mark to a lane however they are scattered. */
#pragma once

#include "kernels/compact/scatter.cuh"

namespace
{

/*
 * `marks` has a word for each lane and round, and `doubts` a bit for each of this lane's rounds.
 * `passes` is given a position, counted from the warp's first, and a mark that fails is cleared.
 */
template <uint32_t ROUNDS, class Judge>
NZ_INLINE void refine(uint32_t *marks, uint32_t doubts, warp_space &space, Judge passes)
{
    uint32_t staged = 0;
    __syncwarp();
#pragma unroll 1
    for (uint32_t round = 0;; round++) {
        const uint32_t word = round * NZ_WARP + lane_id();
        const uint32_t bits = doubts >> round & 1 ? marks[word] : 0;
        uint32_t through_lane = 0, total = 0;
        if (round < ROUNDS) {
            through_lane = inclusive_sum((uint32_t)__popc(bits));
            total = __shfl_sync(ALL_LANES, through_lane, NZ_WARP - 1);
        }
        if (round == ROUNDS || staged + total > STAGING_ROOM) {
            __syncwarp();
#pragma unroll 1
            for (uint32_t i = lane_id(); i < staged; i += NZ_WARP) {
                const uint32_t near = space.halves[i];
                if (!passes(near))
                    atomicAnd(&marks[near / 32], ~(1U << near % 32));
            }
            __syncwarp();
            if (round == ROUNDS)
                return;
            staged = 0;
        }
        stage_word(bits, word * 32, &space.halves[0] + staged + through_lane);
        staged += total;
    }
}

} // namespace
