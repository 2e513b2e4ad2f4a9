/* Picks the kernel that marks and lists a job's points, and works out how it sees the frame. */
#pragma once

#include "lib/cuda/compact_args.h"

enum {
#define NZ_KERNEL_ID(name, size, step, test) name##_id,
    NZ_VECTOR_KERNELS(NZ_KERNEL_ID)
#undef NZ_KERNEL_ID
    NZ_GENERAL_KERNEL,
};

/* Returns the tiles. If `args` saves marks, a kernel is chosen whose marks fit. */
uint32_t nz_marking_prepare(nz_compact_args *args, uint64_t most_mark_words, int *kernel);
