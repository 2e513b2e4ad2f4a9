/* A span is the 32 neighbouring pixels that make one word of marks, as one lane holds them. */
#pragma once

#include "kernels/compact/packed.cuh"

namespace
{

template <uint32_t COUNT> struct words {
    uint32_t at[COUNT];
};

template <uint32_t SIZE> using span = words<NZ_SPAN_PIXELS * SIZE / 4>;

template <uint32_t COUNT> NZ_INLINE void put_chunk(words<COUNT> &to, uint32_t word, uint4 chunk)
{
    to.at[word] = chunk.x;
    to.at[word + 1] = chunk.y;
    to.at[word + 2] = chunk.z;
    to.at[word + 3] = chunk.w;
}

template <uint32_t COUNT> NZ_INLINE words<COUNT> load_aligned(const void *from)
{
    words<COUNT> loaded;
#pragma unroll
    for (uint32_t i = 0; i < COUNT; i += 4)
        put_chunk(loaded, i, static_cast<const uint4 *>(from)[i / 4]);
    return loaded;
}

template <uint32_t COUNT> NZ_INLINE void store_aligned(void *to, const words<COUNT> &from)
{
#pragma unroll
    for (uint32_t i = 0; i < COUNT; i += 4)
        static_cast<uint4 *>(to)[i / 4] =
            make_uint4(from.at[i], from.at[i + 1], from.at[i + 2], from.at[i + 3]);
}

/* From any address, by aligned chunks, so it reads up to 15 bytes more at either side. */
template <uint32_t COUNT> NZ_INLINE words<COUNT> load_words(const uint8_t *from)
{
    const uint32_t skew = (uint32_t)(uintptr_t)from % NZ_CHUNK_BYTES;
    const uint4 *chunks = reinterpret_cast<const uint4 *>(from - skew);
    words<COUNT + 4> raw;
#pragma unroll
    for (uint32_t i = 0; i < COUNT; i += 4)
        put_chunk(raw, i, __ldg(chunks + i / 4));
    if (skew) {
        put_chunk(raw, COUNT, __ldg(chunks + COUNT / 4));
#pragma unroll
        for (uint32_t i = 0; i < COUNT + 2; i++)
            raw.at[i] = skew & 8 ? raw.at[i + 2] : raw.at[i];
#pragma unroll
        for (uint32_t i = 0; i < COUNT + 1; i++)
            raw.at[i] = skew & 4 ? raw.at[i + 1] : raw.at[i];
#pragma unroll
        for (uint32_t i = 0; i < COUNT; i++)
            raw.at[i] = __byte_perm(raw.at[i], raw.at[i + 1], 0x3210 + skew % 4 * 0x1111);
    }
    words<COUNT> loaded;
#pragma unroll
    for (uint32_t i = 0; i < COUNT; i++)
        loaded.at[i] = raw.at[i];
    return loaded;
}

/* Planes of span kernels are under 2 GiB, since a 64-bit product costs Maxwell a dozen
 * instructions.
 */
NZ_INLINE const uint8_t *byte_in(const nz_plane &plane, uint32_t across, uint32_t row)
{
    return plane.first + (int32_t)(row * (uint32_t)plane.stride + across);
}

/* From a plane with STEP bytes to a pixel. */
template <uint32_t STEP>
NZ_INLINE span<STEP> load_span(const nz_plane &plane, uint32_t x, uint32_t y)
{
    return load_words<NZ_SPAN_PIXELS * STEP / 4>(byte_in(plane, x * STEP, y));
}

/* Byte number `phase` of every STEP. */
template <uint32_t STEP, uint32_t COUNT>
NZ_INLINE words<COUNT / STEP> pick_bytes(const words<COUNT> &raw, uint32_t phase)
{
    words<COUNT / STEP> picked;
    const uint32_t pair = phase * 0x11 + STEP * 0x10;
#pragma unroll
    for (uint32_t i = 0; i < COUNT / STEP; i++) {
        const uint32_t *from = &raw.at[i * STEP];
        if (STEP == 2)
            picked.at[i] = __byte_perm(from[0], from[1], 0x6420 + phase * 0x1111);
        else
            picked.at[i] = __byte_perm(
                __byte_perm(from[0], from[1], pair),
                __byte_perm(from[STEP - 2], from[STEP - 1], STEP == 3 ? pair + 0x22 : pair),
                0x5410);
    }
    return picked;
}

NZ_INLINE uint32_t byte_of(uint32_t word, uint32_t byte)
{
    return __byte_perm(word, 0, 0x4440 + byte);
}

/* Byte number `byte` of each of four words. */
NZ_INLINE uint32_t join_bytes(const uint32_t *four, uint32_t byte)
{
    const uint32_t pair = 0x40 + byte * 0x11;
    return __byte_perm(__byte_perm(four[0], four[1], pair), __byte_perm(four[2], four[3], pair),
                       0x5410);
}

template <uint32_t SIZE> NZ_INLINE uint32_t pixel_of(const span<SIZE> &pixels, uint32_t i)
{
    return SIZE == 1 ? byte_of(pixels.at[i / 4], i % 4)
                     : pixels.at[i * SIZE / 4] >> i % 2 * 16 & 0xffff;
}

/* Sets four pixels to the low bytes of as many words. */
template <uint32_t SIZE>
NZ_INLINE void put_four(span<SIZE> &pixels, uint32_t first, const uint32_t *four)
{
#pragma unroll
    for (uint32_t i = 0; i < SIZE; i++)
        pixels.at[first * SIZE / 4 + i] =
            SIZE == 1 ? join_bytes(four, 0) : __byte_perm(four[2 * i], four[2 * i + 1], 0x5410);
}

/* A bit for each pixel. `flags_of` gives nothing but the flags of the span's word number i. */
template <uint32_t SIZE, class Flags> NZ_INLINE uint32_t marks_of(Flags flags_of)
{
    uint32_t eights[4];
#pragma unroll
    for (uint32_t i = 0; i < 4; i++) {
        if (SIZE == 1)
            eights[i] = gather_flags(flags_of(2 * i), flags_of(2 * i + 1));
        else
            eights[i] = gather_flags(__byte_perm(flags_of(4 * i), flags_of(4 * i + 1), 0x7531),
                                     __byte_perm(flags_of(4 * i + 2), flags_of(4 * i + 3), 0x7531));
    }
    return join_bytes(eights, 3);
}

template <uint32_t SIZE>
NZ_INLINE uint32_t marks_reaching(const span<SIZE> &signals, const span<SIZE> &bounds)
{
    return marks_of<SIZE>(
        [&](uint32_t i) { return packed<SIZE>::reaches(signals.at[i], bounds.at[i]); });
}

template <uint32_t SIZE>
NZ_INLINE uint32_t marks_in_range(const span<SIZE> &signals, const nz_vector_test &test)
{
    using lanes = packed<SIZE>;
    if (test.beyond.addend | test.beyond.is_low) /* there is an upper bound */
        return marks_of<SIZE>([&](uint32_t i) { return lanes::in_range(signals.at[i], test); });
    return marks_of<SIZE>(
        [&](uint32_t i) { return lanes::at_least(signals.at[i], test.low) & lanes::FLAGS; });
}

NZ_INLINE uint32_t marks_not_zero(const span<1> &bytes)
{
    return marks_of<1>([&](uint32_t i) { return packed<1>::not_zero(bytes.at[i]); });
}

NZ_INLINE uint32_t bits_from(int32_t bit)
{
    return bit >= 32 ? 0 : ~0U << max(bit, 0);
}

} // namespace
