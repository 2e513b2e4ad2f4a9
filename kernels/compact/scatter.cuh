/* From a warp's mask to its points. */
#pragma once

#include "kernels/compact/warp.cuh"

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

/* Writes a word's positions backwards from `end`, since the top bit is the quicker to find. */
NZ_INLINE void stage_word(uint32_t bits, uint32_t position, uint16_t *end)
{
    while (bits) {
#pragma unroll
        for (int back = 1; back <= 4 && bits; back++) {
            uint32_t top = top_bit(bits);
            end[-back] = (uint16_t)(position + top);
            bits ^= 1U << top;
        }
        end -= bits ? 4 : 0;
    }
}

/*
 * Places the positions that follow a warp's first. They are so near that a 16-bit product finds
 * their rows, and on Maxwell that is one instruction. A longer row is crossed once at most, so it
 * stands in as one of NZ_MAX_WARP_POSITIONS that ends in the same place.
 */
class locator
{
  public:
    __device__ __forceinline__ locator(const nz_compact_args &args, uint32_t first)
        : magic_((uint16_t)args.near_pitch.magic), shift_(NZ_NEAR_BITS + args.near_pitch.shift),
          row_gain_(args.row_gain)
    {
        uint32_t start = max(first, args.lead), in_roi = start - args.lead;
        first_row_ = rows_in(args, in_roi);
        uint32_t to_row_end = (first_row_ + 1) * args.pitch.value - in_roi;
        uint32_t column = args.near_pitch.value - min(to_row_end, args.near_pitch.value);
        addend_ = (column - (start - first)) * magic_;
        first_coords_ = args.origin + first - args.lead + first_row_ * row_gain_;
    }

    /* From the top of the roi. */
    __device__ __forceinline__ uint32_t row(uint32_t near) const
    {
        return first_row_ + rows_on(near);
    }

    __device__ __forceinline__ uint32_t coords(uint32_t near) const
    {
        return first_coords_ + near + rows_on(near) * row_gain_;
    }

  private:
    __device__ __forceinline__ uint32_t rows_on(uint32_t near) const
    {
        return (near * magic_ + addend_) >> shift_;
    }

    uint32_t magic_, shift_, row_gain_;
    uint32_t first_row_ = 0, first_coords_ = 0, addend_ = 0;
};

template <uint32_t SIZE> struct unsigned_of {
    using type = uint32_t;
};
template <> struct unsigned_of<1> {
    using type = uint8_t;
};
template <> struct unsigned_of<2> {
    using type = uint16_t;
};

template <class Item> struct alignas(4 * sizeof(Item)) quad {
    Item items[4];
};

/* Four points to a lane: four loads in flight, and one store for each array. */
template <class Source>
NZ_INLINE void emit_quads(const nz_compact_args &args, uint32_t first, const locator &place,
                          const uint2 *staged, uint32_t count, uint32_t first_quad)
{
    using sample = typename unsigned_of<Source::SAMPLE_BYTES>::type;
    quad<sample> *values = reinterpret_cast<quad<sample> *>(args.job.values) + first_quad;
    uint32_t *const coords = args.job.coords;
#pragma unroll 1
    for (uint32_t i = lane_id(); i < count; i += NZ_WARP) {
        const uint2 pairs = staged[i];
        const uint32_t near[4] = {pairs.x & 0xffff, pairs.x >> 16, pairs.y & 0xffff, pairs.y >> 16};
        quad<sample> loaded = {};
#pragma unroll
        for (uint32_t j = 0; j < 4; j++)
            loaded.items[j] =
                (sample)Source::template value<true>(args, first, near[j], place.row(near[j]));
        if (coords)
            reinterpret_cast<uint4 *>(coords)[first_quad + i] =
                make_uint4(place.coords(near[0]), place.coords(near[1]), place.coords(near[2]),
                           place.coords(near[3]));
        values[i] = loaded;
    }
}

/*
 * Neighbouring lanes write neighbouring points, so the stores coalesce at any density. Point
 * `offset` was staged at `offset % 4`, so that quads are aligned on both sides.
 */
template <class Source>
NZ_INLINE void emit_staged(const nz_compact_args &args, uint32_t first, const locator &place,
                           const warp_space &space, uint32_t staged, uint32_t offset)
{
    const nz_job &job = args.job;
    const uint32_t count = min(staged, job.capacity - min(offset, job.capacity));
    const uint32_t head = (0 - offset) % 4;
    uint32_t in_quads = 0;
    __syncwarp();
    if (Source::HAS_QUADS && count > NZ_WARP && args.writes_quads) {
        in_quads = (count - head) / 4 * 4;
        emit_quads<Source>(args, first, place, space.quads + (head != 0), in_quads / 4,
                           (offset + head) / 4);
    }
#pragma unroll 1
    for (uint32_t single = lane_id(); single < count - in_quads; single += NZ_WARP) {
        uint32_t i = single < head ? single : single + in_quads,
                 near = space.halves[offset % 4 + i];
        nz_write(job.values, offset + i,
                 Source::SAMPLE_BYTES ? Source::SAMPLE_BYTES : nz_type_size(job.rule.type),
                 Source::template value<false>(args, first, near, place.row(near)));
        if (job.coords)
            job.coords[offset + i] = place.coords(near);
    }
    __syncwarp();
}

/* The base of a source, which leaves its points to scatter(). */
struct staged_source {
    template <class... Any> NZ_INLINE bool scatters_itself(const Any &.../* unused */)
    {
        return false;
    }
};

/* Stages as many rounds as fit before each write, so that a sparse warp writes once. */
template <class Source, uint32_t WORDS>
NZ_INLINE void scatter(const nz_compact_args &args, uint32_t first, const uint32_t (&bits)[WORDS],
                       const ranks<WORDS> &ranked, uint32_t offset, warp_space &space)
{
    if (ranked.warp_total() == 0)
        return;
    const locator place(args, first);
    uint32_t staged = 0;
#pragma unroll
    for (uint32_t round = 0; round < WORDS; round++) {
        if (round > 0 && staged + ranked.total(round) > STAGING_ROOM - 4) {
            emit_staged<Source>(args, first, place, space, staged, offset);
            offset += staged;
            staged = 0;
        }
        stage_word(bits[round], round * ROUND_POSITIONS + lane_id() * 32,
                   &space.halves[0] + offset % 4 + staged + ranked.through_lane(round));
        staged += ranked.total(round);
    }
    emit_staged<Source>(args, first, place, space, staged, offset);
}

} // namespace
