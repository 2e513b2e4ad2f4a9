/* The signal stage: differences from the reference, and the upkeep of the history. */
#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

/* Neighbouring pixels that are neighbours in the history too. */
typedef struct run {
    const uint8_t *samples;
    uint8_t *signals;
    uint8_t *history;
    size_t count;
} run;

NZ_INLINE uint32_t difference_of(uint32_t type, uint32_t polarity, uint32_t sample,
                                 uint32_t reference)
{
    nz_rule rule = {.type = (uint8_t)type, .polarity = (uint8_t)polarity};
    return nz_difference(&rule, sample, reference);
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
            nz_store_vector(r.signals + at, i, nz_distance(sample, reference, signs, size));
            if (remembers)
                nz_store_vector(r.history + at, i, sample);
        }
    }
    for (; at < bytes; at += size) {
        uint32_t sample = nz_read(r.samples + at, size);
        nz_write(r.signals + at, 0, size,
                 difference_of(size, polarity, sample, nz_read(references + at, size)));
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
        nz_write(signals, i, 4, difference_of(type, polarity, sample, reference));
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

static void follow_average(const nz_rule *rule, run r, uint8_t *references)
{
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

static void prime(const nz_rule *rule, run r)
{
    void *averages = r.history;
    if (rule->reference == NZ_REFERENCE_PREVIOUS || rule->type == NZ_F32) {
        memcpy(r.history, r.samples, r.count * nz_type_size(rule->type));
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

void nz_signal(const nz_job *job, nz_rect strip, const uint8_t *samples, uint8_t *signals,
               uint8_t *spare)
{
    const nz_rule *rule = &job->rule;
    run r = {.samples = samples, .count = nz_pixels_in(strip)};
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
        r.history = job->next_history + (y * rule->width + strip.x) * nz_history_size(rule);
        if (job->priming)
            prime(rule, r);
        else if (rule->reference == NZ_REFERENCE_PREVIOUS)
            follow_previous(rule, r);
        else
            follow_average(rule, r, spare);
        r.samples += r.count * nz_type_size(rule->type);
        r.signals += r.count * nz_type_size(rule->type);
    }
}
