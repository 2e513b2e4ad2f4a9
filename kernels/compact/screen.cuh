/*
 * A screen for hue and saturation. Two components, coarsely, choose a cell, which holds the least
 * and the most of the third that might pass: U and V give Y, and red and blue give green. It errs
 * only by letting a pixel through, and those are then judged exactly.
 */
#pragma once

#include "kernels/compact/samples.cuh"

namespace
{

constexpr int32_t CELL_LEVELS = 256 / NZ_SCREEN_SIDE;
constexpr int32_t HUES = 180, SECTOR_HUES = 30;

/* Making it */

/* Holds every colour whose components lie in some ranges. */
struct color_box {
    nz_rgb low, high;
};

NZ_INLINE color_box box_of(const nz_rule &rule, int32_t first, int32_t second, int32_t low,
                           int32_t high)
{
    const int32_t first_end = first + CELL_LEVELS - 1, second_end = second + CELL_LEVELS - 1;
    if (!rule.is_yuv)
        return {{{first, low, second}}, {{first_end, high, second_end}}};
    color_box box = {nz_yuv_to_rgb(&rule, low, first, second),
                     nz_yuv_to_rgb(&rule, high, first_end, second_end)};
    /* Green falls as U and V rise. */
    box.low.channel[1] = nz_yuv_to_rgb(&rule, low, first_end, second_end).channel[1];
    box.high.channel[1] = nz_yuv_to_rgb(&rule, high, first, second).channel[1];
    return box;
}

NZ_INLINE bool may_be_in_range(const nz_rule &rule, uint32_t low, uint32_t high)
{
    const uint32_t first = rule.range.low, last = first + rule.range.span;
    low >>= rule.shift;
    high >>= rule.shift;
    return rule.range.outside ? low < first || high > last : high >= first && low <= last;
}

NZ_INLINE int32_t least_of(const nz_rgb &rgb)
{
    return min(rgb.channel[0], min(rgb.channel[1], rgb.channel[2]));
}

/* Rounding moves a saturation, or a hue, by less than 1. */
NZ_INLINE bool may_have_saturation(const nz_rule &rule, const color_box &box)
{
    const int32_t dimmest = (int32_t)nz_channel_of(NZ_LOAD_MAX, box.low);
    const int32_t brightest = (int32_t)nz_channel_of(NZ_LOAD_MAX, box.high);
    return 255 * (brightest - least_of(box.low)) >= (rule.saturation_low - 1) * brightest &&
           255 * (dimmest - least_of(box.high)) <= (rule.saturation_high + 1) * dimmest;
}

/* Weights whose sum with a colour is at least 0 if its hue is up to half a turn past `hue`. */
NZ_INLINE nz_rgb half_turn_from(int32_t hue)
{
    nz_rgb pure;
#pragma unroll
    for (int32_t i = 0; i < 3; i++) {
        const int32_t past = (hue + HUES - i * 2 * SECTOR_HUES) % HUES;
        pure.channel[i] = min(max(2 * SECTOR_HUES - min(past, HUES - past), 0), SECTOR_HUES);
    }
    return {{pure.channel[2] - pure.channel[1], pure.channel[0] - pure.channel[2],
             pure.channel[1] - pure.channel[0]}};
}

NZ_INLINE bool may_lie_in(const nz_rgb &half_turn, const color_box &box)
{
    int32_t most = 0;
#pragma unroll
    for (uint32_t i = 0; i < 3; i++)
        most += half_turn.channel[i] *
                (half_turn.channel[i] < 0 ? box.low.channel[i] : box.high.channel[i]);
    return most >= 0;
}

NZ_INLINE bool may_have_hue(const nz_rule &rule, const color_box &box)
{
    const int32_t start = rule.hue_low - 1;
    const int32_t end = rule.hue_high + 1 + (rule.hue_low > rule.hue_high ? HUES : 0);
    const bool follows_start = may_lie_in(half_turn_from(start), box);
    const bool precedes_end = may_lie_in(half_turn_from(end + HUES / 2), box);
    return end - start <= HUES / 2 ? follows_start && precedes_end
                                   : follows_start || precedes_end || end - start >= HUES;
}

/*
 * A thread makes a cell. Its two bytes, added to half a level, carry into the flag if that reaches
 * the least, and if it is beyond the most.
 */
NZ_INLINE void make_screen(const nz_screen_args &args)
{
    constexpr int32_t LEVELS_AT_ONCE = 2;
    const nz_rule &rule = args.rule;
    const int32_t cell = (int32_t)(blockIdx.x * NZ_TILE_THREADS + threadIdx.x);
    int32_t least = 256, most = 0;
#pragma unroll 1
    for (int32_t low = 0; low < 256; low += LEVELS_AT_ONCE) {
        const int32_t high = low + LEVELS_AT_ONCE - 1;
        const color_box box = box_of(rule, cell % NZ_SCREEN_SIDE * CELL_LEVELS,
                                     cell / NZ_SCREEN_SIDE * CELL_LEVELS, low, high);
        const bool is_luma = rule.load == NZ_LOAD_STORED;
        if (may_be_in_range(rule, is_luma ? (uint32_t)low : nz_channel_of(rule.load, box.low),
                            is_luma ? (uint32_t)high : nz_channel_of(rule.load, box.high)) &&
            may_have_saturation(rule, box) && may_have_hue(rule, box)) {
            least = min(least, low);
            most = high;
        }
    }
    args.cells[cell] = (uint16_t)((128 - least / 2) | (127 - most / 2) << 8);
}

/* Using it */

class screen
{
  public:
    /* For the whole block. Shared memory serves scattered reads far faster than the cache does. */
    NZ_INLINE void fetch(const uint16_t *cells)
    {
#pragma unroll
        for (uint32_t i = 0; i < NZ_SCREEN_BYTES / NZ_CHUNK_BYTES; i += NZ_TILE_THREADS)
            shared()[i + threadIdx.x] = reinterpret_cast<const uint4 *>(cells)[i + threadIdx.x];
        __syncthreads();
    }

    NZ_INLINE uint32_t marks(const yuv_span &yuv)
    {
        return marks_of<1>([&](uint32_t i) {
            const words<2> cells = two_cells(yuv.u.at[i / 2], yuv.v.at[i / 2], i % 2);
            return between(yuv.luma.at[i], __byte_perm(cells.at[0], cells.at[1], 0x4400),
                           __byte_perm(cells.at[0], cells.at[1], 0x5511));
        });
    }

    NZ_INLINE uint32_t marks(const rgb_span &rgb)
    {
        return marks_of<1>([&](uint32_t i) {
            const words<2> left = two_cells(rgb.red.at[i], rgb.blue.at[i], 0);
            const words<2> right = two_cells(rgb.red.at[i], rgb.blue.at[i], 1);
            const uint32_t lefts = __byte_perm(left.at[0], left.at[1], 0x5140);
            const uint32_t rights = __byte_perm(right.at[0], right.at[1], 0x5140);
            return between(rgb.green.at[i], __byte_perm(lefts, rights, 0x5410),
                           __byte_perm(lefts, rights, 0x7632));
        });
    }

  private:
    NZ_INLINE uint4 *shared()
    {
        __shared__ uint4 cells[NZ_SCREEN_BYTES / NZ_CHUNK_BYTES];
        return cells;
    }

    NZ_INLINE uint32_t cell_at(uint32_t byte)
    {
        return *reinterpret_cast<const uint16_t *>(reinterpret_cast<const uint8_t *>(shared()) +
                                                   byte);
    }

    /* For the bytes in one half of each word. */
    NZ_INLINE words<2> two_cells(uint32_t firsts, uint32_t seconds, uint32_t half)
    {
        static_assert(NZ_SCREEN_SIDE == 64, "a cell's offset has six bits of each component");
        const uint32_t low_bytes = logic<CHOICE>(packed<1>::FLAGS, seconds << 5, firsts >> 1);
        const uint32_t offsets = __byte_perm(low_bytes, seconds >> 3, half ? 0x7362 : 0x5140);
        return {{cell_at(offsets & 0x1ffe), cell_at(offsets >> 16 & 0x1ffe)}};
    }

    NZ_INLINE uint32_t between(uint32_t levels, uint32_t to_least, uint32_t to_beyond)
    {
        const uint32_t halves = levels >> 1 & ~packed<1>::FLAGS;
        return logic<A & ~B & C>(halves + to_least, halves + to_beyond, packed<1>::FLAGS);
    }
};

} // namespace
