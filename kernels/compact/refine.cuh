/* Judges a warp's doubtful marks one by one, with a mark to a lane however they are scattered. */
#pragma once

#include "kernels/compact/scatter.cuh"

namespace
{

/*
 * `doubts` and `marks` have a word for each lane and round, and `rounds` a bit for each of this
 * lane's that counts. `passes` is given a doubt's position, counted from the warp's first, and the
 * mark of one that fails is cleared.
 */
template <uint32_t ROUNDS, class Judge>
NZ_INLINE void refine(const uint32_t *doubts, uint32_t rounds, uint32_t *marks, warp_space &space,
                      Judge passes)
{
    constexpr uint32_t ALL_ROUNDS = (1U << ROUNDS) - 1;
    __syncwarp();
    /* All the rounds at once if there is room, or else one at a time. */
#pragma unroll 1
    for (uint32_t taken = ALL_ROUNDS; taken;) {
        uint32_t bits[ROUNDS], count = 0;
#pragma unroll
        for (uint32_t round = 0; round < ROUNDS; round++) {
            bits[round] = (taken & rounds) >> round & 1 ? doubts[round * NZ_WARP + lane_id()] : 0;
            count += (uint32_t)__popc(bits[round]);
        }
        uint32_t end = inclusive_sum(count);
        const uint32_t total = __shfl_sync(ALL_LANES, end, NZ_WARP - 1);
        if (total > STAGING_ROOM) {
            taken = 1;
            continue;
        }
#pragma unroll
        for (uint32_t round = 0; round < ROUNDS; round++) {
            stage_word(bits[round], round * ROUND_POSITIONS + lane_id() * 32,
                       &space.halves[0] + end);
            end -= (uint32_t)__popc(bits[round]);
        }
        __syncwarp();
#pragma unroll 1
        for (uint32_t i = lane_id(); i < total; i += NZ_WARP) {
            const uint32_t near = space.halves[i];
            if (!passes(near))
                atomicAnd(&marks[near / 32], ~(1U << near % 32));
        }
        __syncwarp();
        taken = taken == ALL_ROUNDS ? 0 : taken << 1 & ALL_ROUNDS;
    }
}

} // namespace
