/*
 * The signals of reference=local. A window's total is the difference of two prefix sums along the
 * row, each of which covers the window's rows and moves down with it. So the cost does not grow
 * with the window. The sums may wrap around, since only their differences are used.
 *
 * A sum's lane is as wide as two or four samples. Those are its phases, and each phase has an array
 * of its own, so that widening and narrowing are only shifts, and the phases share one prefix sum.
 */
#include "lib/base/divisor.h"
#include "lib/cpu/grid.h"
#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

#define MOST_PHASES 4
/* The columns before the first that have sums, for windows that reach over the frame's edge. */
#define MARGIN 32
#define SUMS_BYTES (2 * sizeof(nz_strip_buffer))
#define RING_BYTES (4 * sizeof(nz_strip_buffer))

_Static_assert(MARGIN > NZ_MOST_WINDOW / 2 && NZ_WORKSPACE_BUFFERS >= 10, "the buffers suffice");
_Static_assert((NZ_MEANS_BAND + NZ_MOST_WINDOW + 2 * MARGIN + NZ_LINE_BYTES) * 4 <= SUMS_BYTES,
               "a band's sums and the reads beyond them fit");

/* The kind of loop. Its fields are constants wherever it is used. */
typedef struct kind {
    uint32_t size, sum_size, phases;
} kind;

typedef struct band {
    const nz_job *job;
    nz_rect cell;
    nz_rect row; /* the frame's own columns, of those that the windows cover */
    nz_divisor area;
    uint8_t *sums, *distances;
    uint8_t *ring;           /* the window's rows and one more, so that each is loaded once */
    nz_strip_buffer *colors; /* three */
} band;

/* `column` counts from the first of the band's row. */
NZ_INLINE uint8_t *sum_at(uint8_t *sums, ptrdiff_t column, kind k)
{
    size_t index = (size_t)(column + MARGIN);
    return sums + index % k.phases * (SUMS_BYTES / k.phases) + index / k.phases * k.sum_size;
}

NZ_INLINE nz_vector minus(nz_vector a, nz_vector b, kind k)
{
    return k.sum_size == 2 ? (nz_vector)((nz_u16s)a - (nz_u16s)b)
                           : (nz_vector)((nz_u32s)a - (nz_u32s)b);
}

NZ_INLINE nz_vector shifted_down(nz_vector v, uint32_t bits, kind k)
{
    return k.sum_size == 2 ? (nz_vector)((nz_u16s)v >> (uint16_t)bits)
                           : (nz_vector)((nz_u32s)v >> bits);
}

NZ_INLINE nz_vector phase_of(nz_vector samples, uint32_t phase, kind k)
{
    nz_vector low = shifted_down(samples, 8 * k.size * phase, k);
    return phase == k.phases - 1 ? low : low & nz_splat(nz_white(k.size), k.sum_size);
}

/* They start as a ramp that rises by half the area in a window, which rounds the means. */
NZ_INLINE void start_sums(const band *b, kind k)
{
    uint32_t window = b->job->rule.window, inverse = window;
    for (int i = 0; i < 4; i++) /* Newton's method, modulo 2^32 */
        inverse *= 2 - window * inverse;
    uint32_t step = b->area.value / 2 * inverse;
    for (ptrdiff_t column = -1; column < (ptrdiff_t)b->row.width; column++)
        nz_write(sum_at(b->sums, column, k), 0, k.sum_size, (uint32_t)(column + 1) * step);
}

/* `before` is the change of the sum before this line. It returns that of the line's last. */
NZ_INLINE nz_vector move_line_down(uint8_t *sums, const uint8_t *gained, const uint8_t *lost,
                                   nz_vector before, kind k)
{
    for (size_t i = 0; i < NZ_LINE_VECTORS; i++) {
        nz_vector more = nz_vector_at(gained, i), less = nz_vector_at(lost, i);
        nz_vector changes[MOST_PHASES], total = {0};
        for (uint32_t phase = 0; phase < k.phases; phase++) {
            changes[phase] = minus(phase_of(more, phase, k), phase_of(less, phase, k), k);
            total = nz_sum(total, changes[phase], k.sum_size);
        }
        total = nz_sum(before, nz_prefix_sums(total, k.sum_size), k.sum_size);
        before = nz_last_lane(total, k.sum_size);
        for (uint32_t phase = k.phases; phase-- > 0;) {
            uint8_t *at = sum_at(sums, phase, k);
            nz_store_vector(at, i, nz_sum(nz_vector_at(at, i), total, k.sum_size));
            total = minus(total, changes[phase], k);
        }
    }
    return before;
}

NZ_INLINE void move_down(const band *b, const uint8_t *gained, const uint8_t *lost,
                         const uint8_t *upcoming, kind k)
{
    uint8_t *sums = b->sums;
    size_t bytes = (size_t)b->row.width * k.size, at = 0;
    nz_vector before = {0};
    for (; at + NZ_LINE_BYTES <= bytes; at += NZ_LINE_BYTES) {
        __builtin_prefetch(upcoming + at);
        before = move_line_down(sums + at, gained + at, lost + at, before, k);
    }
    if (at < bytes) {
        uint8_t ends[2][NZ_LINE_BYTES] = {{0}};
        memcpy(ends[0], gained + at, bytes - at);
        memcpy(ends[1], lost + at, bytes - at);
        move_line_down(sums + at, ends[0], ends[1], before, k);
    }
}

/* Beyond either end, the sums go on by the step that they took there. */
NZ_INLINE void repeat_edges(const band *b, kind k)
{
    uint8_t *sums = b->sums;
    ptrdiff_t last = (ptrdiff_t)b->row.width - 1, reach = b->job->rule.window / 2;
    uint32_t first_step = nz_read(sum_at(sums, 0, k), k.sum_size);
    uint32_t end = nz_read(sum_at(sums, last, k), k.sum_size);
    uint32_t last_step = end - nz_read(sum_at(sums, last - 1, k), k.sum_size);
    for (ptrdiff_t i = 1; i <= reach; i++) {
        nz_write(sum_at(sums, -1 - i, k), 0, k.sum_size, (uint32_t)-i * first_step);
        nz_write(sum_at(sums, last + i, k), 0, k.sum_size, end + (uint32_t)i * last_step);
    }
}

/* What turns a row's sums into its means, and those into signals. */
typedef struct windows {
    const uint8_t *starts[MOST_PHASES], *ends[MOST_PHASES];
    nz_divisor area;
    nz_signs signs;
    uint8_t *distances;
    size_t stride; /* of the signals */
} windows;

NZ_INLINE nz_vector means_at(const windows *w, size_t at, kind k)
{
    nz_u32s means = {0};
    for (uint32_t phase = 0; phase < k.phases; phase++) {
        nz_vector total =
            minus(nz_vector_at(w->ends[phase] + at, 0), nz_vector_at(w->starts[phase] + at, 0), k);
        nz_vector top = nz_high_product(total, nz_splat(w->area.magic, k.sum_size), k.sum_size);
        means |= (nz_u32s)shifted_down(top, w->area.shift - 1, k) << 8 * k.size * phase;
    }
    return (nz_vector)means;
}

/* `first` is the bytes before them in the row. A one-sided `polarity` leaves no distances. */
NZ_INLINE void subtract_lines(const windows *w, size_t first, size_t bytes, const uint8_t *samples,
                              uint8_t *signals, uint32_t polarity, kind k)
{
    nz_signs signs = polarity == NZ_POLARITY_BOTH ? w->signs : nz_signs_of(polarity);
    for (size_t at = 0; at < bytes; at += NZ_LINE_BYTES) {
        __builtin_prefetch(signals + at + w->stride, 1);
        for (size_t i = 0; i < NZ_LINE_VECTORS; i++) {
            nz_vector sample = nz_vector_at(samples + at, i);
            nz_vector mean = means_at(w, first + at + i * NZ_VECTOR_BYTES, k);
            nz_vector above = nz_excess(sample, mean, k.size);
            nz_vector below = nz_excess(mean, sample, k.size);
            nz_store_vector(signals + at, i, (above & signs.brighter) | (below & signs.darker));
            if (polarity == NZ_POLARITY_BOTH)
                nz_store_vector(w->distances + first + at, i, above | below);
        }
    }
}

NZ_INLINE bool has_probes(const nz_rule *rule, uint32_t y)
{
    return rule->sigma_gain && (y - rule->roi.y) % (1U << nz_probe_shift(rule)) == 0;
}

NZ_INLINE void subtract_means(const band *b, const uint8_t *row, uint32_t y, kind k)
{
    const nz_rule *rule = &b->job->rule;
    ptrdiff_t first = b->cell.x - b->row.x, reach = rule->window / 2;
    size_t stride = (size_t)rule->width * k.size, bytes = (size_t)b->cell.width * k.size;
    windows w = {{0}, {0}, b->area, nz_signs_of(rule->polarity), b->distances, stride};
    for (uint32_t phase = 0; phase < k.phases; phase++) {
        w.starts[phase] = sum_at(b->sums, first + phase - reach - 1, k);
        w.ends[phase] = sum_at(b->sums, first + phase + reach, k);
    }
    const uint8_t *samples = row + first * k.size;
    uint8_t *signals = b->job->means + y * stride + (size_t)b->cell.x * k.size;
    size_t at = bytes / NZ_LINE_BYTES * NZ_LINE_BYTES;
    if (has_probes(rule, y) || rule->polarity == NZ_POLARITY_BOTH)
        subtract_lines(&w, 0, at, samples, signals, NZ_POLARITY_BOTH, k);
    else if (rule->polarity == NZ_POLARITY_BRIGHTER)
        subtract_lines(&w, 0, at, samples, signals, NZ_POLARITY_BRIGHTER, k);
    else
        subtract_lines(&w, 0, at, samples, signals, NZ_POLARITY_DARKER, k);
    if (at < bytes) {
        uint8_t end[NZ_LINE_BYTES] = {0};
        memcpy(end, samples + at, bytes - at);
        subtract_lines(&w, at, NZ_LINE_BYTES, end, end, NZ_POLARITY_BOTH, k);
        memcpy(signals + at, end, bytes - at);
    }
}

/* Sigma counts both polarities, so it cannot go by the signals. */
static void save_probes(const band *b, uint32_t y)
{
    const nz_rule *rule = &b->job->rule;
    uint32_t shift = nz_probe_shift(rule), size = nz_type_size(rule->type);
    if (!has_probes(rule, y))
        return;
    nz_plane probes = {b->distances, 0, (int32_t)(size << shift), rule->type};
    nz_rect row = {0, 0, ((b->cell.width - 1) >> shift) + 1, 1};
    uint8_t *to = nz_local_probe_address(b->job, b->cell.x, y);
    const uint8_t *loaded = nz_load(&probes, row, 0, to);
    if (loaded != to)
        memcpy(to, loaded, (size_t)row.width * size);
}

NZ_INLINE void find_in_band(const band *b, kind k)
{
    const nz_job *job = b->job;
    uint32_t window = job->rule.window, slots = window + 1;
    size_t pitch = RING_BYTES / slots / NZ_LINE_BYTES * NZ_LINE_BYTES;
    start_sums(b, k);
    const uint8_t *zeros = memset(b->distances, 0, (size_t)b->row.width * k.size);
    const uint8_t *rows[NZ_MOST_WINDOW + 1];
    nz_rect row = b->row;
    for (uint32_t i = 0; i < b->cell.height + window - 1; i++) {
        int64_t y = (int64_t)b->cell.y + i - window / 2;
        row.y = nz_clamped(y, job->rule.height);
        const uint8_t *gained = rows[i % slots] = nz_load_samples(
            job, row, &(nz_colors){.buffers = b->colors}, b->ring + i % slots * pitch);
        /* Rows that must be rearranged are prefetched by their loading. */
        ptrdiff_t ahead = nz_has_plain_samples(job) ? job->stored.stride : 0;
        move_down(b, gained, i < window ? zeros : rows[(i + 1) % slots], gained + ahead, k);
        if (i + 1 < window)
            continue;
        repeat_edges(b, k);
        subtract_means(b, rows[(i - window / 2) % slots], (uint32_t)y - window / 2, k);
        save_probes(b, (uint32_t)y - window / 2);
    }
}

void nz_find_means(const nz_job *job, nz_rect cell, nz_strip_buffer *buffers)
{
    const nz_rule *rule = &job->rule;
    int64_t reach = rule->window / 2;
    bool is_narrow = rule->type == NZ_U8 && rule->window <= NZ_MOST_NARROW_WINDOW;
    /* Rows that need the ring may fit it only in parts, which are whole words wide. */
    uint32_t fitting = (uint32_t)RING_BYTES / (rule->window + 1U) / nz_type_size(rule->type);
    uint32_t most_width =
        nz_has_plain_samples(job) ? cell.width : (fitting / NZ_WORD_PIXELS - 1) * NZ_WORD_PIXELS;
    for (uint32_t x = cell.x, right = cell.x + cell.width; x < right; x += most_width) {
        uint32_t width = nz_least(right - x, most_width);
        uint32_t first = nz_clamped(x - reach, rule->width);
        band b = {
            .job = job,
            .cell = {x, cell.y, width, cell.height},
            .row = {first, 0, nz_clamped(x + width - 1 + reach, rule->width) - first + 1, 1},
            .area = nz_divisor_of(rule->window * rule->window, is_narrow ? 15 : 31),
            .sums = (uint8_t *)buffers,
            .distances = buffers[2].bytes,
            .colors = buffers + 3,
            .ring = (uint8_t *)(buffers + 6),
        };
        if (is_narrow)
            find_in_band(&b, (kind){1, 2, 2});
        else if (rule->type == NZ_U8)
            find_in_band(&b, (kind){1, 4, 4});
        else
            find_in_band(&b, (kind){2, 4, 2});
    }
}
