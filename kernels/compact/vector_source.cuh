/* The mask for a range on one stored channel, which takes the frame as one run of bytes. */
#pragma once

#include "kernels/compact/scatter.cuh"
#include "kernels/compact/span.cuh"

namespace
{

/* A chunk at either end of the frame, without a byte from beyond it. */
__device__ __noinline__ uint4 load_guarded(const uint8_t *base, uint64_t offset, uint64_t begin,
                                           uint64_t end)
{
    if (offset >= begin && offset + NZ_CHUNK_BYTES <= end)
        return __ldg(reinterpret_cast<const uint4 *>(base + offset));
    uint64_t low = 0, high = 0;
#pragma unroll 1
    for (uint64_t at = offset < begin ? begin : offset; at < end && at < offset + NZ_CHUNK_BYTES;
         at++) {
        uint64_t placed = (uint64_t)base[at] << at % 8 * 8;
        low |= at & 8 ? 0 : placed;
        high |= at & 8 ? placed : 0;
    }
    return make_uint4((uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high, (uint32_t)(high >> 32));
}

/* Strikes out the positions before the roi's first pixel, and those after its last. */
template <uint32_t WORDS>
NZ_INLINE void strike_ends(const nz_compact_args &args, uint32_t position, uint32_t (&bits)[WORDS])
{
#pragma unroll
    for (uint32_t round = 0; round < WORDS; round++, position += ROUND_POSITIONS)
        bits[round] &= bits_from((int32_t)(args.lead - position)) &
                       ~bits_from((int32_t)(args.lead + args.span - position));
}

/* Strikes out the positions between the roi's rows. Those are 32 wide, so a word meets one gap. */
template <uint32_t WORDS>
NZ_INLINE void strike_gaps(const nz_compact_args &args, uint32_t position, uint32_t (&bits)[WORDS])
{
    const uint32_t pitch = args.pitch.value, gap = pitch - args.job.rule.roi.width;
    position += args.first_column;
    uint32_t to_row_end = (rows_in(args, position) + 1) * pitch - position;
#pragma unroll
    for (uint32_t round = 0; round < WORDS; round++) {
        bits[round] &= ~bits_from((int32_t)(to_row_end - gap)) | bits_from((int32_t)to_row_end);
        to_row_end += (to_row_end <= args.round_columns ? pitch : 0) - args.round_columns;
    }
}

/* Strikes out what a mask of bytes with the positions' pitch does. It is read only under marks. */
template <uint32_t WORDS>
NZ_INLINE void strike_masked(const uint8_t *mask, bool is_inner, uint32_t (&bits)[WORDS])
{
    constexpr int MOST_READ_SINGLY = 2 + 2 * WORDS;
    uint32_t any = 0;
#pragma unroll
    for (uint32_t word : bits)
        any |= word;
    if (__popc(any) > MOST_READ_SINGLY && is_inner) {
#pragma unroll
        for (uint32_t round = 0; round < WORDS; round++)
            if (bits[round])
                bits[round] &=
                    marks_not_zero(load_words<NZ_SPAN_PIXELS / 4>(mask + round * ROUND_POSITIONS));
        return;
    }
#pragma unroll
    for (uint32_t round = 0; round < WORDS; round++) {
        const uint8_t *const own = in_register(mask + round * ROUND_POSITIONS);
#pragma unroll 1
        for (uint32_t left = bits[round]; left;) {
            const uint32_t top = top_bit(left), bit = 1U << top;
            left ^= bit;
            bits[round] ^= load_byte(own + top) ? 0 : bit;
        }
    }
}

/* SIZE is the bytes in a sample, and STEP the bytes from one to the next. */
template <uint32_t SIZE, uint32_t STEP, uint32_t LOAD> struct vector_source : staged_source {
    static constexpr uint32_t SAMPLE_BYTES = SIZE;
    static constexpr bool HAS_QUADS = true;
    static constexpr uint32_t CHUNK_SAMPLES = NZ_CHUNK_BYTES / STEP;
    static constexpr uint32_t WORDS = NZ_LANE_CHUNKS * CHUNK_SAMPLES / 32;
    static constexpr uint32_t PACKED_WORDS = CHUNK_SAMPLES * SIZE / 4;
    static constexpr uint32_t BATCH = 4; /* loads in flight for each lane */

    using samples = words<PACKED_WORDS>; /* a chunk's, side by side */

    NZ_INLINE samples unpack(uint4 chunk, uint32_t pick)
    {
        const uint32_t raw[4] = {chunk.x, chunk.y, chunk.z, chunk.w};
        samples result = {};
#pragma unroll
        for (uint32_t i = 0; i < PACKED_WORDS; i++) {
            if (STEP == SIZE)
                result.at[i] = SIZE == 2 ? __byte_perm(raw[i], 0, pick) : raw[i];
            else if (STEP == 2)
                result.at[i] = __byte_perm(raw[2 * i % 4], raw[(2 * i + 1) % 4], pick);
            else
                result.at[i] = __byte_perm(__byte_perm(raw[0], raw[1], pick),
                                           __byte_perm(raw[2], raw[3], pick), 0x5410);
        }
        return result;
    }

    /* A bit for each signal that is in range, in the low CHUNK_SAMPLES bits. */
    NZ_INLINE uint32_t test(const nz_vector_args &vector, const nz_vector_test &bounds,
                            const samples &signals)
    {
        uint32_t flags[4] = {}, bits = 0;
#pragma unroll
        for (uint32_t i = 0; i < PACKED_WORDS; i++) {
            uint32_t word = signals.at[i];
            if (SIZE == 4) {
                uint32_t key = word ^ ((uint32_t)((int32_t)word >> 31) & vector.float_mask);
                bits |= key - bounds.range.low <= bounds.range.span ? 1U << i : 0;
            } else {
                flags[i] = packed<SIZE>::in_range(word, bounds);
            }
        }
        if (SIZE == 4)
            return bits;
        if (SIZE == 2)
            return gather_flags(__byte_perm(flags[0], flags[1], 0x7531),
                                __byte_perm(flags[2], flags[3], 0x7531)) >>
                   24;
        return __byte_perm(gather_flags(flags[0], flags[1]), gather_flags(flags[2], flags[3]),
                           0x0073);
    }

    /* Lanes load neighbouring chunks, but scatter needs each to own 32 neighbouring positions. */
    NZ_INLINE void deposit(uint32_t bits, uint32_t chunk, warp_space &space)
    {
        if (CHUNK_SAMPLES == 16) {
            space.halves[chunk] = (uint16_t)bits;
        } else if (CHUNK_SAMPLES == 8) {
            space.bytes[chunk] = (uint8_t)bits;
        } else {
            bits = (bits & 0xf) | __shfl_down_sync(ALL_LANES, bits, 1) << 4;
            if (chunk % 2 == 0)
                space.bytes[chunk / 2] = (uint8_t)bits;
        }
    }

    template <bool GUARDED, uint32_t COUNT>
    NZ_INLINE void test_chunks(const nz_compact_args &args, const nz_vector_test &bounds,
                               uint32_t first, uint32_t chunk, warp_space &space)
    {
        const nz_vector_args &vector = args.vector;
        const uint64_t offset = (uint64_t)(first + chunk * CHUNK_SAMPLES) * STEP;
        const uint4 *aligned =
            reinterpret_cast<const uint4 *>(GUARDED ? nullptr : vector.base + offset);
        uint4 loaded[COUNT];
#pragma unroll
        for (uint32_t i = 0; i < COUNT; i++)
            loaded[i] = GUARDED ? load_guarded(vector.base, offset, vector.begin, vector.end)
                                : __ldg(aligned + (uint64_t)i * NZ_WARP);
#pragma unroll
        for (uint32_t i = 0; i < COUNT; i++, chunk += NZ_WARP) {
            samples signals = unpack(loaded[i], vector.selector);
            for (uint32_t color = 1; LOAD == NZ_LOAD_MAX && color < 3; color++)
                signals.at[0] = packed<SIZE>::larger_of(
                    signals.at[0], unpack(loaded[i], vector.selector + color * 0x1111).at[0]);
            deposit(test(vector, bounds, signals), chunk, space);
        }
    }

    NZ_INLINE void mask(const nz_compact_args &args, uint32_t first, warp_space &space,
                        uint32_t (&bits)[WORDS])
    {
        const uint32_t beyond = first + WORDS * ROUND_POSITIONS;
        nz_vector_test bounds = args.vector.test;
        if (args.is_measured)
            bounds = args.gauge->test;
        if ((uint64_t)first * STEP >= args.vector.begin &&
            (uint64_t)beyond * STEP <= args.vector.end) {
#pragma unroll
            for (uint32_t batch = 0; batch < NZ_LANE_CHUNKS; batch += BATCH)
                test_chunks<false, BATCH>(args, bounds, first, batch * NZ_WARP + lane_id(), space);
        } else {
#pragma unroll 1
            for (uint32_t i = 0; i < NZ_LANE_CHUNKS; i++)
                test_chunks<true, 1>(args, bounds, first, i * NZ_WARP + lane_id(), space);
        }
        __syncwarp();

#pragma unroll
        for (uint32_t round = 0; round < WORDS; round++)
            bits[round] = space.words[round * NZ_WARP + lane_id()] ^ bounds.flip;
        if (first < args.lead || beyond > args.lead + args.span)
            strike_ends(args, first + lane_id() * 32, bits);
        if (!args.vector.strikes_more)
            return;
        if (args.pitch.value != args.job.rule.roi.width)
            strike_gaps(args, first + lane_id() * 32, bits);
        if (!args.job.mask.first)
            return;
        /* Whole chunks of the mask reach beyond the positions that they are read for. */
        const bool is_inner =
            first >= args.lead + NZ_CHUNK_BYTES && beyond + NZ_CHUNK_BYTES <= args.lead + args.span;
        strike_masked(args.vector.mask + (first + lane_id() * 32), is_inner, bits);
    }

    /* Read again from the cache: keeping a tile in shared memory would cost most of the warps. */
    template <bool IS_IN_QUAD>
    NZ_INLINE uint32_t value(const nz_compact_args &args, uint32_t first, uint32_t near,
                             uint32_t /* row */)
    {
        const uint8_t *start = args.vector.base + args.vector.phase + (uint64_t)first * STEP;
        const uint8_t *at = (SIZE == 1 ? in_register(start) : start) + (uint64_t)near * STEP;
        uint32_t stored = SIZE == 1 ? load_byte(at) : nz_read(at, SIZE);
        if (SIZE == 2)
            stored = __byte_perm(stored, 0, args.vector.selector);
        if (LOAD == NZ_LOAD_MAX)
            stored = max(stored, max(load_byte<1>(at), load_byte<2>(at)));
        return nz_shifted(&args.job.rule, stored);
    }
};

} // namespace
