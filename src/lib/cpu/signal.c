/* The signal stage: differences from the reference, and the upkeep of the history. */
#include "lib/cpu/average.h"

/* With `remembers`, the references are the history, and the samples replace them as it goes. */
NZ_INLINE void subtract_small(nz_segment r, const uint8_t *references, uint32_t polarity,
                              bool remembers, uint32_t size)
{
    nz_signs signs = nz_signs_of(polarity);
    size_t bytes = r.count * size, at = 0;
    for (; at + NZ_LINE_BYTES <= bytes; at += NZ_LINE_BYTES) {
        __builtin_prefetch(r.samples + at + NZ_PREFETCH_BYTES);
        __builtin_prefetch(references + at + NZ_PREFETCH_BYTES);
        for (size_t i = 0; i < NZ_LINE_VECTORS; i++) {
            nz_vector sample = nz_vector_at(r.samples + at, i);
            nz_vector reference = nz_vector_at(references + at, i);
            nz_vector compared = nz_exposed_lanes(sample, reference, r.exposure, size);
            nz_store_vector(r.signals + at, i, nz_distance(compared, reference, signs, size));
            if (remembers)
                nz_store_vector(r.history + at, i, sample);
        }
    }
    for (; at < bytes; at += size) {
        uint32_t sample = nz_read(r.samples + at, size), reference = nz_read(references + at, size);
        uint32_t compared = nz_exposed(size, r.exposure, sample, reference);
        nz_write(r.signals + at, 0, size, nz_difference(size, polarity, compared, reference));
        if (remembers)
            nz_write(r.history + at, 0, size, sample);
    }
}

NZ_INLINE void subtract_words(const uint8_t *restrict samples, const uint8_t *restrict references,
                              uint8_t *restrict signals, size_t count, uint32_t polarity,
                              uint32_t type)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t sample = nz_read(samples + 4 * i, 4), reference = nz_read(references + 4 * i, 4);
        nz_write(signals, i, 4, nz_difference(type, polarity, sample, reference));
    }
}

NZ_INLINE void subtract_large(nz_segment r, const uint8_t *references, uint32_t polarity,
                              uint32_t type)
{
    if (polarity == NZ_POLARITY_BOTH)
        subtract_words(r.samples, references, r.signals, r.count, NZ_POLARITY_BOTH, type);
    else if (polarity == NZ_POLARITY_BRIGHTER)
        subtract_words(r.samples, references, r.signals, r.count, NZ_POLARITY_BRIGHTER, type);
    else
        subtract_words(r.samples, references, r.signals, r.count, NZ_POLARITY_DARKER, type);
}

static void subtract(const nz_rule *rule, nz_segment r, const uint8_t *references)
{
    if (rule->type == NZ_U8)
        subtract_small(r, references, rule->polarity, false, 1);
    else if (rule->type == NZ_U16)
        subtract_small(r, references, rule->polarity, false, 2);
    else if (rule->type == NZ_I32)
        subtract_large(r, references, rule->polarity, NZ_I32);
    else
        subtract_large(r, references, rule->polarity, NZ_F32);
}

static void follow_previous(const nz_rule *rule, nz_segment r)
{
    if (rule->type == NZ_U8) {
        subtract_small(r, r.history, rule->polarity, true, 1);
    } else if (rule->type == NZ_U16) {
        subtract_small(r, r.history, rule->polarity, true, 2);
    } else {
        subtract(rule, r, r.history);
        memcpy(r.history, r.samples, r.count * 4);
    }
}

/* Sums that stop at the lanes' largest value. */
NZ_INLINE nz_vector saturated_sum(nz_vector a, nz_vector b, uint32_t size)
{
    return ~nz_excess(~a, b, size);
}

/* nz_step_towards(), given by how much the target lies above and below. */
NZ_INLINE nz_vector step_lanes(nz_vector value, nz_vector above, nz_vector below, uint32_t size)
{
    if (size == 1) /* a true comparison is -1 */
        return value + (nz_vector)(above == 0) - (nz_vector)(below == 0);
    return (nz_vector)((nz_u16s)value + (nz_u16s)((nz_u16s)above == 0) -
                       (nz_u16s)((nz_u16s)below == 0));
}

/* nz_adapt() for one vector, `at` bytes into the segment. */
NZ_INLINE void adapt_vector(nz_segment r, uint8_t *spreads, uint8_t *old_spreads, size_t at,
                            nz_signs signs, uint32_t size)
{
    nz_vector sample = nz_vector_at(r.samples + at, 0), level = nz_vector_at(r.history + at, 0);
    nz_vector spread = nz_vector_at(spreads + at, 0), one = nz_splat(1, size);
    nz_vector above = nz_excess(sample, level, size), below = nz_excess(level, sample, size);
    nz_store_vector(r.history + at, 0, step_lanes(level, above, below, size));
    if (r.exposure.gain != NZ_UNIT_GAIN) {
        nz_vector compared = nz_exposed_lanes(sample, level, r.exposure, size);
        above = nz_excess(compared, level, size);
        below = nz_excess(level, compared, size);
    }
    nz_vector distance = above | below;
    nz_vector target = saturated_sum(saturated_sum(distance, distance, size), distance, size) |
                       nz_excess(one, distance, size);
    nz_store_vector(r.signals + at, 0, (above & signs.brighter) | (below & signs.darker));
    nz_store_vector(old_spreads + at, 0, spread);
    nz_store_vector(
        spreads + at, 0,
        step_lanes(spread, nz_excess(target, spread, size), nz_excess(spread, target, size), size));
}

NZ_INLINE void adapt_lines(nz_segment r, uint8_t *spreads, uint8_t *old_spreads, size_t bytes,
                           nz_signs signs, uint32_t size)
{
    for (size_t at = 0; at < bytes; at += NZ_LINE_BYTES) {
        __builtin_prefetch(r.samples + at + NZ_PREFETCH_BYTES);
        __builtin_prefetch(r.history + at + NZ_PREFETCH_BYTES);
        __builtin_prefetch(spreads + at + NZ_PREFETCH_BYTES);
        for (size_t i = 0; i < NZ_LINE_VECTORS; i++)
            adapt_vector(r, spreads, old_spreads, at + i * NZ_VECTOR_BYTES, signs, size);
    }
}

NZ_INLINE void adapt_sized(nz_segment r, uint8_t *spreads, uint8_t *old_spreads, uint32_t polarity,
                           uint32_t size)
{
    size_t bytes = r.count * size, at = bytes - bytes % NZ_LINE_BYTES;
    nz_segment plain = r;
    plain.exposure.gain = NZ_UNIT_GAIN; /* a constant, so the usual loop has no branches */
    if (r.exposure.gain == NZ_UNIT_GAIN)
        adapt_lines(plain, spreads, old_spreads, at, nz_signs_of(polarity), size);
    else
        adapt_lines(r, spreads, old_spreads, at, nz_signs_of(polarity), size);
    for (; at < bytes; at += size) {
        uint32_t sample = nz_read(r.samples + at, size), level = nz_read(r.history + at, size);
        uint32_t spread = nz_read(spreads + at, size);
        uint32_t compared = nz_exposed(size, r.exposure, sample, level);
        nz_write(r.signals + at, 0, size, nz_difference(size, polarity, compared, level));
        nz_write(old_spreads + at, 0, size, spread);
        nz_write(r.history + at, 0, size, nz_step_towards(level, sample));
        nz_write(spreads + at, 0, size, nz_next_spread(size, spread, compared, level));
    }
}

static void follow_adaptive(const nz_rule *rule, nz_segment r, uint8_t *old_spreads)
{
    uint8_t *spreads = r.history + nz_spread_offset(rule);
    if (rule->type == NZ_U8)
        adapt_sized(r, spreads, old_spreads, rule->polarity, 1);
    else
        adapt_sized(r, spreads, old_spreads, rule->polarity, 2);
}

static void prime(const nz_rule *rule, nz_segment r)
{
    memcpy(r.history, r.samples, r.count * nz_type_size(rule->type));
    for (size_t i = 0; rule->reference == NZ_REFERENCE_ADAPTIVE && i < r.count; i++)
        nz_write(r.history + nz_spread_offset(rule), i, nz_type_size(rule->type), 1);
}

/* The stages update a history in place, so one that must stay as it is gets copied first. */
static uint8_t *history_for(const nz_job *job, size_t index, size_t count)
{
    const nz_rule *rule = &job->rule;
    size_t planes = rule->reference == NZ_REFERENCE_ADAPTIVE ? 2 : 1;
    size_t size = nz_history_size(rule) / planes;
    for (size_t i = 0; job->history != job->next_history && !job->priming && i < planes; i++) {
        size_t offset = i * nz_spread_offset(rule) + index * size;
        memcpy(job->next_history + offset, job->history + offset, count * size);
    }
    return job->next_history + index * size;
}

void nz_signal(const nz_job *job, nz_rect strip, const uint8_t *samples, uint8_t *signals,
               uint8_t *spare)
{
    const nz_rule *rule = &job->rule;
    nz_segment r = {.samples = samples,
                    .count = nz_pixels_in(strip),
                    .exposure = job->exposure ? *job->exposure : (nz_exposure){NZ_UNIT_GAIN}};
    r.signals = signals;
    if (rule->reference == NZ_REFERENCE_IMAGE) {
        subtract(rule, r, nz_load(&job->backdrop, strip, rule->shift, spare));
        return;
    }
    uint32_t run_count = 1;
    if (strip.width != rule->width) {
        run_count = strip.height;
        r.count = strip.width;
    }
    for (size_t y = strip.y; y < strip.y + run_count; y++) {
        size_t index = y * rule->width + strip.x;
        if (rule->reference == NZ_REFERENCE_AVERAGE) {
            subtract(rule, nz_follow_average(job, r, index, spare), spare);
        } else {
            r.history = history_for(job, index, r.count);
            if (job->priming)
                prime(rule, r);
            else if (rule->reference == NZ_REFERENCE_PREVIOUS)
                follow_previous(rule, r);
            else
                follow_adaptive(rule, r, spare + (r.signals - signals));
        }
        r.samples += r.count * nz_type_size(rule->type);
        r.signals += r.count * nz_type_size(rule->type);
    }
}
