/* The ways over a frame that a job is made of. The reference and the tuned path each have all. */
#pragma once

#include "lib/rule/measure.h"

/* `self` is whatever the path works with. */
typedef struct nz_passes {
    void (*find_means)(void *self, const nz_job *job);
    /* These two add to NZ_BINS + 1 `bins`. The second may write the next history again. */
    void (*count_probes)(void *self, const nz_job *job, const nz_gauge *gauge, nz_pass pass,
                         uint32_t *bins);
    void (*count_points)(void *self, const nz_job *job, const nz_gauge *gauge, nz_pass pass,
                         uint32_t *bins);
    /* Returns how many pixels passed. */
    uint32_t (*compact)(void *self, const nz_job *job);
} nz_passes;

/* The reference's. Their `self` is unused. */
extern const nz_passes nz_scalar_passes;

nz_outcome nz_passes_run(const nz_passes *passes, void *self, const nz_job *job);
