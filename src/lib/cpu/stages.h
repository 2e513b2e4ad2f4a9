/*
 * The stages that a strip of pixels goes through, as whole arrays: load, signal, test, scatter.
 * Each must give what rule/pixel.h gives one pixel at a time. Unless a stride is named, an array
 * holds the strip's rows with no gaps, in the machine's byte order.
 */
#pragma once

#include "lib/rule/measure.h"

#include <stddef.h>

/* A strip's samples take no more than this, so that its stages meet in the L1 cache. */
#define NZ_STRIP_BYTES 8192
#define NZ_WORD_PIXELS 64
/* How far ahead of their reads the stages prefetch. */
#define NZ_PREFETCH_BYTES 2048
/* And how many points ahead of its writes the scatter stage does. */
#define NZ_LIST_AHEAD 512

/* Room for a strip of samples, and for reading a whole word where the strip is shorter. */
typedef struct nz_strip_buffer {
    _Alignas(64) uint8_t bytes[NZ_STRIP_BYTES + NZ_WORD_PIXELS * 4];
} nz_strip_buffer;

#define NZ_WORKSPACE_BUFFERS 10

/* The initialisers f(0) to f(255), for a constant table. */
#define NZ_EACH_4(f, n) f(n), f((n) + 1), f((n) + 2), f((n) + 3)
#define NZ_EACH_16(f, n)                                                                           \
    NZ_EACH_4(f, n), NZ_EACH_4(f, (n) + 4), NZ_EACH_4(f, (n) + 8), NZ_EACH_4(f, (n) + 12)
#define NZ_EACH_64(f, n)                                                                           \
    NZ_EACH_16(f, n), NZ_EACH_16(f, (n) + 16), NZ_EACH_16(f, (n) + 32), NZ_EACH_16(f, (n) + 48)
#define NZ_EACH_BYTE(f) NZ_EACH_64(f, 0), NZ_EACH_64(f, 64), NZ_EACH_64(f, 128), NZ_EACH_64(f, 192)

NZ_INLINE size_t nz_pixels_in(nz_rect rect)
{
    return (size_t)rect.width * rect.height;
}

/* Load */

/* Whether the samples of a row can be read where they lie. */
NZ_INLINE bool nz_is_plain(const nz_plane *plane)
{
    return plane->step == (int32_t)nz_type_size(plane->type) && !plane->big_endian &&
           !plane->x_shift && !plane->y_shift;
}

NZ_INLINE bool nz_has_plain_samples(const nz_job *job)
{
    return job->rule.load == NZ_LOAD_STORED && !job->rule.shift && nz_is_plain(&job->stored);
}

NZ_INLINE const uint8_t *nz_plane_address(const nz_plane *plane, uint32_t x, uint32_t y)
{
    return plane->first + (int64_t)(y >> plane->y_shift) * plane->stride +
           (int64_t)(x >> plane->x_shift) * plane->step;
}

/* Whether each row follows the one before it so closely that prefetching can ignore the gap. */
NZ_INLINE bool nz_is_gapless(ptrdiff_t stride, size_t row_bytes)
{
    return (size_t)stride - row_bytes < 256;
}

/* From a sample to one that is read about NZ_PREFETCH_BYTES later, in rows of `row_bytes`. */
NZ_INLINE ptrdiff_t nz_prefetch_offset(ptrdiff_t stride, size_t row_bytes)
{
    if (nz_is_gapless(stride, row_bytes) || row_bytes >= 2 * NZ_PREFETCH_BYTES)
        return NZ_PREFETCH_BYTES;
    return stride * (ptrdiff_t)((NZ_PREFETCH_BYTES + row_bytes - 1) / row_bytes);
}

/* A plane's samples, shifted: in place where they are already such an array, or in `buffer`. */
const uint8_t *nz_load(const nz_plane *plane, nz_rect strip, uint32_t shift, uint8_t *buffer);

/* 3 or 4, for RGB pixels of so many bytes with red and blue on either side of green; or 0. */
NZ_INLINE size_t nz_packed_step(const nz_job *job)
{
    const nz_plane *c = job->color;
    ptrdiff_t side = c[1].first - c[0].first;
    bool is_packed = !job->rule.is_yuv && (side == 1 || side == -1) &&
                     c[2].first - c[1].first == side && c[0].step == c[1].step &&
                     c[1].step == c[2].step && c[0].stride == c[1].stride &&
                     c[1].stride == c[2].stride;
    return is_packed && (c[0].step == 3 || c[0].step == 4) ? (size_t)c[0].step : 0;
}

/* A strip's red, green and blue, or its Y, U and V, which are loaded when first needed. */
typedef struct nz_colors {
    bool loaded;
    const uint8_t *component[3];
    nz_strip_buffer *buffers; /* three */
} nz_colors;

/* The samples of any load but NZ_LOAD_CLASS, shifted. They may lie in `buffer`. */
const uint8_t *nz_load_samples(const nz_job *job, nz_rect strip, nz_colors *colors,
                               uint8_t *buffer);

/* The same, for bytes, but only where the word of pixels from (x, y) has its `bits`. */
void nz_load_marked(const nz_job *job, uint32_t x, uint32_t y, uint64_t bits, uint8_t *samples);

/*
 * Sets a byte a pixel to its class, by arithmetic, for a word of pixels or more. If `wanted` is
 * set, it may pass over those whose byte there is 0.
 */
void nz_classify(const nz_job *job, nz_rect strip, nz_colors *colors, const uint8_t *wanted,
                 uint8_t *labels);

/* Measure. `buffers` are a workspace's. */

/* So many columns go down the frame together, with their sums in the cache. */
#define NZ_MEANS_BAND 1984

/*
 * Fills a cell of the job's means, at most a band wide, but with the signals that the means give.
 * So no later stage loads a sample again. With sigma it saves the distances at the probes too.
 */
void nz_find_means(const nz_job *job, nz_rect cell, nz_strip_buffer *buffers);

/* The bytes that those distances take after the means, whatever the roi. */
NZ_INLINE size_t nz_local_probes_bytes(const nz_rule *rule)
{
    size_t pixels = (size_t)rule->width * rule->height;
    size_t all = pixels < NZ_MOST_PIXELS_ALL_PROBED ? pixels : NZ_MOST_PIXELS_ALL_PROBED;
    size_t spaced = (size_t)((rule->width + 3) / 4) * ((rule->height + 3) / 4);
    return (all > spaced ? all : spaced) * nz_type_size(rule->type);
}

NZ_INLINE uint8_t *nz_local_probe_address(const nz_job *job, uint32_t x, uint32_t y)
{
    const nz_rule *rule = &job->rule;
    uint32_t shift = nz_probe_shift(rule);
    size_t across = ((rule->roi.width - 1) >> shift) + 1;
    size_t index = ((y - rule->roi.y) >> shift) * across + ((x - rule->roi.x) >> shift);
    return job->means + ((size_t)rule->width * rule->height + index) * nz_type_size(rule->type);
}

/* Adds follow-exposure's probes to `bins`, if samples and references are bytes. */
bool nz_count_byte_ratios(const nz_job *job, const nz_gauge *gauge, nz_pass pass, uint32_t *bins);

/* Adds sigma's probes to NZ_BINS + 1 `bins`. Leave `buffers` alone between one number's passes. */
void nz_count_probes(const nz_job *job, const nz_gauge *gauge, nz_pass pass,
                     nz_strip_buffer *buffers, uint32_t *bins);

/* Signal */

/*
 * Writes the signals and brings the history up to date. `spare` is overwritten: for an adaptive
 * reference, with the spreads that the signals must reach. Local signals are not its work.
 */
void nz_signal(const nz_job *job, nz_rect strip, const uint8_t *samples, uint8_t *signals,
               uint8_t *spare);

/* Test */

/*
 * Sets a byte a pixel to 1 if it is kept, or 0. `spare` comes from nz_signal(). `labels` are the
 * pixels' classes, if they are known.
 */
void nz_refine(const nz_job *job, nz_rect strip, const uint8_t *signals, nz_colors *colors,
               const uint8_t *labels, uint8_t *keeps, uint8_t *spare);

/* 64 neighbouring pixels, of which some are kept. All 64 values can be read. */
typedef struct nz_word {
    uint64_t bits;
    const uint8_t *values;
    uint32_t coord; /* of bit 0 */
    uint32_t count; /* of the bits, after nz_count_points() */
} nz_word;

/* With no branch: at 1% density, whether a word is empty is a coin toss. */
NZ_INLINE nz_word *nz_append(nz_word *word, uint64_t bits, const uint8_t *values, uint32_t coord)
{
    word->bits = bits;
    word->values = values;
    word->coord = coord;
    return word + (bits != 0);
}

/* Rows to test. Those shorter than a word must be readable to a word's length. */
typedef struct nz_rows {
    uint32_t type; /* of `tested` */
    nz_range range;
    const uint8_t *tested, *values;
    ptrdiff_t tested_stride, values_stride;
    const uint8_t *upcoming; /* prefetched, in step with `tested` */
    uint32_t value_size;
    uint32_t width, height;
    uint32_t coord, row_weight;

    /* A pixel in range must also reach its low. That result may be inverted, and is then masked. */
    const uint8_t *lows; /* if set, of the tested type, which has 8 or 16 bits */
    const uint8_t *mask; /* if set, a byte a pixel */
    ptrdiff_t lows_stride, mask_stride;
    bool invert;
    bool has_avx512;

    /* If set, 8- or 16-bit rows of a word or more are tested as differences, and then saved here.
     */
    uint8_t *history;
    ptrdiff_t history_stride;
    uint32_t polarity;
} nz_rows;

/* Appends the words with a kept pixel, and returns their end. It may write one word more. */
nz_word *nz_select(const nz_rows *rows, nz_word *words);

/* Scatter */

uint32_t nz_count_points(nz_word *words, size_t word_count);

typedef struct nz_marks {
    nz_word *words;
    size_t word_count;
    uint32_t points;
    const uint8_t *upcoming; /* pixels that are read next, to prefetch */
    bool has_avx512;
} nz_marks;

/* Drops the points whose values are beyond `range`, but leaves them to be counted again. */
void nz_screen(nz_marks *marks, uint32_t type, nz_range range);

/* For a list of bytes. Stores that miss the cache would soon fill the store buffer. */
NZ_INLINE void nz_prefetch_list(const uint32_t *coords, const uint8_t *values, size_t position,
                                size_t points)
{
    __builtin_prefetch(values + position + NZ_LIST_AHEAD, 1);
    for (size_t i = 0; coords && i < points; i += 16)
        __builtin_prefetch(coords + position + NZ_LIST_AHEAD + i, 1);
}

/* Writes the points from `position` on, and nothing at or beyond `limit`. */
void nz_scatter(const nz_job *job, const nz_marks *marks, uint32_t position, uint32_t limit);
