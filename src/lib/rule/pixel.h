/*
 * The meaning of every setting, one pixel at a time: load, signal, test. The scalar reference and
 * the kernels share it. Samples travel as uint32_t: zero-extended, or the bits of a 32-bit type.
 */
#pragma once

#include "lib/rule/job.h"

#define NZ_FLOAT_INFINITY 0x7f800000U
#define NZ_FLOAT_NAN 0x7fc00000U
#define NZ_SIGN_BIT 0x80000000U
#define NZ_AVERAGE_BITS 16  /* fraction bits of an integer average */
#define NZ_EXPOSURE_BITS 12 /* and of a frame's gain */
#define NZ_UNIT_GAIN (1U << NZ_EXPOSURE_BITS)
#define NZ_MOST_GAIN 0x7fff /* just under 8 */

NZ_INLINE uint32_t nz_type_size(uint32_t type)
{
    return type <= NZ_U16 ? type : 4;
}

NZ_INLINE float nz_as_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

NZ_INLINE uint32_t nz_as_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Load */

NZ_INLINE uint32_t nz_read(const uint8_t *at, uint32_t size)
{
    if (size == 1)
        return *at;
#ifdef __CUDA_ARCH__
    /* Device samples are aligned, and memcpy would read them a byte at a time. */
    return size == 2 ? *(const uint16_t *)at : *(const uint32_t *)at;
#else
    uint16_t half;
    uint32_t word;
    if (size == 2) {
        memcpy(&half, at, sizeof half);
        return half;
    }
    memcpy(&word, at, sizeof word);
    return word;
#endif
}

/* Writes to the library's own arrays, which are aligned. */
NZ_INLINE void nz_write(uint8_t *array, uint64_t index, uint32_t size, uint32_t value)
{
    if (size == 1)
        array[index] = (uint8_t)value;
    else if (size == 2)
        ((uint16_t *)(void *)array)[index] = (uint16_t)value;
    else
        ((uint32_t *)(void *)array)[index] = value;
}

NZ_INLINE uint32_t nz_plane_at(const nz_plane *plane, uint32_t x, uint32_t y)
{
    int64_t offset = (int64_t)(y >> plane->y_shift) * plane->stride +
                     (int64_t)(int32_t)(x >> plane->x_shift) * plane->step;
    uint32_t value = nz_read(plane->first + offset, nz_type_size(plane->type));
    return plane->big_endian ? (value >> 8 | value << 8) & 0xffff : value;
}

typedef struct nz_rgb {
    int32_t channel[3];
} nz_rgb;

NZ_INLINE int32_t nz_larger(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

NZ_INLINE int32_t nz_smaller(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

/* The nearest of 0 to `count` - 1. */
NZ_INLINE uint32_t nz_clamped(int64_t place, uint32_t count)
{
    return place < 0 ? 0 : place < count ? (uint32_t)place : count - 1;
}

NZ_INLINE nz_rgb nz_yuv_to_rgb(const nz_rule *rule, int32_t y, int32_t u, int32_t v)
{
    const nz_yuv_matrix *m = &rule->yuv;
    /* A 10-bit format's words can hold more; unclamped, the sums would overflow. */
    int32_t white = (1 << rule->depth) - 1;
    y = (nz_smaller(y, white) - m->black) * m->y_gain + (1 << (m->fraction_bits - 1));
    u = nz_smaller(u, white) - m->middle;
    v = nz_smaller(v, white) - m->middle;
    nz_rgb rgb = {{y + m->red_v * v, y - m->green_u * u - m->green_v * v, y + m->blue_u * u}};
    for (int i = 0; i < 3; i++)
        rgb.channel[i] = nz_smaller(nz_larger(rgb.channel[i], 0) >> m->fraction_bits, white);
    return rgb;
}

NZ_INLINE nz_rgb nz_color_at(const nz_job *job, uint32_t x, uint32_t y)
{
    nz_rgb stored;
    for (int i = 0; i < 3; i++)
        stored.channel[i] = (int32_t)nz_plane_at(&job->color[i], x, y);
    if (!job->rule.is_yuv)
        return stored;
    return nz_yuv_to_rgb(&job->rule, stored.channel[0], stored.channel[1], stored.channel[2]);
}

NZ_INLINE uint32_t nz_channel_of(uint32_t load, nz_rgb rgb)
{
    int32_t red = rgb.channel[0], green = rgb.channel[1], blue = rgb.channel[2];
    if (load == NZ_LOAD_MAX)
        return (uint32_t)nz_larger(red, nz_larger(green, blue));
    if (load == NZ_LOAD_LUMA) /* BT.601, rounded as OpenCV rounds it */
        return ((uint32_t)(red * 9798 + green * 19235 + blue * 3735) + (1U << 14)) >> 15;
    return (uint32_t)(load == NZ_LOAD_RED ? red : load == NZ_LOAD_GREEN ? green : blue);
}

/* numerator * scale / denominator, with the two roundings of OpenCV's 8-bit HSV tables. */
NZ_INLINE int32_t nz_hsv_ratio(int32_t numerator, uint32_t scale, int32_t denominator)
{
    if (denominator == 0)
        return 0;
    uint32_t reciprocal = ((scale << 12) + (uint32_t)denominator / 2) / (uint32_t)denominator;
    return (numerator * (int32_t)reciprocal + (1 << 11)) >> 12;
}

typedef struct nz_hsv {
    int32_t hue, saturation, value;
} nz_hsv;

/* Deeper colours go by their top 8 bits. */
NZ_INLINE nz_hsv nz_hsv_of(const nz_rule *rule, nz_rgb rgb)
{
    int excess = rule->depth - 8;
    int32_t red = nz_smaller(rgb.channel[0] >> excess, 255);
    int32_t green = nz_smaller(rgb.channel[1] >> excess, 255);
    int32_t blue = nz_smaller(rgb.channel[2] >> excess, 255);
    int32_t value = nz_larger(red, nz_larger(green, blue));
    int32_t chroma = value - nz_smaller(red, nz_smaller(green, blue));
    int32_t sector = value == red     ? green - blue
                     : value == green ? blue - red + 2 * chroma
                                      : red - green + 4 * chroma;
    int32_t hue = nz_hsv_ratio(sector, 30, chroma);
    nz_hsv hsv = {hue < 0 ? hue + 180 : hue, nz_hsv_ratio(chroma, 255, value), value};
    return hsv;
}

/* Modulo 256, so that a range of hues may wrap. */
NZ_INLINE bool nz_lies_between(int32_t level, uint8_t low, uint8_t high)
{
    return (uint8_t)(level - low) <= (uint8_t)(high - low);
}

NZ_INLINE bool nz_class_holds(nz_color_range range, nz_hsv hsv)
{
    return nz_lies_between(hsv.hue, range.hue_low, range.hue_high) &&
           nz_lies_between(hsv.saturation, range.saturation_low, range.saturation_high) &&
           nz_lies_between(hsv.value, range.value_low, range.value_high);
}

/* From 1, or 0 for none. The loop has a fixed length, so that kernels unroll it. */
NZ_INLINE uint32_t nz_class_of(const nz_rule *rule, nz_rgb rgb)
{
    nz_hsv hsv = nz_hsv_of(rule, rgb);
    NZ_UNROLLED
    for (uint32_t i = 0; i < NZ_MOST_CLASSES; i++)
        if (i < rule->class_count && nz_class_holds(rule->classes[i], hsv))
            return i + 1;
    return 0;
}

/* Arithmetic for int32. Floats are never shifted. */
NZ_INLINE uint32_t nz_shifted(const nz_rule *rule, uint32_t stored)
{
    return (uint32_t)((int32_t)stored >> rule->shift);
}

NZ_INLINE uint32_t nz_sample_at(const nz_job *job, uint32_t x, uint32_t y)
{
    if (job->rule.load == NZ_LOAD_STORED)
        return nz_shifted(&job->rule, nz_plane_at(&job->stored, x, y));
    nz_rgb rgb = nz_color_at(job, x, y);
    if (job->rule.load == NZ_LOAD_CLASS)
        return nz_class_of(&job->rule, rgb);
    return nz_shifted(&job->rule, nz_channel_of(job->rule.load, rgb));
}

/* Signal */

NZ_INLINE bool nz_has_history(const nz_rule *rule)
{
    return rule->reference == NZ_REFERENCE_PREVIOUS || rule->reference == NZ_REFERENCE_AVERAGE ||
           rule->reference == NZ_REFERENCE_ADAPTIVE;
}

NZ_INLINE bool nz_has_backdrop(const nz_rule *rule)
{
    return rule->reference == NZ_REFERENCE_IMAGE || rule->reference == NZ_REFERENCE_LOCAL;
}

/*
 * The bytes for each pixel in a plane of the history, or 0 if there is no such plane. The first
 * holds the references. The second has an adaptive one's spreads, or an integer average's
 * remainders.
 */
NZ_INLINE uint32_t nz_history_plane_size(const nz_rule *rule, uint32_t plane)
{
    if (plane == 0 || (plane == 1 && rule->reference == NZ_REFERENCE_ADAPTIVE))
        return nz_type_size(rule->type);
    return plane == 1 && rule->reference == NZ_REFERENCE_AVERAGE && rule->type != NZ_F32 ? 2 : 0;
}

NZ_INLINE uint32_t nz_history_size(const nz_rule *rule)
{
    return nz_history_plane_size(rule, 0) + nz_history_plane_size(rule, 1);
}

NZ_INLINE uint32_t nz_history_index(const nz_rule *rule, uint32_t x, uint32_t y)
{
    return y * (rule->width + rule->history_padding) + x;
}

/* The bytes of a history's first plane, and so from a pixel's level to its spread. */
NZ_INLINE uint64_t nz_spread_offset(const nz_rule *rule)
{
    return (uint64_t)nz_history_index(rule, 0, rule->height) * nz_type_size(rule->type);
}

NZ_INLINE uint32_t nz_spread_at(const nz_job *job, uint32_t x, uint32_t y)
{
    uint32_t size = nz_type_size(job->rule.type);
    uint64_t index = nz_history_index(&job->rule, x, y);
    return nz_read(job->history + nz_spread_offset(&job->rule) + index * size, size);
}

/* It is odd after an odd number of bytes, so remainders are read and written by memcpy. */
NZ_INLINE uint64_t nz_remainder_offset(const nz_rule *rule, uint64_t index)
{
    return nz_spread_offset(rule) + index * sizeof(int16_t);
}

NZ_INLINE uint32_t nz_reference_at(const nz_job *job, uint32_t x, uint32_t y)
{
    const nz_rule *rule = &job->rule;
    if (nz_has_backdrop(rule))
        return nz_shifted(rule, nz_plane_at(&job->backdrop, x, y));
    uint64_t index = nz_history_index(rule, x, y);
    uint32_t size = nz_type_size(rule->type);
    return nz_read(job->history + index * size, size);
}

NZ_INLINE uint32_t nz_float_difference(uint32_t polarity, uint32_t sample, uint32_t reference)
{
    uint32_t bits = nz_as_bits(nz_as_float(sample) - nz_as_float(reference));
    uint32_t magnitude = bits & ~NZ_SIGN_BIT;
    if (magnitude > NZ_FLOAT_INFINITY) /* processors disagree on a NaN's payload */
        return NZ_FLOAT_NAN;
    if (polarity == (bits & NZ_SIGN_BIT ? NZ_POLARITY_BRIGHTER : NZ_POLARITY_DARKER))
        return 0;
    return magnitude == NZ_FLOAT_INFINITY ? magnitude - 1 : magnitude;
}

NZ_INLINE uint32_t nz_difference(uint32_t type, uint32_t polarity, uint32_t sample,
                                 uint32_t reference)
{
    if (type == NZ_F32)
        return nz_float_difference(polarity, sample, reference);
    bool darker = (int32_t)sample < (int32_t)reference;
    if (polarity == (darker ? NZ_POLARITY_BRIGHTER : NZ_POLARITY_DARKER))
        return 0;
    uint32_t distance = darker ? reference - sample : sample - reference;
    return distance & NZ_SIGN_BIT ? ~NZ_SIGN_BIT : distance;
}

/* The largest sample of 8 or 16 bits. */
NZ_INLINE uint32_t nz_white(uint32_t type)
{
    return type == NZ_U8 ? 0xff : 0xffff;
}

/*
 * A sample as it would be at the reference's exposure. What may have clipped could be any brighter,
 * so the gain takes no such sample below its reference, and no sample above such a reference. No
 * exposure changes black, so the gain takes a dark sample only towards the reference.
 */
NZ_INLINE uint32_t nz_exposed(uint32_t type, nz_exposure exposure, uint32_t sample,
                              uint32_t reference)
{
    int32_t scaled = (int32_t)((sample * exposure.gain + NZ_UNIT_GAIN / 2) >> NZ_EXPOSURE_BITS);
    if (sample < exposure.lit || sample >= exposure.clipping)
        scaled = nz_larger(scaled, nz_smaller((int32_t)sample, (int32_t)reference));
    if (sample < exposure.lit || reference >= exposure.clipping)
        scaled = nz_smaller(scaled, nz_larger((int32_t)sample, (int32_t)reference));
    return (uint32_t)nz_smaller(scaled, (int32_t)nz_white(type));
}

/* What is compared with the reference. */
NZ_INLINE uint32_t nz_compared(const nz_job *job, uint32_t sample, uint32_t reference)
{
    return job->exposure ? nz_exposed(job->rule.type, *job->exposure, sample, reference) : sample;
}

NZ_INLINE uint32_t nz_signal_at(const nz_job *job, uint32_t x, uint32_t y, uint32_t sample)
{
    if (job->rule.reference == NZ_REFERENCE_NONE)
        return sample;
    uint32_t reference = nz_reference_at(job, x, y);
    return nz_difference(job->rule.type, job->rule.polarity, nz_compared(job, sample, reference),
                         reference);
}

/* Rounds after each operation; the build forbids fusing them, so that back ends agree. */
NZ_INLINE uint32_t nz_next_float_average(float rate, uint32_t average, uint32_t sample)
{
    float old = nz_as_float(average);
    uint32_t next = nz_as_bits(old + rate * (nz_as_float(sample) - old));
    if ((next & ~NZ_SIGN_BIT) < NZ_FLOAT_INFINITY)
        return next;
    /* One NaN or infinity must not spoil a pixel for good. */
    return (sample & ~NZ_SIGN_BIT) < NZ_FLOAT_INFINITY ? sample : average;
}

/* An integer average is its rounded value, which is the reference, and so many 65,536ths more. */
typedef struct nz_average {
    uint32_t level;
    int16_t remainder;
} nz_average;

/* It moves by `rate` of its gap to the sample, rounded. Only the level's low `size` bytes count. */
NZ_INLINE nz_average nz_next_average(uint32_t size, uint32_t rate, nz_average old, uint32_t sample)
{
    int32_t kept = (old.remainder * (int32_t)(0x10000 - rate) + 0x8000) >> NZ_AVERAGE_BITS;
    int64_t rise = size == 4 ? ((int64_t)(int32_t)sample - (int32_t)old.level) * rate + kept
                             : (sample - old.level) * rate + (uint32_t)kept;
    uint32_t whole = size == 4 ? (uint32_t)((rise + 0x8000) >> NZ_AVERAGE_BITS)
                               : ((uint32_t)rise + 0x8000) >> NZ_AVERAGE_BITS;
    nz_average next = {old.level + whole, (int16_t)rise};
    return next;
}

NZ_INLINE uint32_t nz_step_towards(uint32_t value, uint32_t target)
{
    return value + (value < target) - (value > target);
}

NZ_INLINE uint32_t nz_next_spread(uint32_t type, uint32_t spread, uint32_t sample, uint32_t level)
{
    int32_t distance = (int32_t)(sample < level ? level - sample : sample - level);
    int32_t target = nz_smaller(nz_larger(3 * distance, 1), (int32_t)nz_white(type));
    return nz_step_towards(spread, (uint32_t)target);
}

/* Sigma-delta estimation, after Manzanera. A spread starts at 1, and is never less. */
NZ_INLINE void nz_adapt(const nz_job *job, uint32_t x, uint32_t y, uint32_t sample)
{
    const nz_rule *rule = &job->rule;
    uint32_t size = nz_type_size(rule->type), level = sample, spread = 1;
    if (!job->priming) {
        level = nz_reference_at(job, x, y);
        spread = nz_next_spread(rule->type, nz_spread_at(job, x, y),
                                nz_compared(job, sample, level), level);
        level = nz_step_towards(level, sample);
    }
    nz_write(job->next_history, nz_history_index(rule, x, y), size, level);
    nz_write(job->next_history + nz_spread_offset(rule), nz_history_index(rule, x, y), size,
             spread);
}

/* Folds a sample into the history, after its test. It takes no gain, so errors cannot build up. */
NZ_INLINE void nz_remember(const nz_job *job, uint32_t x, uint32_t y, uint32_t sample)
{
    const nz_rule *rule = &job->rule;
    uint64_t index = nz_history_index(rule, x, y);
    if (rule->reference == NZ_REFERENCE_ADAPTIVE) {
        nz_adapt(job, x, y, sample);
        return;
    }
    uint32_t size = nz_type_size(rule->type);
    bool is_average = rule->reference == NZ_REFERENCE_AVERAGE;
    nz_average next = {sample, 0};
    if (is_average && rule->type != NZ_F32) {
        uint64_t offset = nz_remainder_offset(rule, index);
        if (!job->priming) {
            next.level = nz_reference_at(job, x, y);
            memcpy(&next.remainder, job->history + offset, sizeof next.remainder);
            next = nz_next_average(size, rule->adapt_fixed, next, sample);
        }
        memcpy(job->next_history + offset, &next.remainder, sizeof next.remainder);
    } else if (is_average && !job->priming) {
        next.level = nz_next_float_average(rule->adapt_rate, nz_reference_at(job, x, y), sample);
    }
    nz_write(job->next_history, index, size, next.level);
}

/* Test */

/*
 * Bits that, read as int32, sort as the samples do. -0.0 is -1, and NaNs lie beyond the
 * infinities. Comparing keys is exact even where a host program has denormals flushed to zero.
 */
NZ_INLINE uint32_t nz_key(uint32_t type, uint32_t sample)
{
    return type == NZ_F32 ? sample ^ ((uint32_t)((int32_t)sample >> 31) >> 1) : sample;
}

NZ_INLINE bool nz_in_range(const nz_range *range, uint32_t key)
{
    return (key - range->low <= range->span) != (range->outside != 0);
}

NZ_INLINE double nz_as_double(uint32_t type, uint32_t sample)
{
    return type == NZ_F32 ? (double)nz_as_float(sample) : (double)(int32_t)sample;
}

/* Exact for any two types. Doubles are slow on a Jetson, so only int32 beside float takes them. */
NZ_INLINE bool nz_at_least(uint32_t type, uint32_t signal, uint32_t low_type, uint32_t low)
{
    if (type != NZ_F32 && low_type != NZ_F32)
        return (int32_t)signal >= (int32_t)low;
    if (type == NZ_I32 || low_type == NZ_I32)
        return nz_as_double(type, signal) >= nz_as_double(low_type, low);
    return (type == NZ_F32 ? nz_as_float(signal) : (float)signal) >=
           (low_type == NZ_F32 ? nz_as_float(low) : (float)low);
}

NZ_INLINE bool nz_in_roi(const nz_rule *rule, uint32_t x, uint32_t y)
{
    return x - rule->roi.x < rule->roi.width && y - rule->roi.y < rule->roi.height;
}

NZ_INLINE bool nz_is_zero_at(const nz_plane *plane, uint32_t x, uint32_t y)
{
    uint32_t bits = nz_plane_at(plane, x, y);
    return (plane->type == NZ_F32 ? bits & ~NZ_SIGN_BIT : bits) == 0;
}

NZ_INLINE bool nz_is_masked_out(const nz_job *job, uint32_t x, uint32_t y)
{
    return job->mask.first && nz_is_zero_at(&job->mask, x, y);
}

/* For a pixel inside the roi. `range` is the rule's, or the one that sigma made of it. */
NZ_INLINE bool nz_keeps(const nz_job *job, const nz_range *range, uint32_t x, uint32_t y,
                        uint32_t signal)
{
    const nz_rule *rule = &job->rule;
    bool passes = nz_in_range(range, nz_key(rule->type, signal));
    if (passes && rule->reference == NZ_REFERENCE_ADAPTIVE)
        passes = signal >= nz_spread_at(job, x, y);
    if (passes && job->min_map.first)
        passes =
            nz_at_least(rule->type, signal, job->min_map.type, nz_plane_at(&job->min_map, x, y));
    if (passes && rule->tests_color)
        passes = nz_class_of(rule, nz_color_at(job, x, y)) != 0;
    return passes != (rule->invert != 0) && !nz_is_masked_out(job, x, y);
}

/* Falls as a signal rises, within the type's own bits. The zeros are equal, and NaN is weakest. */
NZ_INLINE uint32_t nz_weakness(uint32_t type, uint32_t signal)
{
    if (type <= NZ_U16)
        return nz_white(type) - signal;
    if (type == NZ_F32 && (signal & ~NZ_SIGN_BIT) > NZ_FLOAT_INFINITY)
        return ~0U;
    return ~NZ_SIGN_BIT - nz_key(type, type == NZ_F32 && signal == NZ_SIGN_BIT ? 0 : signal);
}

NZ_INLINE bool nz_makes_the_cut(nz_cutoff cutoff, uint32_t weakness, uint32_t index)
{
    return (weakness < cutoff.weakness) | ((weakness == cutoff.weakness) & (index <= cutoff.index));
}

/* The pixels that a job must visit. */
NZ_INLINE nz_rect nz_scan_area(const nz_rule *rule)
{
    nz_rect whole = {0, 0, rule->width, rule->height};
    return nz_has_history(rule) ? whole : rule->roi;
}
