/* The signal stage of reference=average. */
#include "lib/cpu/average.h"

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

/* nz_remember() and the signals, for the vector of bytes that lies `at` pixels into the segment. */
NZ_INLINE void average_vector(nz_segment r, size_t at, uint32_t rate, nz_signs signs)
{
    nz_u32s old[4], next[4];
    for (size_t part = 0; part < 4; part++) {
        old[part] = (nz_u32s)nz_vector_at(r.history + 4 * at, part);
        next[part] = nz_next_averages(old[part], r.samples + at, part, rate);
    }
    nz_vector reference = nz_rounded_averages(old);
    nz_vector compared = nz_exposed_lanes(nz_vector_at(r.samples + at, 0), reference, r.gain, 1);
    nz_vector signals = nz_distance(compared, reference, signs, 1);
    for (size_t part = 0; part < 4; part++)
        nz_store_vector(r.history + 4 * at, part, (nz_vector)next[part]);
    nz_store_vector(r.signals + at, 0, signals);
}

/* Takes whole lines of samples, and returns the rest of the segment. */
static nz_segment average_lines_of_bytes(nz_segment r, uint32_t rate, uint32_t polarity)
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
    return (nz_segment){r.samples + at, r.signals + at, r.history + 4 * at, r.count - at, r.gain};
}

static void prime(const nz_rule *rule, nz_segment r)
{
    void *averages = r.history;
    size_t size = nz_type_size(rule->type);
    for (size_t i = 0; i < r.count; i++) {
        uint32_t sample = nz_read(r.samples + i * size, size);
        if (rule->type == NZ_I32)
            ((int64_t *)averages)[i] = (int64_t)(int32_t)sample * (1 << NZ_AVERAGE_BITS);
        else
            ((uint32_t *)averages)[i] = rule->type == NZ_F32 ? sample : sample << NZ_AVERAGE_BITS;
    }
}

nz_segment nz_follow_average(const nz_job *job, nz_segment r, size_t index, uint8_t *references)
{
    const nz_rule *rule = &job->rule;
    size_t size = nz_history_size(rule);
    r.history = job->next_history + index * size;
    if (job->priming) {
        prime(rule, r);
        r.count = 0;
        return r;
    }
    if (job->history != job->next_history)
        memcpy(r.history, job->history + index * size, r.count * size);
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
    return r;
}
