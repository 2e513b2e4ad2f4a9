/* The back ends of pair sums. Each leaves the row sums of the law's terms in `sums`. */
#pragma once

#include "lib/reductions/pair_law.h"
#include "lib/reductions/runner.h"

enum {
    NZ_PAIR_SUMS = NZ_RUNNER_PARTS,
    NZ_PAIR_DEVICE_SUMS
};

#define NZ_PAIR_TILE 256

typedef struct nz_pair_job {
    nz_pair_law law;
    nz_pair_method method;
    const nz_cloud *cloud;
    double *sums;
    nz_meter meter;
} nz_pair_job;

nz_status nz_pairsum_on_cpu(nz_runner *runner, nz_pair_job *job);
nz_status nz_pairsum_on_cuda(nz_runner *runner, nz_pair_job *job);

/*
 * Adds the terms between the tiles that start at these points to the sums of both, in floats.
 * Of two different tiles, `rows` is the earlier.
 */
void nz_pair_tile_simd(const nz_pair_job *job, uint32_t rows, uint32_t columns);
