/* The signal stage: differences from the reference, and the upkeep of the history. */
#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

/* Neighbouring pixels that are neighbours in the history too. */
typedef struct run {
    const uint8_t *samples;
    uint8_t *signals;
    uint8_t *history;
    size_t count;
    uint32_t gain;
} run;

/* nz_exposed(). Only a gain under 1 can take a clipped sample below the reference. */
NZ_INLINE nz_vector exposed(nz_vector sample, nz_vector reference, uint32_t gain, uint32_t size)
{
    if (gain == NZ_UNIT_GAIN)
        return sample;
    nz_vector scaled = nz_scaled(sample, gain, size);
    if (gain > NZ_UNIT_GAIN)
        return scaled;
    nz_vector short_of = nz_excess(nz_splat(nz_clipping_level(size), size), sample, size);
    nz_vector is_clipped =
        size == 1 ? (nz_vector)(short_of == 0) : (nz_vector)((nz_u16s)short_of == 0);
    nz_vector lesser = nz_excess(sample, nz_excess(sample, reference, size), size);
    return nz_sum(scaled, nz_excess(lesser & is_clipped, scaled, size), size);
}

/* With `remembers`, the references are the history, and the samples replace them as it goes. */
NZ_INLINE void subtract_small(run r, const uint8_t *references, uint32_t polarity, bool remembers,
                              uint32_t size)
{
    nz_signs signs = nz_signs_of(polarity);
    size_t bytes = r.count * size, at = 0;
    for (; at + NZ_LINE_BYTES <= bytes; at += NZ_LINE_BYTES) {
        __builtin_prefetch(r.samples + at + NZ_PREFETCH_BYTES);
        __builtin_prefetch(references + at + NZ_PREFETCH_BYTES);
        for (size_t i = 0; i < NZ_LINE_VECTORS; i++) {
            nz_vector sample = nz_vector_at(r.samples + at, i);
            nz_vector reference = nz_vector_at(references + at, i);
            nz_vector compared = exposed(sample, reference, r.gain, size);
            nz_store_vector(r.signals + at, i, nz_distance(compared, reference, signs, size));
            if (remembers)
                nz_store_vector(r.history + at, i, sample);
        }
    }
    for (; at < bytes; at += size) {
        uint32_t sample = nz_read(r.samples + at, size), reference = nz_read(references + at, size);
        uint32_t compared = nz_exposed(size, r.gain, sample, reference);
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

NZ_INLINE void subtract_large(run r, const uint8_t *references, uint32_t polarity, uint32_t type)
{
    if (polarity == NZ_POLARITY_BOTH)
        subtract_words(r.samples, references, r.signals, r.count, NZ_POLARITY_BOTH, type);
    else if (polarity == NZ_POLARITY_BRIGHTER)
        subtract_words(r.samples, references, r.signals, r.count, NZ_POLARITY_BRIGHTER, type);
    else
        subtract_words(r.samples, references, r.signals, r.count, NZ_POLARITY_DARKER, type);
}

static void subtract(const nz_rule *rule, run r, const uint8_t *references)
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

static void follow_previous(const nz_rule *rule, run r)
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

/* nz_next_fixed_average() in 32 bits, which hold the result for 8- and 16-bit samples. */
NZ_INLINE void average_small(const uint8_t *restrict samples, uint32_t *restrict averages,
                             uint8_t *restrict references, size_t count, uint32_t rate,
                             uint32_t size)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t average = averages[i];
        uint32_t whole = nz_read(samples + i * size, size) - ((average + 0xffff) >> 16);
        uint32_t fraction = -average & 0xffff;
        nz_write(references, i, size, (average + 0x8000) >> 16);
        averages[i] = average + whole * rate + ((fraction * rate + 0x8000) >> 16);
    }
}

static void average_int32(const uint8_t *restrict samples, int64_t *restrict averages,
                          uint8_t *restrict references, size_t count, uint32_t rate)
{
    for (size_t i = 0; i < count; i++) {
        int64_t target = (int64_t)(int32_t)nz_read(samples + 4 * i, 4) * (1 << NZ_AVERAGE_BITS);
        nz_write(references, i, 4, (uint32_t)((uint64_t)(averages[i] + 0x8000) >> 16));
        averages[i] = nz_next_fixed_average(rate, averages[i], target);
    }
}

static void average_float(const uint8_t *restrict samples, uint32_t *restrict averages,
                          uint8_t *restrict references, size_t count, float rate)
{
    for (size_t i = 0; i < count; i++) {
        nz_write(references, i, 4, averages[i]);
        averages[i] = nz_next_float_average(rate, averages[i], nz_read(samples + 4 * i, 4));
    }
}

/* nz_remember() and the signals, for the vector of bytes that lies `at` pixels into the run. */
NZ_INLINE void average_vector(run r, size_t at, uint32_t rate, nz_signs signs)
{
    nz_u32s old[4], next[4];
    for (size_t part = 0; part < 4; part++) {
        old[part] = (nz_u32s)nz_vector_at(r.history + 4 * at, part);
        next[part] = nz_next_averages(old[part], r.samples + at, part, rate);
    }
    nz_vector reference = nz_rounded_averages(old);
    nz_vector compared = exposed(nz_vector_at(r.samples + at, 0), reference, r.gain, 1);
    nz_vector signals = nz_distance(compared, reference, signs, 1);
    for (size_t part = 0; part < 4; part++)
        nz_store_vector(r.history + 4 * at, part, (nz_vector)next[part]);
    nz_store_vector(r.signals + at, 0, signals);
}

/* Takes whole lines of samples, and returns the rest of the run. */
static run average_lines_of_bytes(run r, uint32_t rate, uint32_t polarity)
{
    nz_signs signs = nz_signs_of(polarity);
    size_t at = 0;
    for (; at + NZ_LINE_BYTES <= r.count; at += NZ_LINE_BYTES) {
        __builtin_prefetch(r.samples + at + NZ_PREFETCH_BYTES);
        for (size_t line = 0; line < 4; line++)
            __builtin_prefetch(r.history + 4 * (at + NZ_PREFETCH_BYTES) + line * NZ_LINE_BYTES, 1);
        for (size_t i = 0; i < NZ_LINE_VECTORS; i++)
            average_vector(r, at + i * NZ_VECTOR_BYTES, rate, signs);
    }
    return (run){r.samples + at, r.signals + at, r.history + 4 * at, r.count - at, r.gain};
}

static void follow_average(const nz_rule *rule, run r, uint8_t *references)
{
    if (rule->type == NZ_U8 && rule->adapt_fixed <= 0x8000)
        r = average_lines_of_bytes(r, rule->adapt_fixed, rule->polarity);
    void *averages = r.history;
    if (rule->type == NZ_U8)
        average_small(r.samples, averages, references, r.count, rule->adapt_fixed, 1);
    else if (rule->type == NZ_U16)
        average_small(r.samples, averages, references, r.count, rule->adapt_fixed, 2);
    else if (rule->type == NZ_I32)
        average_int32(r.samples, averages, references, r.count, rule->adapt_fixed);
    else
        average_float(r.samples, averages, references, r.count, rule->adapt_rate);
    subtract(rule, r, references);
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

/* nz_adapt() for one vector, `at` bytes into the run. */
NZ_INLINE void adapt_vector(run r, uint8_t *spreads, uint8_t *old_spreads, size_t at,
                            nz_signs signs, uint32_t size)
{
    nz_vector sample = nz_vector_at(r.samples + at, 0), level = nz_vector_at(r.history + at, 0);
    nz_vector spread = nz_vector_at(spreads + at, 0), one = nz_splat(1, size);
    nz_vector above = nz_excess(sample, level, size), below = nz_excess(level, sample, size);
    nz_store_vector(r.history + at, 0, step_lanes(level, above, below, size));
    if (r.gain != NZ_UNIT_GAIN) {
        nz_vector compared = exposed(sample, level, r.gain, size);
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

NZ_INLINE void adapt_sized(run r, uint8_t *spreads, uint8_t *old_spreads, uint32_t polarity,
                           uint32_t size)
{
    nz_signs signs = nz_signs_of(polarity);
    size_t bytes = r.count * size, at = 0;
    for (; at + NZ_LINE_BYTES <= bytes; at += NZ_LINE_BYTES) {
        __builtin_prefetch(r.samples + at + NZ_PREFETCH_BYTES);
        __builtin_prefetch(r.history + at + NZ_PREFETCH_BYTES);
        __builtin_prefetch(spreads + at + NZ_PREFETCH_BYTES);
        for (size_t i = 0; i < NZ_LINE_VECTORS; i++)
            adapt_vector(r, spreads, old_spreads, at + i * NZ_VECTOR_BYTES, signs, size);
    }
    for (; at < bytes; at += size) {
        uint32_t sample = nz_read(r.samples + at, size), level = nz_read(r.history + at, size);
        uint32_t spread = nz_read(spreads + at, size);
        uint32_t compared = nz_exposed(size, r.gain, sample, level);
        nz_write(r.signals + at, 0, size, nz_difference(size, polarity, compared, level));
        nz_write(old_spreads + at, 0, size, spread);
        nz_write(r.history + at, 0, size, nz_step_towards(level, sample));
        nz_write(spreads + at, 0, size, nz_next_spread(size, spread, compared, level));
    }
}

static void follow_adaptive(const nz_rule *rule, run r, uint8_t *old_spreads)
{
    uint8_t *spreads = r.history + nz_spread_offset(rule);
    if (rule->type == NZ_U8)
        adapt_sized(r, spreads, old_spreads, rule->polarity, 1);
    else
        adapt_sized(r, spreads, old_spreads, rule->polarity, 2);
}

static void prime(const nz_rule *rule, run r)
{
    void *averages = r.history;
    if (rule->reference != NZ_REFERENCE_AVERAGE || rule->type == NZ_F32) {
        memcpy(r.history, r.samples, r.count * nz_type_size(rule->type));
        for (size_t i = 0; rule->reference == NZ_REFERENCE_ADAPTIVE && i < r.count; i++)
            nz_write(r.history + nz_spread_offset(rule), i, nz_type_size(rule->type), 1);
    } else if (rule->type == NZ_I32) {
        for (size_t i = 0; i < r.count; i++)
            ((int64_t *)averages)[i] =
                (int64_t)(int32_t)nz_read(r.samples + 4 * i, 4) * (1 << NZ_AVERAGE_BITS);
    } else {
        size_t size = nz_type_size(rule->type);
        for (size_t i = 0; i < r.count; i++)
            ((uint32_t *)averages)[i] = nz_read(r.samples + i * size, size) << NZ_AVERAGE_BITS;
    }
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
    run r = {.samples = samples,
             .count = nz_pixels_in(strip),
             .gain = job->gain ? *job->gain : NZ_UNIT_GAIN};
    r.signals = signals;
    if (nz_has_backdrop(rule)) {
        subtract(rule, r, nz_load(&job->backdrop, strip, rule->shift, spare));
        return;
    }
    uint32_t run_count = 1;
    if (strip.width != rule->width) {
        run_count = strip.height;
        r.count = strip.width;
    }
    for (size_t y = strip.y; y < strip.y + run_count; y++) {
        r.history = history_for(job, y * rule->width + strip.x, r.count);
        if (job->priming)
            prime(rule, r);
        else if (rule->reference == NZ_REFERENCE_PREVIOUS)
            follow_previous(rule, r);
        else if (rule->reference == NZ_REFERENCE_AVERAGE)
            follow_average(rule, r, spare);
        else
            follow_adaptive(rule, r, spare + (r.signals - signals));
        r.samples += r.count * nz_type_size(rule->type);
        r.signals += r.count * nz_type_size(rule->type);
    }
}
