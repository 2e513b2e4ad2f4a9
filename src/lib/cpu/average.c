/* The signal stage of reference=average. */
#include "lib/cpu/average.h"

/* A segment's part of a history. Floats have no remainders. */
typedef struct planes {
    const uint8_t *levels, *remainders;
    uint8_t *next_levels, *next_remainders;
} planes;

/*
 * nz_next_average() in 16-bit lanes, for the pixels from `at` on. Returns their levels. A rate that
 * `is_fast` is taken as a step back from the sample, so that the factor always fits its lane.
 */
NZ_INLINE nz_u16s follow_lanes(nz_segment r, planes p, size_t at, nz_u16s factor, bool is_fast,
                               uint32_t size)
{
    nz_u16s sample =
        size == 1 ? nz_widened(r.samples + at) : (nz_u16s)nz_vector_at(r.samples + 2 * at, 0);
    nz_u16s level =
        size == 1 ? nz_widened(p.levels + at) : (nz_u16s)nz_vector_at(p.levels + 2 * at, 0);
    nz_u16s remainder = (nz_u16s)nz_vector_at(p.remainders + 2 * at, 0), gap = level - sample;
    nz_u16s next_remainder = is_fast ? (nz_u16s){0} : remainder;
    nz_u16s next =
        (is_fast ? sample : level) + nz_add_product(&next_remainder, gap, remainder, factor);
    nz_store_vector(p.next_remainders + 2 * at, 0, (nz_vector)next_remainder);
    if (size == 1)
        return next;
    /* A gap may need a 17th bit. */
    return next + (factor & (nz_u16s)((nz_i16s)gap < 0)) - (factor & (nz_u16s)(level < sample));
}

/* nz_remember() and the signals, for a segment's whole lines. Returns how many pixels they have. */
NZ_INLINE size_t follow_lines(const nz_rule *rule, nz_segment r, planes p, bool is_fast,
                              uint32_t size)
{
    nz_signs signs = nz_signs_of(rule->polarity);
    nz_u16s factor = (nz_u16s)nz_splat(-rule->adapt_fixed, 2);
    size_t at = 0;
    for (; at + NZ_LINE_BYTES <= r.count * size; at += NZ_LINE_BYTES) {
        size_t ahead = at + NZ_PREFETCH_BYTES;
        __builtin_prefetch(r.samples + ahead);
        __builtin_prefetch(p.levels + ahead);
        for (size_t line = 0; line < 2 / size; line++)
            __builtin_prefetch(p.remainders + 2 / size * ahead + line * NZ_LINE_BYTES);
        for (size_t i = 0; i < NZ_LINE_VECTORS; i++) {
            size_t pixel = (at + i * NZ_VECTOR_BYTES) / size;
            nz_vector sample = nz_vector_at(r.samples + at, i);
            nz_vector level = nz_vector_at(p.levels + at, i);
            nz_u16s next[2];
            for (size_t half = 0; half < 2 / size; half++)
                next[half] =
                    follow_lanes(r, p, pixel + half * NZ_VECTOR_BYTES / 2, factor, is_fast, size);
            nz_store_vector(p.next_levels + at, i,
                            size == 1 ? nz_narrowed(next[0], next[1]) : (nz_vector)next[0]);
            nz_vector compared = nz_exposed_lanes(sample, level, r.exposure, size);
            nz_store_vector(r.signals + at, i, nz_distance(compared, level, signs, size));
        }
    }
    return at / size;
}

NZ_INLINE size_t follow_small(const nz_rule *rule, nz_segment r, planes p, uint32_t size)
{
    bool is_fast = rule->adapt_fixed > 0x8000;
    if (!is_fast && r.exposure.gain == NZ_UNIT_GAIN) /* the usual case, in a loop with no branch */
        return follow_lines(rule, r, p, false, size);
    return is_fast ? follow_lines(rule, r, p, true, size) : follow_lines(rule, r, p, false, size);
}

NZ_INLINE void follow_integers(const uint8_t *restrict samples, uint8_t *restrict levels,
                               uint8_t *restrict remainders, size_t count, uint32_t rate,
                               uint32_t size)
{
    for (size_t i = 0; i < count; i++) {
        nz_average old = {nz_read(levels + i * size, size),
                          (int16_t)nz_read(remainders + 2 * i, 2)};
        nz_average next = nz_next_average(size, rate, old, nz_read(samples + i * size, size));
        nz_write(levels, i, size, next.level);
        memcpy(remainders + 2 * i, &next.remainder, 2);
    }
}

static void follow_floats(const uint8_t *restrict samples, uint8_t *restrict levels, size_t count,
                          float rate)
{
    for (size_t i = 0; i < count; i++)
        nz_write(
            levels, i, 4,
            nz_next_float_average(rate, nz_read(levels + 4 * i, 4), nz_read(samples + 4 * i, 4)));
}

static planes planes_at(const nz_job *job, size_t index)
{
    const nz_rule *rule = &job->rule;
    size_t first = index * nz_type_size(rule->type);
    size_t second = rule->type == NZ_F32 ? first : nz_remainder_offset(rule, index);
    return (planes){job->history + first, job->history + second, job->next_history + first,
                    job->next_history + second};
}

nz_segment nz_follow_average(const nz_job *job, nz_segment r, size_t index, uint8_t *references)
{
    const nz_rule *rule = &job->rule;
    uint32_t rate = rule->adapt_fixed, size = nz_type_size(rule->type);
    size_t done = 0;
    if (size == 1 && !job->priming)
        done = follow_small(rule, r, planes_at(job, index), 1);
    else if (size == 2 && !job->priming)
        done = follow_small(rule, r, planes_at(job, index), 2);
    r.samples += done * size;
    r.signals += done * size;
    r.count -= done;

    planes p = planes_at(job, index + done);
    size_t level_bytes = r.count * size;
    size_t remainder_bytes = r.count * nz_history_plane_size(rule, 1);
    if (job->priming) {
        memcpy(p.next_levels, r.samples, level_bytes);
        memset(p.next_remainders, 0, remainder_bytes);
        return (nz_segment){r.samples, r.signals};
    }
    memcpy(references, p.levels, level_bytes);
    if (p.levels != p.next_levels) {
        memcpy(p.next_levels, p.levels, level_bytes);
        memcpy(p.next_remainders, p.remainders, remainder_bytes);
    }
    if (rule->type == NZ_U8)
        follow_integers(r.samples, p.next_levels, p.next_remainders, r.count, rate, 1);
    else if (rule->type == NZ_U16)
        follow_integers(r.samples, p.next_levels, p.next_remainders, r.count, rate, 2);
    else if (rule->type == NZ_I32)
        follow_integers(r.samples, p.next_levels, p.next_remainders, r.count, rate, 4);
    else
        follow_floats(r.samples, p.next_levels, r.count, rule->adapt_rate);
    return r;
}
