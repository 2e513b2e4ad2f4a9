/* The load stage of the span kernels: a span's samples, or its colours, from each layout. */
#pragma once

#include "kernels/compact/span.cuh"

namespace
{

template <uint32_t COUNT> struct rgb_words {
    words<COUNT> red, green, blue;
};

using rgb_span = rgb_words<NZ_SPAN_PIXELS / 4>;

/* Two neighbouring pixels share their chroma. */
struct yuv_span {
    span<1> luma;
    span<1> chroma; /* U, V, U, V */
};

template <uint32_t STEP, uint32_t COUNT>
NZ_INLINE rgb_words<COUNT / STEP> pick_rgb(const nz_span_load &load, const words<COUNT> &raw)
{
    return {pick_bytes<STEP>(raw, load.phases[0]), pick_bytes<STEP>(raw, load.phases[1]),
            pick_bytes<STEP>(raw, load.phases[2])};
}

NZ_INLINE rgb_span load_rgb(const nz_span_load &load, uint32_t x, uint32_t y)
{
    return load.pixels.step == 3 ? pick_rgb<3>(load, load_span<3>(load.pixels, x, y))
                                 : pick_rgb<4>(load, load_span<4>(load.pixels, x, y));
}

/* A word for each pixel of three or four bytes. */
NZ_INLINE words<NZ_SPAN_PIXELS> load_pixels(const nz_plane &plane, uint32_t x, uint32_t y)
{
    if (plane.step == 4)
        return load_span<4>(plane, x, y);
    const span<3> raw = load_span<3>(plane, x, y);
    words<NZ_SPAN_PIXELS> pixels;
#pragma unroll
    for (uint32_t i = 0; i < NZ_SPAN_PIXELS; i++)
        pixels.at[i] =
            __byte_perm(raw.at[3 * i / 4], raw.at[(3 * i + 2) / 4], 0x3210 + 3 * i % 4 * 0x1111);
    return pixels;
}

NZ_INLINE yuv_span load_yuv(const nz_job &job, const nz_span_load &load, uint32_t x, uint32_t y)
{
    const uint32_t row = y >> load.chroma.y_shift;
    yuv_span yuv;
    if (load.pixels.step == 2) {
        const span<2> raw = load_span<2>(load.pixels, x, y);
        const uint32_t picks = (load.phases[1] + load.phases[2] * 0x10) * 0x101 + 0x4400;
        yuv.luma = pick_bytes<2>(raw, load.phases[0]);
#pragma unroll
        for (uint32_t i = 0; i < NZ_SPAN_PIXELS / 4; i++)
            yuv.chroma.at[i] = __byte_perm(raw.at[2 * i], raw.at[2 * i + 1], picks);
        return yuv;
    }
    yuv.luma = load_span<1>(load.pixels, x, y);
    if (load.chroma.step == 2) {
        yuv.chroma = load_span<1>(load.chroma, x, row);
        if (load.phases[1] == 0)
            return yuv;
#pragma unroll
        for (uint32_t &word : yuv.chroma.at)
            word = __byte_perm(word, 0, 0x2301);
        return yuv;
    }
    const auto u = load_words<NZ_SPAN_PIXELS / 8>(byte_in(job.color[1], x / 2, row));
    const auto v = load_words<NZ_SPAN_PIXELS / 8>(byte_in(job.color[2], x / 2, row));
#pragma unroll
    for (uint32_t i = 0; i < NZ_SPAN_PIXELS / 4; i++)
        yuv.chroma.at[i] = __byte_perm(u.at[i / 2], v.at[i / 2], i % 2 ? 0x7362 : 0x5140);
    return yuv;
}

NZ_INLINE void add_weighted(uint32_t bytes, uint16_t weight, uint32_t (&sums)[4])
{
    add_products(bytes & 0x00ff00ff, weight, sums[0], sums[2]);
    add_products(__byte_perm(bytes, 0, 0x4341), weight, sums[1], sums[3]);
}

/* nz_channel_of(), for the max or the luma. */
template <uint32_t COUNT>
NZ_INLINE words<COUNT> samples_of(uint32_t load, const rgb_words<COUNT> &rgb)
{
    words<COUNT> samples;
    if (load == NZ_LOAD_MAX) {
#pragma unroll
        for (uint32_t i = 0; i < COUNT; i++)
            samples.at[i] = packed<1>::larger_of(
                packed<1>::larger_of(rgb.red.at[i], rgb.green.at[i]), rgb.blue.at[i]);
        return samples;
    }
#pragma unroll
    for (uint32_t i = 0; i < COUNT; i++) {
        /* Doubled, so that each luma fills a byte. */
        uint32_t sums[4] = {1U << 15, 1U << 15, 1U << 15, 1U << 15};
        add_weighted(rgb.red.at[i], 2 * 9798, sums);
        add_weighted(rgb.green.at[i], 2 * 19235, sums);
        add_weighted(rgb.blue.at[i], 2 * 3735, sums);
        samples.at[i] = join_bytes(sums, 2);
    }
    return samples;
}

/* nz_yuv_to_rgb() for one channel. `chroma_part` is what U and V add to its sum. */
template <class Part>
NZ_INLINE span<1> convert(const nz_yuv_matrix &matrix, const yuv_span &yuv, Part chroma_part)
{
    const int32_t start = (1 << (NZ_BYTE_FRACTION_BITS - 1)) - matrix.black * matrix.y_gain;
    span<1> samples;
#pragma unroll
    for (uint32_t i = 0; i < NZ_SPAN_PIXELS / 4; i++) {
        uint32_t levels[4];
#pragma unroll
        for (uint32_t j = 0; j < 4; j++) {
            const int32_t sum =
                (int32_t)byte_of(yuv.luma.at[i], j) * matrix.y_gain +
                (start + chroma_part((int32_t)byte_of(yuv.chroma.at[i], j & 2) - 128,
                                     (int32_t)byte_of(yuv.chroma.at[i], j | 1) - 128));
            levels[j] = (uint32_t)min(max(sum >> NZ_BYTE_FRACTION_BITS, 0), 255);
        }
        samples.at[i] = join_bytes(levels, 0);
    }
    return samples;
}

NZ_INLINE span<1> samples_of(const nz_rule &rule, const yuv_span &yuv)
{
    const nz_yuv_matrix &m = rule.yuv;
    /* The channels share the luma's part, so the largest is the one whose chroma adds most. */
    if (rule.load == NZ_LOAD_MAX)
        return convert(m, yuv, [&](int32_t u, int32_t v) {
            return max(max(m.red_v * v, m.blue_u * u), -m.green_u * u - m.green_v * v);
        });
    const bool is_red = rule.load == NZ_LOAD_RED, is_green = rule.load == NZ_LOAD_GREEN;
    const int32_t u_gain = is_red ? 0 : is_green ? -m.green_u : m.blue_u;
    const int32_t v_gain = is_red ? m.red_v : is_green ? -m.green_v : 0;
    return convert(m, yuv, [&](int32_t u, int32_t v) { return u_gain * u + v_gain * v; });
}

/* Not yet shifted. */
NZ_INLINE void load_samples(const nz_compact_args &args, uint32_t x, uint32_t y, span<1> &samples)
{
    const nz_span_load &load = args.spans.samples;
    const nz_rule &rule = args.job.rule;
    if (rule.load != NZ_LOAD_STORED)
        samples = rule.is_yuv ? samples_of(rule, load_yuv(args.job, load, x, y))
                              : samples_of(rule.load, load_rgb(load, x, y));
    else if (load.pixels.step == 1)
        samples = load_span<1>(load.pixels, x, y);
    else if (load.pixels.step == 2)
        samples = pick_bytes<2>(load_span<2>(load.pixels, x, y), load.phases[0]);
    else if (load.pixels.step == 3)
        samples = pick_bytes<3>(load_span<3>(load.pixels, x, y), load.phases[0]);
    else
        samples = pick_bytes<4>(load_span<4>(load.pixels, x, y), load.phases[0]);
}

NZ_INLINE void load_samples(const nz_compact_args &args, uint32_t x, uint32_t y, span<2> &samples)
{
    samples = load_span<2>(args.spans.samples.pixels, x, y);
    if (!args.spans.samples.pixels.big_endian)
        return;
#pragma unroll
    for (uint32_t &word : samples.at)
        word = __byte_perm(word, 0, 0x2301);
}

} // namespace
