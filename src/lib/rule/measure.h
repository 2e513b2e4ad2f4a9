/*
 * The statistics of one frame that follow-exposure, sigma and overflow=strongest need. Each is a
 * number of a given rank, found exactly and in fixed memory, a byte at a time from the top: a pass
 * counts the next byte of the numbers that match so far, and nz_gauge_advance() picks the bin that
 * holds the rank. Back ends differ only in how they make those counts.
 */
#pragma once

#include "lib/rule/pixel.h"

#define NZ_BINS 256
#define NZ_GAIN_BITS 12     /* fraction bits of an integer rule's sigma_gain */
#define NZ_DEVIATION_BITS 8 /* and of its median deviation */
/* A larger roi is probed at every fourth pixel of every fourth row. */
#define NZ_MOST_PIXELS_ALL_PROBED 16384
#define NZ_LEAST_GAIN_PROBES 256
/* One of so many may be above the sensor's white, as where a camera stamps its first row. */
#define NZ_PROBES_PER_STRAY 64
/* For 8 bits, a little inside limited-range video's black and white. */
#define NZ_DARK_LEVEL 23U
#define NZ_CLIPPING_LEVEL 230U

/* What is sought, in the order in which it is. */
enum {
    NZ_SEEK_BRIGHTEST, /* the top byte of the gain's brightest probes, if they have two */
    NZ_SEEK_RATIO,     /* the median of reference over sample: see nz_ratio_of() */
    NZ_SEEK_MEDIAN,    /* of the probes' samples, if there is no reference */
    NZ_SEEK_DEVIATION, /* the median of their distances from that, or from the reference */
    NZ_SEEK_WEAKNESS,  /* of the last point that fits, if they were sorted by it */
    NZ_SEEK_INDEX,     /* of that point, among those as weak */
    NZ_SEEK_NOTHING,
};

typedef struct nz_pass {
    uint32_t sought;
    uint32_t shift;    /* of the byte that it counts */
    uint32_t is_first; /* for this number */
} nz_pass;

typedef struct nz_gauge {
    uint32_t found[NZ_SEEK_NOTHING]; /* the bytes so far */
    uint32_t count;                  /* of all the numbers */
    uint32_t rank;                   /* from 0, among those that match so far */
    nz_range range;                  /* the rule's, raised to the bound */
    float bound;
    nz_exposure exposure;
} nz_gauge;

NZ_INLINE bool nz_measures_gain(const nz_job *job)
{
    return job->rule.follows_exposure && !job->priming;
}

NZ_INLINE bool nz_measures_noise(const nz_job *job)
{
    return job->rule.sigma_gain && !job->priming;
}

NZ_INLINE bool nz_may_need_cutoff(const nz_job *job)
{
    const nz_rule *rule = &job->rule;
    return rule->keeps_strongest && !job->priming && job->capacity > 0 &&
           job->capacity < rule->roi.width * rule->roi.height;
}

NZ_INLINE nz_cutoff nz_cutoff_of(const nz_gauge *gauge)
{
    nz_cutoff cutoff = {gauge->found[NZ_SEEK_WEAKNESS], gauge->found[NZ_SEEK_INDEX]};
    return cutoff;
}

/* Passes */

NZ_INLINE nz_pass nz_first_pass(const nz_rule *rule, uint32_t sought)
{
    nz_pass pass = {sought, 8 * nz_type_size(rule->type) - 8, true};
    if (sought == NZ_SEEK_INDEX)
        for (pass.shift = 0; (rule->width * rule->height - 1) >> pass.shift >= NZ_BINS;)
            pass.shift += 8;
    return pass;
}

NZ_INLINE nz_pass nz_first_gain_pass(const nz_rule *rule)
{
    uint32_t sought = rule->type == NZ_U8 ? NZ_SEEK_RATIO : NZ_SEEK_BRIGHTEST;
    nz_pass pass = {sought, 0, true};
    return pass;
}

NZ_INLINE nz_pass nz_first_noise_pass(const nz_rule *rule)
{
    return nz_first_pass(rule,
                         rule->reference == NZ_REFERENCE_NONE ? NZ_SEEK_MEDIAN : NZ_SEEK_DEVIATION);
}

/* After the last pass for the gain, the noise or the cutoff, it seeks nothing. */
NZ_INLINE nz_pass nz_next_pass(const nz_rule *rule, nz_pass pass)
{
    if (pass.shift == 0 && (pass.sought == NZ_SEEK_RATIO || pass.sought == NZ_SEEK_DEVIATION))
        return nz_first_pass(rule, NZ_SEEK_NOTHING);
    if (pass.shift == 0)
        return nz_first_pass(rule, pass.sought + 1);
    nz_pass next = {pass.sought, pass.shift - 8, false};
    return next;
}

/* Counting. A bin of NZ_BINS means that the pixel does not count in this pass. */

NZ_INLINE uint32_t nz_bin_of(const nz_gauge *gauge, nz_pass pass, uint32_t number)
{
    uint32_t sought = pass.is_first ? 0 : gauge->found[pass.sought];
    uint32_t bin = (number ^ sought) >> pass.shift;
    return bin < NZ_BINS ? bin : NZ_BINS;
}

/* The gain's probes start at the frame's corner, whatever the roi, and lie 1 << this apart. */
NZ_INLINE uint32_t nz_gain_probe_shift(const nz_rule *rule)
{
    uint32_t shift = 4;
    while (shift > 0 && (rule->width >> shift) * (rule->height >> shift) < NZ_LEAST_GAIN_PROBES)
        shift--;
    return shift;
}

/* What a ratio of 1 becomes: the middle of the type's numbers. */
NZ_INLINE uint32_t nz_unit_ratio(uint32_t type)
{
    return nz_white(type) / 2 + 1;
}

/*
 * The levels, with a gain of 1. Words often hold fewer bits than they could, or are aligned high
 * whatever their format says, so white is that of the least of 8, 10, 12, 14 and 16 bits that holds
 * the brightest probes.
 */
NZ_INLINE nz_exposure nz_levels_of(const nz_rule *rule, const nz_gauge *gauge)
{
    bool fills_depth = rule->depth > 8 && (rule->depth < 16 || rule->is_yuv);
    uint32_t excess = fills_depth ? rule->depth - 8U : 0;
    uint32_t lit = (NZ_DARK_LEVEL << excess >> rule->shift) + 1;
    uint32_t top = rule->type == NZ_U8 ? 0 : gauge->found[NZ_SEEK_BRIGHTEST];
    uint32_t clipping = NZ_CLIPPING_LEVEL << excess;
    NZ_ROLLED
    for (top >>= excess; top; top >>= 2)
        clipping *= 4;
    clipping >>= rule->shift;
    nz_exposure levels = {NZ_UNIT_GAIN, lit, clipping > lit ? clipping : lit};
    return levels;
}

/*
 * Reference over sample, as a number of the samples' type: up to 1 it is a fraction of the unit,
 * and beyond 1 its inverse is, counted down from the top.
 */
NZ_INLINE uint32_t nz_ratio_of(uint32_t type, uint32_t sample, uint32_t reference)
{
    uint32_t unit = nz_unit_ratio(type);
    uint32_t less = sample < reference ? sample : reference, more = sample + reference - less;
    uint32_t part = more ? (less * unit + more / 2) / more : unit;
    return reference < sample ? part : 2 * unit - (part ? part : 1);
}

NZ_INLINE uint32_t nz_gain_bin(const nz_rule *rule, const nz_gauge *gauge, nz_pass pass,
                               uint32_t sample, uint32_t reference)
{
    if (pass.sought == NZ_SEEK_BRIGHTEST)
        return (sample > reference ? sample : reference) << rule->shift >> 8;
    return nz_bin_of(gauge, pass, nz_ratio_of(rule->type, sample, reference));
}

/*
 * How many times a probe is counted. Black borders keep a ratio of 1 at any exposure, so the lit
 * probes outvote them; but they count too, or a dark scene would go by what moves in it. Clipped
 * probes tell nothing, but short of the format's own white they may only be a flat scene.
 */
NZ_INLINE uint32_t nz_gain_weight(const nz_rule *rule, nz_exposure levels, nz_pass pass,
                                  uint32_t sample, uint32_t reference)
{
    uint32_t less = sample < reference ? sample : reference, more = sample + reference - less;
    uint32_t if_clipped = levels.clipping < NZ_CLIPPING_LEVEL << (rule->depth - 8) >> rule->shift;
    uint32_t weight = more >= levels.clipping ? if_clipped : less >= levels.lit ? 8 : 1;
    return pass.sought == NZ_SEEK_BRIGHTEST ? 1 : weight;
}

/* Sigma's probes start at the roi's corner, and lie 1 << this apart. */
NZ_INLINE uint32_t nz_probe_shift(const nz_rule *rule)
{
    return rule->roi.width * rule->roi.height > NZ_MOST_PIXELS_ALL_PROBED ? 2 : 0;
}

/* Turns a key into a number that sorts unsigned, and back. */
NZ_INLINE uint32_t nz_flip_sign(uint32_t type, uint32_t key)
{
    return type <= NZ_U16 ? key : key ^ NZ_SIGN_BIT;
}

NZ_INLINE uint32_t nz_median_of(const nz_rule *rule, const nz_gauge *gauge)
{
    return nz_key(rule->type, nz_flip_sign(rule->type, gauge->found[NZ_SEEK_MEDIAN]));
}

NZ_INLINE uint32_t nz_probe_bin(const nz_job *job, const nz_gauge *gauge, nz_pass pass, uint32_t x,
                                uint32_t y)
{
    const nz_rule *rule = &job->rule;
    bool is_float = rule->type == NZ_F32;
    uint32_t sample = nz_sample_at(job, x, y);
    if (nz_is_masked_out(job, x, y) || (is_float && (sample & ~NZ_SIGN_BIT) >= NZ_FLOAT_INFINITY))
        return NZ_BINS;
    if (pass.sought == NZ_SEEK_MEDIAN)
        return nz_bin_of(gauge, pass, nz_flip_sign(rule->type, nz_key(rule->type, sample)));
    uint32_t middle = rule->reference == NZ_REFERENCE_NONE ? nz_median_of(rule, gauge)
                                                           : nz_reference_at(job, x, y);
    uint32_t distance =
        nz_difference(rule->type, NZ_POLARITY_BOTH, nz_compared(job, sample, middle), middle);
    return is_float && distance == NZ_FLOAT_NAN ? NZ_BINS : nz_bin_of(gauge, pass, distance);
}

/* For a pixel that passed the rule. */
NZ_INLINE uint32_t nz_point_bin(const nz_gauge *gauge, nz_pass pass, uint32_t weakness,
                                uint32_t index)
{
    if (pass.sought == NZ_SEEK_WEAKNESS)
        return nz_bin_of(gauge, pass, weakness);
    return weakness == gauge->found[NZ_SEEK_WEAKNESS] ? nz_bin_of(gauge, pass, index) : NZ_BINS;
}

/* Concluding */

NZ_INLINE uint32_t nz_gain_of(uint32_t type, const nz_gauge *gauge)
{
    uint32_t unit = nz_unit_ratio(type), ratio = gauge->count ? gauge->found[NZ_SEEK_RATIO] : unit;
    uint32_t over = ratio < unit ? ratio : unit, under = ratio < unit ? unit : 2 * unit - ratio;
    return (uint32_t)nz_smaller((int32_t)((over * NZ_UNIT_GAIN + under / 2) / under), NZ_MOST_GAIN);
}

/*
 * Whole distances would make the noise of a quiet 8-bit camera 0, 1.5 or 3. So the `equals` that
 * share the median are spread evenly over what rounds to it, and the middle is found among those.
 */
NZ_INLINE uint64_t nz_fine_deviation(const nz_gauge *gauge, uint32_t equals)
{
    if (equals == 0)
        return 0;
    uint64_t whole = gauge->found[NZ_SEEK_DEVIATION], half = 1 << (NZ_DEVIATION_BITS - 1);
    uint64_t part = half * (2 * gauge->rank + 2 - gauge->count % 2) / equals;
    return whole ? (2 * whole - 1) * half + part : part / 2;
}

/* The key of the least signal that stands out. It is above `middle` even if there is no noise. */
NZ_INLINE int64_t nz_noise_bound(const nz_rule *rule, const nz_gauge *gauge, uint32_t equals)
{
    bool has_median = rule->reference == NZ_REFERENCE_NONE && gauge->count > 0;
    uint32_t middle = has_median ? nz_median_of(rule, gauge) : 0;
    if (rule->type == NZ_F32) {
        middle = middle == NZ_SIGN_BIT ? 0 : middle;
        float margin = nz_as_float(gauge->found[NZ_SEEK_DEVIATION]) * nz_as_float(rule->sigma_gain);
        int32_t key = (int32_t)nz_key(NZ_F32, nz_as_bits(nz_as_float(middle) + margin));
        key = nz_larger(key, (int32_t)nz_key(NZ_F32, middle) + 1);
        return key == 0 ? -1 : key; /* a bound of either zero admits both */
    }
    uint32_t bits = NZ_GAIN_BITS + NZ_DEVIATION_BITS;
    uint64_t margin =
        (nz_fine_deviation(gauge, equals) * rule->sigma_gain + (1U << bits) - 1) >> bits;
    return (int32_t)middle + (int64_t)(margin ? margin : 1);
}

NZ_INLINE void nz_gauge_raise(const nz_rule *rule, nz_gauge *gauge, int64_t bound)
{
    nz_range range = rule->range;
    int64_t low = (int32_t)range.low, high = low + range.span;
    low = bound > low ? bound : low;
    gauge->bound = rule->type == NZ_F32 ? nz_as_float(nz_key(NZ_F32, (uint32_t)low)) : (float)low;
    if (low > high) { /* nothing is outside the whole range */
        range.low = rule->type <= NZ_U16 ? 0 : NZ_SIGN_BIT;
        range.span = ~0U >> (32 - 8 * nz_type_size(rule->type));
        range.outside = true;
    } else if (!range.outside) {
        range.low = (uint32_t)low;
        range.span = (uint32_t)(high - low);
    }
    gauge->range = range;
}

/* Takes a pass's counts. A number's last pass sets the exposure, or the range and the bound. */
NZ_INLINE void nz_gauge_advance(const nz_job *job, nz_gauge *gauge, nz_pass pass,
                                const uint32_t *bins)
{
    if (pass.is_first) {
        gauge->found[pass.sought] = gauge->count = 0;
        NZ_ROLLED
        for (uint32_t bin = 0; bin < NZ_BINS; bin++)
            gauge->count += bins[bin];
        if (pass.sought != NZ_SEEK_INDEX) /* which goes on from the rank among the equally weak */
            gauge->rank = pass.sought == NZ_SEEK_WEAKNESS ? job->capacity - 1
                          : pass.sought == NZ_SEEK_BRIGHTEST
                              ? gauge->count - 1 - gauge->count / NZ_PROBES_PER_STRAY
                              : (gauge->count - 1) / 2;
    }
    uint32_t bin = 0, rank = gauge->rank;
    NZ_ROLLED
    while (gauge->count > 0 && bin < NZ_BINS - 1 && rank >= bins[bin])
        rank -= bins[bin++];
    gauge->rank = rank;
    gauge->found[pass.sought] |= bin << pass.shift;
    if (pass.sought == NZ_SEEK_RATIO && pass.shift == 0) {
        gauge->exposure = nz_levels_of(&job->rule, gauge);
        gauge->exposure.gain = nz_gain_of(job->rule.type, gauge);
    }
    if (pass.sought == NZ_SEEK_DEVIATION && pass.shift == 0)
        nz_gauge_raise(&job->rule, gauge, nz_noise_bound(&job->rule, gauge, bins[bin]));
}
