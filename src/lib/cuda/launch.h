/* The launches that make up a job. All go to one stream, and the host waits for none. */
#pragma once

#include "lib/cuda/kernel_routes.h"
#include "lib/memory/block.h"

#include <nonzero/compactor.h>

typedef struct nz_launcher {
    CUfunction kernels[NZ_KERNEL_COUNT];
    const nz_block *scratch, *marks, *class_tables;
    nz_rule tabled;          /* whose classes those tables hold; zeroed if they are not made */
    uint32_t screened_turns; /* the values of V that have their luma screens */
} nz_launcher;

uint64_t nz_launch_scratch_bytes(const nz_rule *rule);
/* What overflow=strongest needs besides. */
uint64_t nz_launch_marks_bytes(const nz_rule *rule);

/* The rest need the context. The launcher must have its blocks already. */
nz_status nz_launcher_start(nz_launcher *launcher, const nz_gpu *gpu);

/* Of `results` it takes only the figures. `bound` is left alone if the job measures none. */
nz_status nz_launcher_run(nz_launcher *launcher, const nz_job *job, const nz_device_points *results,
                          CUstream stream);

/* `args` needs only its source, steps, mask and size. */
nz_status nz_launcher_stretch(const nz_launcher *launcher, nz_stretch_args args, CUstream stream);
