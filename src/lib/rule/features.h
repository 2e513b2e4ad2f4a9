/*
 * What a job needs, as a mask. Each route declares the features that it has, and takes a job only
 * if it has them all. So a new feature goes to the reference alone, until a route declares it.
 * Layout is no feature: a route checks for itself that it can read a job's planes.
 */
#pragma once

#include "lib/rule/job.h"

typedef uint64_t nz_features;

enum {
    NZ_FEATURE_YUV = 1 << 0, /* colours are read, and must be converted */
    NZ_FEATURE_SHIFT = 1 << 1,
    NZ_FEATURE_INVERT = 1 << 2,
    NZ_FEATURE_COLOR_TEST = 1 << 3,
    NZ_FEATURE_SIGNAL_VALUES = 1 << 4,
    NZ_FEATURE_SIGMA = 1 << 5,
    NZ_FEATURE_STRONGEST = 1 << 6,
    NZ_FEATURE_BYTE_MASK = 1 << 7,
    NZ_FEATURE_WIDE_MASK = 1 << 8,
    NZ_FEATURE_LIKE_MIN_MAP = 1 << 9, /* of the samples' own type */
    NZ_FEATURE_UNLIKE_MIN_MAP = 1 << 10,
    NZ_FEATURE_EXPOSURE = 1 << 11,
};

/* Each type, load and reference is a feature too, so a new one needs no line here. */
#define NZ_FEATURE_TYPE(type) ((nz_features)1 << (32 + (type)))
#define NZ_FEATURE_LOAD(load) ((nz_features)1 << (40 + (load)))
#define NZ_FEATURE_REFERENCE(reference) ((nz_features)1 << (52 + (reference)))

/* Sets that several routes declare. Adding to one speaks for all of those routes. */
#define NZ_FEATURES_SMALL_TYPES (NZ_FEATURE_TYPE(NZ_U8) | NZ_FEATURE_TYPE(NZ_U16))
#define NZ_FEATURES_TYPES                                                                          \
    (NZ_FEATURES_SMALL_TYPES | NZ_FEATURE_TYPE(NZ_I32) | NZ_FEATURE_TYPE(NZ_F32))
#define NZ_FEATURES_CHANNELS                                                                       \
    (NZ_FEATURE_LOAD(NZ_LOAD_RED) | NZ_FEATURE_LOAD(NZ_LOAD_GREEN) |                               \
     NZ_FEATURE_LOAD(NZ_LOAD_BLUE) | NZ_FEATURE_LOAD(NZ_LOAD_MAX) |                                \
     NZ_FEATURE_LOAD(NZ_LOAD_LUMA) | NZ_FEATURE_LOAD(NZ_LOAD_STORED) | NZ_FEATURE_YUV)
#define NZ_FEATURES_REFERENCES                                                                     \
    (NZ_FEATURE_REFERENCE(NZ_REFERENCE_PREVIOUS) | NZ_FEATURE_REFERENCE(NZ_REFERENCE_AVERAGE) |    \
     NZ_FEATURE_REFERENCE(NZ_REFERENCE_IMAGE) | NZ_FEATURE_REFERENCE(NZ_REFERENCE_LOCAL) |         \
     NZ_FEATURE_REFERENCE(NZ_REFERENCE_ADAPTIVE))
#define NZ_FEATURES_TABLES                                                                         \
    (NZ_FEATURE_BYTE_MASK | NZ_FEATURE_WIDE_MASK | NZ_FEATURE_LIKE_MIN_MAP |                       \
     NZ_FEATURE_UNLIKE_MIN_MAP)

NZ_INLINE nz_features nz_features_of(const nz_job *job)
{
    const nz_rule *rule = &job->rule;
    nz_features needs = NZ_FEATURE_TYPE(rule->type) | NZ_FEATURE_LOAD(rule->load);
    if (rule->reference != NZ_REFERENCE_NONE)
        needs |= NZ_FEATURE_REFERENCE(rule->reference);
    if (job->mask.first)
        needs |= job->mask.type == NZ_U8 ? NZ_FEATURE_BYTE_MASK : NZ_FEATURE_WIDE_MASK;
    if (job->min_map.first)
        needs |=
            job->min_map.type == rule->type ? NZ_FEATURE_LIKE_MIN_MAP : NZ_FEATURE_UNLIKE_MIN_MAP;
    needs |= rule->is_yuv && nz_reads_color(rule) ? NZ_FEATURE_YUV : 0;
    needs |= rule->shift ? NZ_FEATURE_SHIFT : 0;
    needs |= rule->invert ? NZ_FEATURE_INVERT : 0;
    needs |= rule->tests_color ? NZ_FEATURE_COLOR_TEST : 0;
    needs |= rule->emits_signal ? NZ_FEATURE_SIGNAL_VALUES : 0;
    needs |= rule->sigma_gain ? NZ_FEATURE_SIGMA : 0;
    needs |= rule->keeps_strongest ? NZ_FEATURE_STRONGEST : 0;
    needs |= rule->follows_exposure ? NZ_FEATURE_EXPOSURE : 0;
    return needs;
}

NZ_INLINE bool nz_has_features(nz_features has, nz_features needs)
{
    return (needs & ~has) == 0;
}
