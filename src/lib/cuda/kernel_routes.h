/* Picks the kernels that suit a job, and works out how they see the frame. */
#pragma once

#include "lib/cuda/compact_args.h"
#include "lib/rule/features.h"

#define NZ_OTHER_KERNELS(X)                                                                        \
    X(nz_compact_spans_8)                                                                          \
    X(nz_compact_spans_16)                                                                         \
    X(nz_compact_yuv_classes)                                                                      \
    X(nz_compact_rgb_classes)                                                                      \
    X(nz_compact_general)                                                                          \
    X(nz_compact_strongest)                                                                        \
    X(nz_tally_probes)                                                                             \
    X(nz_tally_points)                                                                             \
    X(nz_means_general)                                                                            \
    X(nz_means_narrow)                                                                             \
    X(nz_means_narrow_packed)                                                                      \
    X(nz_means_8)                                                                                  \
    X(nz_means_8_packed)                                                                           \
    X(nz_means_16)                                                                                 \
    X(nz_stretch_mask)                                                                             \
    X(nz_make_class_tables)                                                                        \
    X(nz_make_luma_screens)

#define NZ_KERNEL_ID(name) name##_id,
#define NZ_VECTOR_KERNEL_ID(name, size, step, load) name##_id,
typedef enum nz_kernel {
    NZ_VECTOR_KERNELS(NZ_VECTOR_KERNEL_ID) NZ_OTHER_KERNELS(NZ_KERNEL_ID) NZ_KERNEL_COUNT
} nz_kernel;

/* What each row of the history has beyond the width, so that span kernels find it aligned. */
uint32_t nz_history_padding(const nz_rule *rule);

/* The kernel that marks and lists the points. If `args` saves marks, they will fit. */
nz_kernel nz_route_choose(nz_compact_args *args, nz_features needs, uint64_t most_mark_words,
                          uint32_t *tiles);

/* The kernel that finds the means of reference=local. */
nz_kernel nz_means_route_choose(nz_means_args *args, nz_features needs);
