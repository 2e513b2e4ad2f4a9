/* Picks the kernel for a job, works out its arguments, and launches it. */
#pragma once

#include "lib/cuda/compact_args.h"
#include "lib/memory/block.h"

enum {
#define NZ_KERNEL_ID(name, size, step, test) name##_id,
    NZ_VECTOR_KERNELS(NZ_KERNEL_ID)
#undef NZ_KERNEL_ID
    NZ_GENERAL_KERNEL,
    NZ_KERNEL_COUNT,
};

typedef struct nz_launcher {
    CUfunction kernels[NZ_KERNEL_COUNT];
    const nz_block *scratch;
} nz_launcher;

uint64_t nz_launch_scratch_bytes(const nz_rule *rule);

/* These two need the context. */
nz_status nz_launcher_start(nz_launcher *launcher, const nz_gpu *gpu, const nz_block *scratch);

/* One launch, or several for more than NZ_MAX_LAUNCH_TILES. `total` may be NULL. */
nz_status nz_launcher_run(const nz_launcher *launcher, const nz_job *job, uint32_t *count,
                          uint32_t *total, CUstream stream);
