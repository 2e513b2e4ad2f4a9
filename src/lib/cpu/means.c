/*
 * Sums down the window's columns move down a row at a time. Each row of them is then added across:
 * first in fours, so that a window of 15 takes ten vector loads and not fifteen.
 */
#include "lib/cpu/means.h"

#include "lib/base/divisor.h"
#include "lib/cpu/simd.h"

/* Vectors that are added across together, so that their sums do not wait for each other. */
#define BATCH 4

_Static_assert((NZ_MEANS_BAND + NZ_MOST_WINDOW) * 4 + BATCH * NZ_VECTOR_BYTES <=
                   sizeof(nz_strip_buffer),
               "a band's sums and the reads beyond them fit a buffer");

typedef struct band {
    const nz_job *job;
    nz_rect row;      /* the frame's own columns, of those that the windows cover */
    size_t left_edge; /* how many columns come before them */
    size_t columns;   /* with both edges */
    uint8_t *sums, *fours;
    nz_strip_buffer *loads; /* for a row, then three for its colours */
} band;

static const uint8_t *load_row(band *b, int64_t y)
{
    nz_colors colors = {.buffers = b->loads + 1};
    b->row.y = nz_clamped(y, b->job->rule.height);
    return nz_load_samples(b->job, b->row, &colors, b->loads->bytes);
}

/* Below, `size` is the bytes in a sample and `sum_size` those in a sum. */

NZ_INLINE void add_row(uint8_t *restrict sums, const uint8_t *restrict samples, size_t count,
                       bool subtracts, uint32_t size, uint32_t sum_size)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t sum = nz_read(sums + i * sum_size, sum_size);
        uint32_t sample = nz_read(samples + i * size, size);
        nz_write(sums, i, sum_size, subtracts ? sum - sample : sum + sample);
    }
}

NZ_INLINE void repeat_edges(const band *b, uint32_t sum_size)
{
    size_t end = b->left_edge + b->row.width;
    uint32_t first = nz_read(b->sums + b->left_edge * sum_size, sum_size);
    uint32_t last = nz_read(b->sums + (end - 1) * sum_size, sum_size);
    for (size_t i = 0; i < b->left_edge; i++)
        nz_write(b->sums, i, sum_size, first);
    for (size_t i = end; i < b->columns; i++)
        nz_write(b->sums, i, sum_size, last);
}

NZ_INLINE nz_vector plus(nz_vector a, const uint8_t *at, size_t index, uint32_t sum_size)
{
    nz_vector b = nz_vector_at(at, index);
    return sum_size == 2 ? (nz_vector)((nz_u16s)a + (nz_u16s)b)
                         : (nz_vector)((nz_u32s)a + (nz_u32s)b);
}

/* Leaves each window's sum, and half its area to round it, in `fours`. */
NZ_INLINE void add_across(const band *b, size_t count, uint32_t window, uint32_t sum_size)
{
    const uint8_t *sums = b->sums;
    uint8_t *fours = b->fours;
    for (size_t at = 0, end = b->columns * sum_size; at < end; at += NZ_VECTOR_BYTES) {
        nz_vector four = nz_vector_at(sums + at, 0);
        for (size_t i = 1; i < 4; i++)
            four = plus(four, sums + at + i * sum_size, 0, sum_size);
        nz_store_vector(fours + at, 0, four);
    }
    nz_vector half = nz_splat(window * window / 2, sum_size);
    for (size_t at = 0; at < count * sum_size; at += BATCH * sizeof(nz_vector)) {
        nz_vector totals[BATCH] = {half, half, half, half};
        size_t column = 0;
        for (; column + 4 <= window; column += 4)
            for (size_t i = 0; i < BATCH; i++)
                totals[i] = plus(totals[i], fours + at + column * sum_size, i, sum_size);
        for (; column < window; column++)
            for (size_t i = 0; i < BATCH; i++)
                totals[i] = plus(totals[i], sums + at + column * sum_size, i, sum_size);
        for (size_t i = 0; i < BATCH; i++)
            nz_store_vector(fours + at, i, totals[i]);
    }
}

/* The product's top half, shifted, is the mean. `shift` then moves it back to where samples lie. */
NZ_INLINE void divide_row(uint8_t *means, uint8_t *totals, size_t count, nz_divisor area,
                          uint32_t shift, uint32_t size, uint32_t sum_size)
{
    nz_vector magic = nz_splat(area.magic, sum_size);
    size_t per_mean = sum_size / size, bytes = count * size;
    for (size_t at = 0; at < count * sum_size; at += NZ_VECTOR_BYTES) {
        nz_vector top = nz_high_product(nz_vector_at(totals + at, 0), magic, sum_size);
        top = sum_size == 2
                  ? (nz_vector)((nz_u16s)top >> (uint16_t)(area.shift - 1) << (uint16_t)shift)
                  : (nz_vector)((nz_u32s)top >> (area.shift - 1) << shift);
        nz_store_vector(totals + at, 0, top);
    }
    size_t at = 0;
    for (; at + NZ_VECTOR_BYTES <= bytes; at += NZ_VECTOR_BYTES) {
        __builtin_prefetch(means + at + NZ_PREFETCH_BYTES, 1);
        nz_store_vector(means + at, 0, nz_every(totals + at * per_mean, (uint32_t)per_mean, size));
    }
    for (; at < bytes; at += size)
        nz_write(means + at, 0, size, nz_read(totals + at * per_mean, size));
}

NZ_INLINE void find_sized(band *b, nz_rect cell, uint32_t size, uint32_t sum_size)
{
    const nz_rule *rule = &b->job->rule;
    int64_t top = cell.y, reach = rule->window / 2;
    nz_divisor area = nz_divisor_of(rule->window * rule->window, 8 * sum_size - 1);
    uint8_t *own = b->sums + b->left_edge * sum_size;
    for (int64_t y = top - 2 * reach; y < top + cell.height; y++) {
        add_row(own, load_row(b, y + reach), b->row.width, false, size, sum_size);
        if (y < top)
            continue;
        repeat_edges(b, sum_size);
        add_across(b, cell.width, rule->window, sum_size);
        divide_row(b->job->means + (y * rule->width + cell.x) * size, b->fours, cell.width, area,
                   rule->shift, size, sum_size);
        add_row(own, load_row(b, y - reach), b->row.width, true, size, sum_size);
    }
}

void nz_find_means(const nz_job *job, nz_rect cell, nz_strip_buffer *buffers)
{
    const nz_rule *rule = &job->rule;
    int64_t reach = rule->window / 2;
    uint32_t first = nz_clamped(cell.x - reach, rule->width);
    uint32_t last = nz_clamped(cell.x + cell.width - 1 + reach, rule->width);
    band b = {
        .job = job,
        .row = {first, 0, last - first + 1, 1},
        .left_edge = (size_t)(first + reach - cell.x),
        .columns = cell.width + rule->window - 1U,
        .sums = buffers[0].bytes,
        .fours = buffers[1].bytes,
        .loads = buffers + 2,
    };
    memset(b.sums, 0, b.columns * sizeof(uint32_t));
    if (rule->type == NZ_U16)
        find_sized(&b, cell, 2, 4);
    else if (rule->window > NZ_MOST_NARROW_WINDOW)
        find_sized(&b, cell, 1, 4);
    else
        find_sized(&b, cell, 1, 2);
}
