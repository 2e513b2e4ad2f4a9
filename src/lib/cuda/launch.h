/* The launches that make up a job. All go to one stream, and the host waits for none. */
#pragma once

#include "lib/cuda/marking.h"
#include "lib/memory/block.h"

enum {
    NZ_STRONGEST_KERNEL = NZ_GENERAL_KERNEL + 1,
    NZ_COUNT_PROBES_KERNEL,
    NZ_COUNT_POINTS_KERNEL,
    NZ_MEANS_GENERAL_KERNEL,
    NZ_MEANS_NARROW_KERNEL,
    NZ_MEANS_NARROW_PACKED_KERNEL,
    NZ_MEANS_8_KERNEL,
    NZ_MEANS_8_PACKED_KERNEL,
    NZ_MEANS_16_KERNEL,
    NZ_STRETCH_KERNEL,
    NZ_MAKE_SCREEN_KERNEL,
    NZ_KERNEL_COUNT,
};

typedef struct nz_launcher {
    CUfunction kernels[NZ_KERNEL_COUNT];
    const nz_block *scratch, *marks, *screen;
    nz_rule screened; /* what the screen was made from; zeroed if it is not made */
} nz_launcher;

/* Where a job's figures go on the device. All but `count` may be NULL. */
typedef struct nz_launch_results {
    uint32_t *count, *total;
    float *bound; /* left alone if the job measures none */
} nz_launch_results;

uint64_t nz_launch_scratch_bytes(const nz_rule *rule);
/* What overflow=strongest needs besides. */
uint64_t nz_launch_marks_bytes(const nz_rule *rule);

/* The rest need the context. */
nz_status nz_launcher_start(nz_launcher *launcher, const nz_gpu *gpu, const nz_block *scratch,
                            const nz_block *marks, const nz_block *screen);

nz_status nz_launcher_run(nz_launcher *launcher, const nz_job *job, nz_launch_results results,
                          CUstream stream);

/* `args` needs only its source, steps, mask and size. */
nz_status nz_launcher_stretch(const nz_launcher *launcher, nz_stretch_args args, CUstream stream);
