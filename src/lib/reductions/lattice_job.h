/* The back ends of lattice scores. */
#pragma once

#include "lib/reductions/lattice_rule.h"
#include "lib/reductions/runner.h"

enum {
    NZ_LATTICE_MATRICES = NZ_RUNNER_PARTS,
    NZ_LATTICE_DEVICE_MATRICES,
    NZ_LATTICE_DEVICE_SCORES
};

/* The matrices that a GPU holds at a time. */
#define NZ_LATTICE_BATCH 65536
/* The most that one piece of the CPU's work has. */
#define NZ_LATTICE_PIECE_MATRICES 128
#define NZ_LATTICE_PIECE_POINTS 16384

typedef struct nz_lattice_job {
    nz_lattice_rule rule;
    const nz_cloud *cloud;
    const void *matrices;
    nz_real_type type;
    size_t count;
    uint32_t *scores; /* zero at first */
    nz_meter meter;
} nz_lattice_job;

/* Converts `count` of the job's matrices, from `first` on. */
NZ_INLINE void nz_lattice_load(const nz_lattice_job *job, size_t first, uint32_t count,
                               nz_matrix *matrices)
{
    for (uint32_t i = 0; i < count; i++)
        for (int cell = 0; cell < 9; cell++)
            matrices[i].cells[cell] = nz_real_at(job->matrices, job->type, (first + i) * 9 + cell);
}

nz_status nz_lattice_on_cpu(nz_runner *runner, nz_lattice_job *job);
nz_status nz_lattice_on_cuda(nz_runner *runner, nz_lattice_job *job);

/* Does for one piece what a launch does. */
void nz_lattice_piece_simd(const nz_lattice_args *piece);

NZ_INLINE uint32_t nz_count_hits(const nz_matrix *matrix, const nz_vector3 *points, uint32_t count,
                                 double limit)
{
    uint32_t hits = 0;
    for (uint32_t i = 0; i < count; i++)
        hits += nz_is_hit(matrix, &points[i], limit);
    return hits;
}
