/* Picks the kernel that marks and lists a job's points, and works out how it sees the frame. */
#pragma once

#include "lib/cuda/compact_args.h"

enum {
#define NZ_KERNEL_ID(name, size, step, test) name##_id,
    NZ_VECTOR_KERNELS(NZ_KERNEL_ID)
#undef NZ_KERNEL_ID
    NZ_ROWS_8_KERNEL,
    NZ_ROWS_16_KERNEL,
    NZ_SCREENED_KERNEL,
    NZ_GENERAL_KERNEL,
};

/* What each row of the history has beyond the width, so that row kernels find it aligned. */
uint32_t nz_marking_history_padding(const nz_rule *rule);

/* Returns the tiles. If `args` saves marks, a kernel is chosen whose marks fit. */
uint32_t nz_marking_prepare(nz_compact_args *args, uint64_t most_mark_words, int *kernel);
