/* From a warp's mask to its points. */
#ifndef NZ_KERNELS_SCATTER_CUH
#define NZ_KERNELS_SCATTER_CUH

#include "core/pixel.h"
#include "kernels/warp.cuh"

namespace
{

/* Prefix sums of the popcounts in each round. Two rounds share a scan, 16 bits each. */
template <uint32_t WORDS> class ranks
{
  public:
    __device__ __forceinline__ explicit ranks(const uint32_t (&bits)[WORDS])
    {
#pragma unroll
        for (uint32_t pair = 0; pair < PAIRS; pair++) {
            uint32_t counts = (uint32_t)__popc(bits[2 * pair]);
            if (WORDS > 1)
                counts |= (uint32_t)__popc(bits[(2 * pair + 1) % WORDS]) << 16;
            through_lane_[pair] = inclusive_sum(counts);
            totals_[pair] = __shfl_sync(ALL_LANES, through_lane_[pair], NZ_WARP - 1);
        }
    }

    __device__ __forceinline__ uint32_t through_lane(uint32_t round) const
    {
        return half_of(through_lane_[round / 2], round);
    }

    __device__ __forceinline__ uint32_t total(uint32_t round) const
    {
        return half_of(totals_[round / 2], round);
    }

    __device__ __forceinline__ uint32_t warp_total() const
    {
        uint32_t both = 0;
#pragma unroll
        for (uint32_t pair = 0; pair < PAIRS; pair++)
            both += totals_[pair];
        return half_of(both, 0) + half_of(both, 1);
    }

  private:
    static constexpr uint32_t PAIRS = (WORDS + 1) / 2;

    static __device__ __forceinline__ uint32_t half_of(uint32_t both, uint32_t round)
    {
        return round % 2 ? both >> 16 : both & 0xffff;
    }

    uint32_t through_lane_[PAIRS] = {};
    uint32_t totals_[PAIRS] = {};
};

/* Writes a word's positions backwards from `end`: the top bit takes one instruction to find. */
NZ_INLINE void stage_word(uint32_t bits, uint32_t position, uint16_t *end)
{
    while (bits) {
        uint32_t top = 31 - (uint32_t)__clz((int)bits);
        *--end = (uint16_t)(position + top);
        bits ^= 1U << top;
    }
}

/* Neighbouring lanes write neighbouring points, so the stores coalesce at any density. */
template <class Source>
NZ_INLINE void emit_staged(const nz_compact_args &args, uint32_t first, const uint16_t *staged,
                           uint32_t count, uint32_t offset)
{
    const nz_job &job = args.job;
    const uint32_t end = min(offset + count, job.capacity);
    __syncwarp();
    staged += lane_id();
#pragma unroll 1
    for (uint32_t point = offset + lane_id(); point < end; point += NZ_WARP, staged += NZ_WARP) {
        uint32_t position = first + *staged, in_roi = position - args.lead;
        uint32_t row = rows_in(args, in_roi);
        nz_write(job.values, point, Source::size(job), Source::value(args, position, row));
        if (job.coords)
            job.coords[point] = args.origin + in_roi + row * args.row_gain;
    }
    __syncwarp();
}

/* Stages as many rounds as fit before each write, so that a sparse warp writes once. */
template <class Source, uint32_t WORDS>
NZ_INLINE void scatter(const nz_compact_args &args, uint32_t first, const uint32_t (&bits)[WORDS],
                       const ranks<WORDS> &ranked, uint32_t offset, warp_space &space)
{
    if (ranked.warp_total() == 0)
        return;
    uint32_t staged = 0;
#pragma unroll
    for (uint32_t round = 0; round < WORDS; round++) {
        if (round > 0 && staged + ranked.total(round) > ROUND_POSITIONS) {
            emit_staged<Source>(args, first, space.halves, staged, offset);
            offset += staged;
            staged = 0;
        }
        stage_word(bits[round], round * ROUND_POSITIONS + lane_id() * 32,
                   &space.halves[0] + staged + ranked.through_lane(round));
        staged += ranked.total(round);
    }
    emit_staged<Source>(args, first, space.halves, staged, offset);
}

} // namespace

#endif
