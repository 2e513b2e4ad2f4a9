/*
 * Sums down the window's columns move down a row at a time. A window's total is then the difference
 * of two prefix sums along the row of them, so its cost does not grow with the window.
 */
#include "lib/base/divisor.h"
#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

/* Vectors of totals that are divided together: enough for a whole vector of the narrowest means. */
#define BATCH 4

_Static_assert((NZ_MEANS_BAND + NZ_MOST_WINDOW) * 4 + (BATCH + 1) * NZ_VECTOR_BYTES <=
                   sizeof(nz_strip_buffer),
               "a band's sums and the reads beyond them fit a buffer");

typedef struct band {
    const nz_job *job;
    nz_rect row;      /* the frame's own columns, of those that the windows cover */
    size_t left_edge; /* how many columns come before them */
    size_t columns;   /* with both edges */
    uint8_t *sums, *prefixes, *gained;
    const uint8_t *upcoming; /* the row that is gained next, to prefetch */
    nz_strip_buffer *colors; /* three */
} band;

static const uint8_t *load_row(band *b, int64_t y, uint8_t *buffer)
{
    nz_colors colors = {.buffers = b->colors};
    b->row.y = nz_clamped(y, b->job->rule.height);
    return nz_load_samples(b->job, b->row, &colors, buffer);
}

/* Rows that must be rearranged are prefetched by their loading. */
static const uint8_t *upcoming_row(const band *b, int64_t y)
{
    const nz_job *job = b->job;
    if (job->rule.load != NZ_LOAD_STORED || !nz_is_plain(&job->stored))
        return b->sums;
    return nz_plane_address(&job->stored, b->row.x, nz_clamped(y, job->rule.height));
}

/* Below, `size` is the bytes in a sample and `sum_size` those in a sum. */

/* `lost` is NULL while the first window is being filled. */
NZ_INLINE void move_down(uint8_t *restrict sums, const uint8_t *restrict gained,
                         const uint8_t *restrict lost, size_t count, uint32_t size,
                         uint32_t sum_size)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t sum = nz_read(sums + i * sum_size, sum_size) + nz_read(gained + i * size, size);
        nz_write(sums, i, sum_size, lost ? sum - nz_read(lost + i * size, size) : sum);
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

NZ_INLINE nz_vector minus(nz_vector a, nz_vector b, uint32_t sum_size)
{
    return sum_size == 2 ? (nz_vector)((nz_u16s)a - (nz_u16s)b)
                         : (nz_vector)((nz_u32s)a - (nz_u32s)b);
}

/* They may wrap around, since only their differences are used. */
NZ_INLINE void add_prefixes(uint8_t *prefixes, const uint8_t *sums, size_t columns,
                            uint32_t sum_size)
{
    nz_vector before = {0};
    memset(prefixes - sum_size, 0, sum_size);
    for (size_t at = 0; at < columns * sum_size; at += NZ_VECTOR_BYTES) {
        nz_vector within = nz_prefix_sums(nz_vector_at(sums + at, 0), sum_size);
        nz_store_vector(prefixes + at, 0, nz_sum(before, within, sum_size));
        before = nz_sum(before, nz_last_lane(within, sum_size), sum_size);
    }
}

/* `shift` moves the means back to where the frame's samples lie. */
NZ_INLINE nz_vector means_of(nz_vector totals, nz_divisor area, uint32_t shift, uint32_t sum_size)
{
    nz_vector top = nz_high_product(totals, nz_splat(area.magic, sum_size), sum_size);
    if (sum_size == 2)
        return (nz_vector)((nz_u16s)top >> (uint16_t)(area.shift - 1) << (uint16_t)shift);
    return (nz_vector)((nz_u32s)top >> (area.shift - 1) << shift);
}

NZ_INLINE void add_across(const band *b, uint8_t *means, size_t count, nz_divisor area,
                          uint32_t size, uint32_t sum_size)
{
    const uint8_t *starts = b->prefixes - sum_size, *upcoming = b->upcoming;
    const uint8_t *ends = starts + (size_t)b->job->rule.window * sum_size;
    const size_t per_mean = sum_size / size;
    const uint32_t shift = b->job->rule.shift;
    const nz_vector half = nz_splat(area.value / 2, sum_size);
    for (size_t first = 0; first < count; first += BATCH * sizeof(nz_vector) / sum_size) {
        nz_vector totals[BATCH], narrowed[BATCH];
        for (size_t i = 0; i < BATCH; i++) {
            nz_vector total = minus(nz_vector_at(ends + first * sum_size, i),
                                    nz_vector_at(starts + first * sum_size, i), sum_size);
            totals[i] = means_of(nz_sum(total, half, sum_size), area, shift, sum_size);
        }

        size_t left = (count - first) * size;
        bool is_whole = left >= sizeof totals / per_mean;
        uint8_t *to = is_whole ? means + first * size : (uint8_t *)narrowed;
        __builtin_prefetch(means + first * size + NZ_PREFETCH_BYTES, 1);
        __builtin_prefetch(upcoming + first * size);
        for (size_t i = 0; i < BATCH / per_mean; i++)
            nz_store_vector(
                to, i, nz_every((const uint8_t *)&totals[i * per_mean], (uint32_t)per_mean, size));
        if (!is_whole)
            memcpy(means + first * size, narrowed, left);
    }
}

NZ_INLINE void find_sized(band *b, nz_rect cell, uint32_t size, uint32_t sum_size)
{
    const nz_rule *rule = &b->job->rule;
    int64_t top = cell.y, reach = rule->window / 2;
    nz_divisor area = nz_divisor_of(rule->window * rule->window, 8 * sum_size - 1);
    b->sums += -(b->left_edge * sum_size) % NZ_VECTOR_BYTES; /* which aligns the frame's own */
    memset(b->sums, 0, b->columns * sum_size);
    uint8_t *own = b->sums + b->left_edge * sum_size;
    for (int64_t y = top - reach; y <= top + reach; y++)
        move_down(own, load_row(b, y, b->gained), NULL, b->row.width, size, sum_size);
    for (int64_t y = top; y < top + cell.height; y++) {
        if (y > top) /* the prefixes are spent, so the lost row may lie there */
            move_down(own, load_row(b, y + reach, b->gained),
                      load_row(b, y - reach - 1, b->prefixes), b->row.width, size, sum_size);
        b->upcoming = upcoming_row(b, y + reach + 1);
        repeat_edges(b, sum_size);
        add_prefixes(b->prefixes, b->sums, b->columns, sum_size);
        add_across(b, b->job->means + (y * rule->width + cell.x) * size, cell.width, area, size,
                   sum_size);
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
        .prefixes = buffers[1].bytes + NZ_VECTOR_BYTES, /* after room for a zero */
        .gained = buffers[2].bytes,
        .colors = buffers + 3,
    };
    if (rule->type == NZ_U16)
        find_sized(&b, cell, 2, 4);
    else if (rule->window > NZ_MOST_NARROW_WINDOW)
        find_sized(&b, cell, 1, 4);
    else
        find_sized(&b, cell, 1, 2);
}
