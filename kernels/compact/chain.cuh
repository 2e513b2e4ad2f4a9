/*
 * The prefix sum across tiles, by decoupled look-back (Merrill and Garland, 2016).
 *
 * Tiles are numbered by a ticket, not by blockIdx, so a tile only ever waits for blocks that are
 * running. A status word holds its flag and its sum together, so it needs no fence.
 */
#pragma once

#include "kernels/compact/warp.cuh"

namespace
{

constexpr uint32_t SIDE_BIT = 1U << 31;
constexpr uint32_t SUMS_OWN_TILE = 1U << 30;
constexpr uint32_t SUMS_ALL_BEFORE = 1U << 31;
constexpr uint32_t SUM_BITS = SUMS_OWN_TILE - 1;
static_assert(NZ_MAX_LAUNCH_TILES * NZ_VECTOR_TILE_BYTES <= SUM_BITS, "a launch's sum must fit");

struct tile_share {
    uint32_t ticket;
    uint32_t warp_totals[NZ_TILE_WARPS];
    uint32_t offset;
};

struct turn {
    uint32_t tile; /* within the launch */
    uint32_t side; /* which status array and carry this launch uses */
};

NZ_INLINE uint32_t *status_array(const nz_compact_args &args, uint32_t side)
{
    return reinterpret_cast<uint32_t *>(args.chain + 1) + (side ? args.status_words : 0);
}

NZ_INLINE turn take_turn(const nz_compact_args &args, tile_share &share)
{
    if (threadIdx.x == 0) {
        uint32_t ticket = atomicAdd(&args.chain->ticket, 1U);
        if ((ticket & ~SIDE_BIT) == gridDim.x - 1) /* the last: all others have theirs */
            atomicExch(&args.chain->ticket, ~ticket & SIDE_BIT);
        share.ticket = ticket;
    }
    __syncthreads();
    return {share.ticket & ~SIDE_BIT, share.ticket >> 31};
}

NZ_INLINE void clear_for_next_launch(const nz_compact_args &args, turn mine)
{
    uint32_t *next = status_array(args, mine.side ^ 1);
#pragma unroll 1
    for (uint32_t i = mine.tile * NZ_WARP + lane_id(); i < args.status_words;
         i += gridDim.x * NZ_WARP)
        next[i] = 0;
}

/* The sum of all tiles before `tile`, read 32 at a time, nearest first. */
NZ_INLINE uint32_t look_back(const volatile uint32_t *status, uint32_t tile)
{
    uint32_t sum = 0;
    for (int32_t other = (int32_t)(tile - 1 - lane_id());; other -= NZ_WARP) {
        uint32_t word = 0, complete = 0, needed = 0;
        do {
            word = other >= 0 ? status[other] : SUMS_ALL_BEFORE;
            complete = __ballot_sync(ALL_LANES, word & SUMS_ALL_BEFORE);
            needed = complete ^ (complete - 1); /* lanes up to the nearest complete one, or all */
        } while (__ballot_sync(ALL_LANES, word == 0) & needed);
        sum += needed >> lane_id() & 1 ? word & SUM_BITS : 0;
        if (complete)
            return __shfl_sync(ALL_LANES, inclusive_sum(sum), NZ_WARP - 1);
    }
}

/* For the first warp: publishes the tile's total, and returns where its points start. */
NZ_INLINE uint32_t link_tile(const nz_compact_args &args, turn mine, uint32_t total)
{
    volatile uint32_t *status = status_array(args, mine.side);
    if (lane_id() == 0)
        status[mine.tile] = SUMS_OWN_TILE | total;
    __syncwarp();
    uint32_t before = look_back(status, mine.tile);
    if (lane_id() == 0)
        status[mine.tile] = SUMS_ALL_BEFORE | (before + total);

    uint32_t offset = before + (args.first_tile ? args.chain->carry[mine.side] : 0);
    if (lane_id() == 0 && mine.tile == gridDim.x - 1) {
        args.chain->carry[mine.side ^ 1] = offset + total;
        *args.count = min(offset + total, args.job.capacity);
        if (args.total)
            *args.total = offset + total;
        if (args.saves_marks)
            args.gauge->total = offset + total;
    }
    return offset;
}

/* Where in the list this warp's points start. */
NZ_INLINE uint32_t chain_offsets(const nz_compact_args &args, turn mine, uint32_t warp_total,
                                 tile_share &share)
{
    const uint32_t warp = threadIdx.x / NZ_WARP;
    if (lane_id() == 0)
        share.warp_totals[warp] = warp_total;
    __syncthreads();

    uint32_t before_warp = 0, total = 0;
#pragma unroll
    for (uint32_t other = 0; other < NZ_TILE_WARPS; other++) {
        before_warp = other == warp ? total : before_warp;
        total += share.warp_totals[other];
    }
    if (warp == 0) {
        uint32_t offset = link_tile(args, mine, total);
        if (lane_id() == 0)
            share.offset = offset;
    } else if (warp == 1) {
        clear_for_next_launch(args, mine);
    }
    __syncthreads();
    return share.offset + before_warp;
}

} // namespace
