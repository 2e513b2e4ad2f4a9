/* Channels and colour tests, in loops without branches that the compiler vectorises. */
#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

/* Colours are widened to int32 a block at a time, which bounds the stack that they take. */
#define BLOCK NZ_WORD_PIXELS

typedef struct rgb_block {
    int32_t red[BLOCK], green[BLOCK], blue[BLOCK];
} rgb_block;

static void load_colors(const nz_job *job, nz_rect strip, nz_colors *colors)
{
    for (int i = 0; i < 3 && !colors->loaded; i++)
        colors->component[i] = nz_load(&job->color[i], strip, 0, colors->buffers[i].bytes);
    colors->loaded = true;
}

NZ_INLINE void widen_sized(const nz_rule *restrict rule, const nz_colors *colors, size_t first,
                           rgb_block *restrict block, bool is_yuv, uint32_t size)
{
    const uint8_t *restrict a = colors->component[0] + first * size;
    const uint8_t *restrict b = colors->component[1] + first * size;
    const uint8_t *restrict c = colors->component[2] + first * size;
    for (size_t i = 0; i < BLOCK; i++) {
        nz_rgb rgb = {{(int32_t)nz_read(a + i * size, size), (int32_t)nz_read(b + i * size, size),
                       (int32_t)nz_read(c + i * size, size)}};
        if (is_yuv)
            rgb = nz_yuv_to_rgb(rule, rgb.channel[0], rgb.channel[1], rgb.channel[2]);
        block->red[i] = rgb.channel[0];
        block->green[i] = rgb.channel[1];
        block->blue[i] = rgb.channel[2];
    }
}

static void widen(const nz_job *job, const nz_colors *colors, size_t first, rgb_block *block)
{
    bool is_8_bit = job->color[0].type == NZ_U8;
    if (job->rule.is_yuv && is_8_bit)
        widen_sized(&job->rule, colors, first, block, true, 1);
    else if (job->rule.is_yuv)
        widen_sized(&job->rule, colors, first, block, true, 2);
    else if (is_8_bit)
        widen_sized(&job->rule, colors, first, block, false, 1);
    else
        widen_sized(&job->rule, colors, first, block, false, 2);
}

/* The last block overlaps the one before it. A strip shorter than a block lies in buffers. */
static size_t block_start(size_t first, size_t count)
{
    return first + BLOCK > count && count >= BLOCK ? count - BLOCK : first;
}

NZ_INLINE void channel_of_block(const rgb_block *restrict block, uint8_t *restrict to,
                                uint32_t shift, uint32_t load, uint32_t size)
{
    for (size_t i = 0; i < BLOCK; i++) {
        nz_rgb rgb = {{block->red[i], block->green[i], block->blue[i]}};
        nz_write(to, i, size, nz_channel_of(load, rgb) >> shift);
    }
}

NZ_INLINE void any_channel_of_block(const nz_rule *rule, const rgb_block *block, uint8_t *to,
                                    uint32_t size)
{
    if (rule->load == NZ_LOAD_MAX)
        channel_of_block(block, to, rule->shift, NZ_LOAD_MAX, size);
    else if (rule->load == NZ_LOAD_LUMA)
        channel_of_block(block, to, rule->shift, NZ_LOAD_LUMA, size);
    else if (rule->load == NZ_LOAD_RED)
        channel_of_block(block, to, rule->shift, NZ_LOAD_RED, size);
    else if (rule->load == NZ_LOAD_GREEN)
        channel_of_block(block, to, rule->shift, NZ_LOAD_GREEN, size);
    else
        channel_of_block(block, to, rule->shift, NZ_LOAD_BLUE, size);
}

/* The default for RGB needs no widening. */
static void largest_of_bytes(const uint8_t *restrict red, const uint8_t *restrict green,
                             const uint8_t *restrict blue, uint8_t *restrict to, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t larger = red[i] > green[i] ? red[i] : green[i];
        to[i] = larger > blue[i] ? larger : blue[i];
    }
}

const uint8_t *nz_load_samples(const nz_job *job, nz_rect strip, nz_colors *colors, uint8_t *buffer)
{
    const nz_rule *rule = &job->rule;
    if (rule->load == NZ_LOAD_STORED)
        return nz_load(&job->stored, strip, rule->shift, buffer);
    if (!rule->is_yuv && rule->load <= NZ_LOAD_BLUE)
        return nz_load(&job->color[rule->load], strip, rule->shift, buffer);

    size_t count = nz_pixels_in(strip);
    load_colors(job, strip, colors);
    const uint8_t *const *component = colors->component;
    if (rule->type == NZ_U8 && rule->load == NZ_LOAD_MAX && !rule->is_yuv && !rule->shift) {
        largest_of_bytes(component[0], component[1], component[2], buffer, count);
        return buffer;
    }
    for (size_t next = 0; next < count; next += BLOCK) {
        size_t first = block_start(next, count);
        rgb_block block;
        widen(job, colors, first, &block);
        if (rule->type == NZ_U8)
            any_channel_of_block(rule, &block, buffer + first, 1);
        else
            any_channel_of_block(rule, &block, buffer + 2 * first, 2);
    }
    return buffer;
}

/* The two reciprocals of nz_hsv_ratio(). A divisor of 0 comes with a numerator of 0. */
#define DIVIDEND(scale, divisor) (((scale) << 12) + ((divisor) >> 1))
#define FOR_SATURATION(value) (DIVIDEND(255, value) / ((value) + !(value)))
#define FOR_HUE(chroma) (DIVIDEND(30, chroma) / ((chroma) + !(chroma)))

static const int32_t saturation_reciprocals[256] = {NZ_EACH_BYTE(FOR_SATURATION)};
static const int32_t hue_reciprocals[256] = {NZ_EACH_BYTE(FOR_HUE)};

/* In place. Dividing floats is exact too, since the dividend is under 2^21. */
NZ_INLINE void take_reciprocals(int32_t *divisors, int32_t scale, const int32_t *table)
{
    for (size_t i = 0; NZ_DIVIDES_QUICKLY && i < BLOCK; i++)
        divisors[i] =
            (int32_t)((float)DIVIDEND(scale, divisors[i]) / (float)nz_larger(divisors[i], 1));
    for (size_t first = 0; !NZ_DIVIDES_QUICKLY && first < BLOCK; first += 8)
        for (size_t i = 0; i < 8; i++) /* which is unrolled */
            divisors[first + i] = table[divisors[first + i]];
}

static void test_block(const nz_rule *rule, const rgb_block *restrict block,
                       uint8_t *restrict keeps)
{
    int32_t excess = rule->depth - 8;
    int32_t chromas[BLOCK], sectors[BLOCK], per_value[BLOCK], per_chroma[BLOCK];
    for (size_t i = 0; i < BLOCK; i++) {
        int32_t red = nz_smaller(block->red[i] >> excess, 255);
        int32_t green = nz_smaller(block->green[i] >> excess, 255);
        int32_t blue = nz_smaller(block->blue[i] >> excess, 255);
        int32_t value = nz_larger(red, nz_larger(green, blue));
        int32_t chroma = value - nz_smaller(red, nz_smaller(green, blue));
        int32_t sector = value == green ? blue - red + 2 * chroma : red - green + 4 * chroma;
        sectors[i] = value == red ? green - blue : sector;
        per_value[i] = value;
        per_chroma[i] = chromas[i] = chroma;
    }
    take_reciprocals(per_value, 255, saturation_reciprocals);
    take_reciprocals(per_chroma, 30, hue_reciprocals);

    int32_t saturation_low = rule->saturation_low, saturation_high = rule->saturation_high;
    int32_t hue_low = rule->hue_low, hue_high = rule->hue_high;
    int32_t bounds_to_meet = hue_low > hue_high ? 1 : 2;
    for (size_t i = 0; i < BLOCK; i++) {
        int32_t saturation = (chromas[i] * per_value[i] + (1 << 11)) >> 12;
        int32_t hue = (sectors[i] * per_chroma[i] + (1 << 11)) >> 12;
        hue += hue < 0 ? 180 : 0;
        keeps[i] &= (saturation >= saturation_low) & (saturation <= saturation_high) &
                    ((hue >= hue_low) + (hue <= hue_high) >= bounds_to_meet);
    }
}

static bool keeps_any(const uint8_t *keeps)
{
    uint64_t groups[BLOCK / 8], any = 0;
    memcpy(groups, keeps, sizeof groups);
    for (size_t i = 0; i < BLOCK / 8; i++)
        any |= groups[i];
    return any != 0;
}

void nz_refine_by_color(const nz_job *job, nz_rect strip, nz_colors *colors, uint8_t *keeps)
{
    size_t count = nz_pixels_in(strip);
    for (size_t next = 0; next < count; next += BLOCK) {
        size_t first = block_start(next, count);
        if (!keeps_any(keeps + first))
            continue;
        rgb_block block;
        load_colors(job, strip, colors);
        widen(job, colors, first, &block);
        test_block(&job->rule, &block, keeps + first);
    }
}

uint64_t nz_test_yuv_word(const nz_rule *rule, const uint8_t *const yuv[3], uint8_t *samples)
{
    const nz_colors colors = {.component = {yuv[0], yuv[1], yuv[2]}};
    rgb_block block;
    widen_sized(rule, &colors, 0, &block, true, 1);
    if (rule->load == NZ_LOAD_STORED)
        memcpy(samples, yuv[0], BLOCK);
    else
        any_channel_of_block(rule, &block, samples, 1);

    uint8_t keeps[BLOCK];
    const nz_range range = rule->range;
    for (size_t i = 0; i < BLOCK; i++)
        keeps[i] =
            ((uint8_t)(samples[i] - range.low) <= (uint8_t)range.span) ^ (range.outside != 0);
    test_block(rule, &block, keeps);
    nz_vector flags[NZ_LINE_VECTORS];
    for (size_t i = 0; i < NZ_LINE_VECTORS; i++)
        flags[i] = -nz_vector_at(keeps, i);
    return nz_bits_of(flags);
}
