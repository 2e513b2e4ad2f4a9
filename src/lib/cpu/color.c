/* Channels and classes, in loops without branches that the compiler vectorises. */
#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

/* Colours are widened to 16 bits a block at a time, which bounds the stack that they take. */
#define BLOCK NZ_WORD_PIXELS

typedef struct rgb_block {
    uint16_t red[BLOCK], green[BLOCK], blue[BLOCK];
} rgb_block;

static void load_colors(const nz_job *job, nz_rect strip, nz_colors *colors)
{
    for (int i = 0; i < 3 && !colors->loaded; i++)
        colors->component[i] = nz_load(&job->color[i], strip, 0, colors->buffers[i].bytes);
    colors->loaded = true;
}

NZ_INLINE void widen_sized(const nz_rule *given, const nz_colors *colors, size_t first,
                           rgb_block *restrict block, bool is_yuv, uint32_t size)
{
    /* A constant depth spares bytes their clamping. */
    const nz_rule rule = {.depth = size == 1 ? 8 : given->depth, .yuv = given->yuv};
    const uint8_t *restrict a = colors->component[0] + first * size;
    const uint8_t *restrict b = colors->component[1] + first * size;
    const uint8_t *restrict c = colors->component[2] + first * size;
    for (size_t i = 0; i < BLOCK; i++) {
        nz_rgb rgb = {{(int32_t)nz_read(a + i * size, size), (int32_t)nz_read(b + i * size, size),
                       (int32_t)nz_read(c + i * size, size)}};
        if (is_yuv)
            rgb = nz_yuv_to_rgb(&rule, rgb.channel[0], rgb.channel[1], rgb.channel[2]);
        block->red[i] = (uint16_t)rgb.channel[0];
        block->green[i] = (uint16_t)rgb.channel[1];
        block->blue[i] = (uint16_t)rgb.channel[2];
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

/* The max or the luma of 8-bit RGB, which needs no widening. */
typedef struct mixing {
    const uint8_t *from[3]; /* red, green and blue; or with packed pixels, their first byte */
    uint8_t *to;
    size_t count; /* a vector or more */
    ptrdiff_t prefetch_offset;
    uint32_t load;
    bool is_blue_first;
} mixing;

NZ_INLINE nz_vector larger_bytes(nz_vector a, nz_vector b)
{
    return a + nz_excess(b, a, 1);
}

/* With `is_early` it reads from a byte before the pixels, and not the last one's fourth. */
NZ_INLINE void mix_vector(mixing m, size_t x, size_t step, bool is_early)
{
    nz_vector parts[4];
    for (size_t i = 0; step == 1 && i < 3; i++)
        parts[i] = nz_vector_at(m.from[i] + x, 0);
    if (step > 1)
        nz_split_pixels(m.from[0] + step * x - is_early, step, parts);
    nz_vector first = parts[is_early], green = parts[is_early + 1], third = parts[is_early + 2];
    nz_store_vector(m.to + x, 0,
                    m.load == NZ_LOAD_MAX ? larger_bytes(larger_bytes(first, green), third)
                    : m.is_blue_first     ? nz_luma(third, green, first)
                                          : nz_luma(first, green, third));
}

NZ_INLINE void mix_row(mixing m, size_t step)
{
    size_t x = 0;
    for (; x + NZ_LINE_BYTES < m.count; x += NZ_LINE_BYTES) {
        for (size_t line = 0; line < (step == 1 ? 3 : step); line++)
            __builtin_prefetch(
                m.prefetch_offset +
                (step == 1 ? m.from[line] + x : m.from[0] + step * x + line * NZ_LINE_BYTES));
        for (size_t i = 0; i < NZ_LINE_VECTORS; i++)
            mix_vector(m, x + i * NZ_VECTOR_BYTES, step, false);
    }
    for (; x + NZ_VECTOR_BYTES < m.count; x += NZ_VECTOR_BYTES)
        mix_vector(m, x, step, false);
    mix_vector(m, m.count - NZ_VECTOR_BYTES, step, step == 4);
}

static void mix_bytes(const nz_job *job, nz_rect strip, nz_colors *colors, uint8_t *buffer)
{
    const nz_plane *green = &job->color[1];
    size_t step = nz_packed_step(job), row_bytes = strip.width * step;
    mixing m = {.to = buffer, .count = nz_pixels_in(strip), .load = job->rule.load};
    if (!step || strip.width <= NZ_VECTOR_BYTES) {
        load_colors(job, strip, colors);
        memcpy(m.from, colors->component, sizeof m.from);
        m.count = m.count < BLOCK ? BLOCK : m.count;
        m.prefetch_offset = NZ_PREFETCH_BYTES;
        mix_row(m, 1);
        return;
    }
    m.is_blue_first = job->color[2].first < green->first;
    m.prefetch_offset = nz_prefetch_offset(green->stride, row_bytes);
    m.count = green->stride == (int64_t)row_bytes ? m.count : strip.width;
    for (uint32_t y = strip.y; m.to < buffer + nz_pixels_in(strip); y++, m.to += m.count) {
        m.from[0] = nz_plane_address(green, strip.x, y) - 1;
        if (step == 3)
            mix_row(m, 3);
        else
            mix_row(m, 4);
    }
}

/* Y adds the same to red, green and blue, so a pair's U and V settle which is the largest. */
static void largest_of_pairs(nz_yuv_matrix m, const uint8_t *restrict lumas,
                             const uint8_t *restrict us, const uint8_t *restrict vs,
                             uint8_t *restrict to, size_t pairs)
{
    int32_t base = (1 << (m.fraction_bits - 1)) - m.black * m.y_gain;
    for (size_t i = 0; i < pairs; i++) {
        int32_t u = us[i] - m.middle, v = vs[i] - m.middle;
        int32_t most =
            nz_larger(nz_larger(m.red_v * v, m.blue_u * u), -m.green_u * u - m.green_v * v);
        for (size_t j = 0; j < 2; j++) {
            int16_t level =
                (int16_t)((lumas[2 * i + j] * m.y_gain + base + most) >> m.fraction_bits);
            int16_t floored = level > 0 ? level : 0;
            to[2 * i + j] = (uint8_t)(floored < 255 ? floored : 255);
        }
    }
}

static void load_largest_of_pairs(const nz_job *job, nz_rect strip, nz_colors *colors,
                                  uint8_t *buffer)
{
    colors->loaded = false; /* since its buffers are borrowed */
    for (uint32_t y = strip.y; y < strip.y + strip.height; y++, buffer += strip.width) {
        const uint8_t *parts[3];
        for (size_t i = 0; i < 3; i++) {
            nz_plane plane = job->color[i];
            nz_rect row = {strip.x >> plane.x_shift, y >> plane.y_shift,
                           strip.width >> plane.x_shift, 1};
            plane.x_shift = plane.y_shift = 0;
            parts[i] = nz_load(&plane, row, 0, colors->buffers[i].bytes);
        }
        largest_of_pairs(job->rule.yuv, parts[0], parts[1], parts[2], buffer, strip.width / 2);
    }
}

const uint8_t *nz_load_samples(const nz_job *job, nz_rect strip, nz_colors *colors, uint8_t *buffer)
{
    const nz_rule *rule = &job->rule;
    if (rule->load == NZ_LOAD_STORED)
        return nz_load(&job->stored, strip, rule->shift, buffer);
    if (!rule->is_yuv && rule->load <= NZ_LOAD_BLUE)
        return nz_load(&job->color[rule->load], strip, rule->shift, buffer);

    if (rule->type == NZ_U8 && !rule->is_yuv && !rule->shift) {
        mix_bytes(job, strip, colors, buffer);
        return buffer;
    }
    bool has_pairs = job->color[1].x_shift == 1 && job->color[2].x_shift == 1 &&
                     (strip.x | strip.width) % 2 == 0;
    if (rule->type == NZ_U8 && rule->load == NZ_LOAD_MAX && has_pairs && !rule->shift) {
        load_largest_of_pairs(job, strip, colors, buffer);
        return buffer;
    }
    size_t count = nz_pixels_in(strip);
    load_colors(job, strip, colors);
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

void nz_load_marked(const nz_job *job, uint32_t x, uint32_t y, uint64_t bits,
                    uint8_t *restrict samples)
{
    const nz_rule *rule = &job->rule, bytes = {.depth = 8, .yuv = rule->yuv};
    const nz_plane *c = job->color;
    const uint8_t *rows[3];
    for (size_t i = 0; i < 3; i++)
        rows[i] = nz_plane_address(&c[i], 0, y);
    for (; bits; bits &= bits - 1) {
        uint32_t place = (uint32_t)nz_lowest_bit(bits);
        nz_rgb rgb;
        for (size_t i = 0; i < 3; i++)
            rgb.channel[i] = rows[i][(int64_t)((x + place) >> c[i].x_shift) * c[i].step];
        if (rule->is_yuv)
            rgb = nz_yuv_to_rgb(&bytes, rgb.channel[0], rgb.channel[1], rgb.channel[2]);
        uint32_t sample = rule->load == NZ_LOAD_STORED
                              ? *nz_plane_address(&job->stored, x + place, y)
                              : nz_channel_of(rule->load, rgb);
        samples[place] = (uint8_t)(sample >> rule->shift);
    }
}

/* The two reciprocals of nz_hsv_ratio(). A divisor of 0 comes with a numerator of 0. */
#define RECIPROCAL(scale, divisor) ((((scale) << 12) + (divisor) / 2) / ((divisor) + !(divisor)))
#define FOR_SATURATION(value) RECIPROCAL(255, value)
#define FOR_HUE(chroma) RECIPROCAL(30, chroma)

static const int32_t saturation_reciprocals[256] = {NZ_EACH_BYTE(FOR_SATURATION)};
static const int32_t hue_reciprocals[256] = {NZ_EACH_BYTE(FOR_HUE)};

/* nz_hsv_ratio(). Dividing floats is exact too, since the dividend is under 2^20. */
NZ_INLINE void take_ratios(const int16_t *restrict numerators, const uint8_t *restrict divisors,
                           int32_t scale, const int32_t *table, int16_t *restrict ratios)
{
    int32_t looked_up[BLOCK];
    for (size_t first = 0; !NZ_DIVIDES_QUICKLY && first < BLOCK; first += 8)
        for (size_t i = 0; i < 8; i++) /* which is unrolled */
            looked_up[first + i] = table[divisors[first + i]];
    for (size_t i = 0; i < BLOCK; i++) {
        int32_t reciprocal = NZ_DIVIDES_QUICKLY
                                 ? (int32_t)((float)(scale << 12) / divisors[i] + 0.5F)
                                 : looked_up[i];
        ratios[i] = (int16_t)((numerators[i] * reciprocal + (1 << 11)) >> 12);
    }
}

NZ_INLINE int16_t top_byte(uint16_t component, uint16_t excess)
{
    uint16_t top = (uint16_t)(component >> excess);
    return (int16_t)(top < 255 ? top : 255);
}

/* nz_hsv_of(), in 16-bit lanes. */
NZ_INLINE void find_hsv(const rgb_block *restrict block, uint16_t excess, uint8_t hsv[3][BLOCK])
{
    int16_t chromas[BLOCK], sectors[BLOCK], hues[BLOCK], saturations[BLOCK];
    uint8_t divisors[2][BLOCK];
    for (size_t i = 0; i < BLOCK; i++) {
        int16_t red = top_byte(block->red[i], excess), green = top_byte(block->green[i], excess);
        int16_t blue = top_byte(block->blue[i], excess);
        int16_t larger = red > green ? red : green, smaller = red < green ? red : green;
        int16_t value = larger > blue ? larger : blue;
        int16_t chroma = (int16_t)(value - (smaller < blue ? smaller : blue));
        int16_t sector =
            (int16_t)(value == green ? blue - red + 2 * chroma : red - green + 4 * chroma);
        sectors[i] = (int16_t)(value == red ? green - blue : sector);
        chromas[i] = chroma;
        hsv[2][i] = (uint8_t)value;
        divisors[0][i] = (uint8_t)chroma ? (uint8_t)chroma : 1;
        divisors[1][i] = (uint8_t)value ? (uint8_t)value : 1;
    }
    take_ratios(sectors, divisors[0], 30, hue_reciprocals, hues);
    take_ratios(chromas, divisors[1], 255, saturation_reciprocals, saturations);
    for (size_t i = 0; i < BLOCK; i++) {
        hsv[0][i] = (uint8_t)(hues[i] + (hues[i] >> 15 & 180));
        hsv[1][i] = (uint8_t)saturations[i];
    }
}

/* A class's bounds on hue, saturation and value, in every lane. */
typedef struct class_lanes {
    nz_vector lows[3], spans[3], number;
} class_lanes;

static class_lanes lanes_of(nz_color_range c, uint32_t number)
{
    return (class_lanes){
        {nz_splat(c.hue_low, 1), nz_splat(c.saturation_low, 1), nz_splat(c.value_low, 1)},
        {nz_splat(c.hue_high - c.hue_low, 1), nz_splat(c.saturation_high - c.saturation_low, 1),
         nz_splat(c.value_high - c.value_low, 1)},
        nz_splat(number, 1)};
}

/* nz_class_of(). Earlier classes overwrite later ones. */
static void classify_block(const nz_rule *rule, const class_lanes *classes, const rgb_block *block,
                           uint8_t *labels)
{
    _Alignas(64) uint8_t hsv[3][BLOCK];
    if (rule->depth == 8)
        find_hsv(block, 0, hsv);
    else
        find_hsv(block, rule->depth - 8, hsv);
    nz_vector found[NZ_LINE_VECTORS] = {{0}};
    for (size_t left = rule->class_count; left > 0; left--) {
        const class_lanes *c = &classes[left - 1];
        for (size_t i = 0; i < NZ_LINE_VECTORS; i++) {
            nz_vector beyond = {0};
            for (size_t part = 0; part < 3; part++)
                beyond |= nz_excess(nz_vector_at(hsv[part], i) - c->lows[part], c->spans[part], 1);
            found[i] ^= (found[i] ^ c->number) & (nz_vector)(beyond == 0);
        }
    }
    memcpy(labels, found, BLOCK);
}

static bool has_any(const uint8_t *flags)
{
    uint64_t groups[BLOCK / 8], any = 0;
    memcpy(groups, flags, sizeof groups);
    for (size_t i = 0; i < BLOCK / 8; i++)
        any |= groups[i];
    return any != 0;
}

void nz_classify(const nz_job *job, nz_rect strip, nz_colors *colors, const uint8_t *wanted,
                 uint8_t *labels)
{
    class_lanes classes[NZ_MOST_CLASSES];
    for (uint32_t i = 0; i < job->rule.class_count; i++)
        classes[i] = lanes_of(job->rule.classes[i], i + 1);
    size_t count = nz_pixels_in(strip);
    for (size_t next = 0; next < count; next += BLOCK) {
        size_t first = block_start(next, count);
        if (wanted && !has_any(wanted + first))
            continue;
        rgb_block block;
        load_colors(job, strip, colors);
        widen(job, colors, first, &block);
        classify_block(&job->rule, classes, &block, labels + first);
    }
}
