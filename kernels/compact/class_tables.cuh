/* Making and reading the tables of nz_class_tables. */
#pragma once

#include "kernels/compact/warp.cuh"

namespace
{

constexpr int32_t NO_DIFFERENCE = NZ_DIFFERENCES / 2;
constexpr int32_t GREY_CELL = NO_DIFFERENCE * NZ_DIFFERENCES + NO_DIFFERENCE;
constexpr uint32_t HALF_LEVELS = 128;

NZ_INLINE uint32_t classes_by_hue(const nz_class_tables *tables, nz_rgb rgb)
{
    const int32_t *const c = rgb.channel;
    const int32_t from_grey = c[0] * NZ_DIFFERENCES + c[2] - c[1] * (NZ_DIFFERENCES + 1);
    return load_byte<GREY_CELL>(reinterpret_cast<const uint8_t *>(tables) + from_grey);
}

NZ_INLINE uint32_t classes_by_tone(const nz_class_tables *tables, nz_rgb rgb)
{
    const int32_t *const c = rgb.channel;
    const uint32_t most = (uint32_t)max(c[0], max(c[1], c[2])),
                   least = (uint32_t)min(c[0], min(c[1], c[2]));
    return load_byte<sizeof tables->by_hue>(reinterpret_cast<const uint8_t *>(tables) +
                                            __byte_perm(least, most, 0x2240));
}

/* nz_class_of(), with no division and no loop. */
NZ_INLINE uint32_t class_of(const nz_class_tables *tables, nz_rgb rgb)
{
    const uint32_t classes = classes_by_hue(tables, rgb) & classes_by_tone(tables, rgb);
    return classes ? NZ_MOST_CLASSES - top_bit(classes) : 0;
}

/* Each bound, from 0 to HALF_LEVELS, becomes what carries half a luma that reaches it to 128. */
NZ_INLINE nz_luma_screen luma_screen(uint32_t may_begin, uint32_t sure_begin, uint32_t sure_end,
                                     uint32_t may_end, uint32_t label)
{
    return {0x80808080U - (may_begin | sure_begin << 8 | sure_end << 16 | may_end << 24), label};
}

template <class Holds> NZ_INLINE uint8_t classes_where(const nz_rule &rule, Holds holds)
{
    uint32_t classes = 0;
#pragma unroll
    for (uint32_t i = 0; i < NZ_MOST_CLASSES; i++)
        if (i < rule.class_count && holds(rule.classes[i]))
            classes |= 0x80U >> i;
    return (uint8_t)classes;
}

/* A cell of the hue screen, and those of by_hue that it stands for. */
NZ_INLINE void make_hues(const nz_class_args &args, int32_t cell)
{
    constexpr int32_t ROWS = NZ_DIFFERENCES / NZ_SCREEN_ROWS;
    uint32_t any = 0;
#pragma unroll 1
    for (int32_t i = 0; i < 2 * ROWS; i++) {
        const int32_t red = cell / NZ_LEVELS * ROWS + i / 2 - NO_DIFFERENCE;
        const int32_t blue = cell % NZ_LEVELS * 2 + i % 2 - NO_DIFFERENCE;
        const int32_t green = -min(0, min(red, blue));
        const nz_hsv hsv =
            nz_hsv_of(&args.rule, {{red + green, green, blue + green}}); /* V is the chroma */
        const uint8_t classes = classes_where(args.rule, [&](nz_color_range range) {
            /* Near grey, noise has every hue. Rounding moves a saturation by less than 1. */
            return nz_lies_between(hsv.hue, range.hue_low, range.hue_high) &&
                   255 * hsv.value >= (range.saturation_low - 1) * range.value_low;
        });
        args.tables->by_hue[GREY_CELL + red * NZ_DIFFERENCES + blue] = classes;
        any |= classes;
    }
    args.tables->hue_screen[cell] = any ? 0xff : 0;
}

/* Leaves every screen of YUV in doubt about every luma. */
NZ_INLINE void make_class_tables(const nz_class_args &args)
{
    const nz_rule &rule = args.rule;
#pragma unroll 1
    for (int32_t cell = (int32_t)(blockIdx.x * NZ_TILE_THREADS + threadIdx.x);
         cell < NZ_LEVELS * NZ_LEVELS; cell += (int32_t)gridDim.x * NZ_TILE_THREADS) {
        if (cell < NZ_SCREEN_ROWS * NZ_LEVELS)
            make_hues(args, cell);
        const nz_hsv tone =
            nz_hsv_of(&rule, {{cell / NZ_LEVELS, cell % NZ_LEVELS, cell % NZ_LEVELS}});
        args.tables->by_tone[cell] = classes_where(rule, [&](nz_color_range range) {
            return nz_class_holds(range, {range.hue_low, tone.saturation, tone.value});
        });
        if (rule.is_yuv && rule.type == NZ_U8)
            args.tables->by_chroma[cell] = luma_screen(0, 0, 0, HALF_LEVELS, 0);
    }
}

/* A thread tries every luma with one U and V. It is sure of the longest run of one class. */
NZ_INLINE void make_luma_screens(const nz_class_args &args)
{
    const uint32_t cell = blockIdx.x * NZ_TILE_THREADS + threadIdx.x;
    const uint32_t turn = args.first_turn + cell / NZ_LEVELS;
    const int32_t u = cell % NZ_LEVELS, v = (int32_t)(turn % 2 ? 127 - turn / 2 : 128 + turn / 2);
    uint32_t may_begin = HALF_LEVELS, may_end = 0, sure_end = 0, longest = 0, label = 0;
    uint32_t run = 0, run_label = 0;
#pragma unroll 1
    for (uint32_t half = 0; half < HALF_LEVELS; half++) {
        const int32_t y = (int32_t)(2 * half);
        const uint32_t even = class_of(args.tables, nz_yuv_to_rgb(&args.rule, y, u, v));
        const uint32_t odd = class_of(args.tables, nz_yuv_to_rgb(&args.rule, y + 1, u, v));
        if (even | odd) {
            may_begin = min(may_begin, half);
            may_end = half + 1;
        }
        run = even != odd || !even ? 0 : even == run_label ? run + 1 : 1;
        run_label = even;
        if (run > longest) {
            longest = run;
            sure_end = half + 1;
            label = even;
        }
    }
    args.tables->by_chroma[v * NZ_LEVELS + u] =
        luma_screen(min(may_begin, may_end), sure_end - longest, sure_end, may_end, label);
}

} // namespace
