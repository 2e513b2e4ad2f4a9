/* The ways over a frame that a job is made of. The reference and the tiler each have all. */
#pragma once

#include "lib/rule/measure.h"

/* Adds to NZ_BINS + 1 `bins`. `self` is whatever the route works with. */
typedef void nz_count(void *self, const nz_job *job, const nz_gauge *gauge, nz_pass pass,
                      uint32_t *bins);

typedef struct nz_passes {
    void (*find_means)(void *self, const nz_job *job);
    nz_count *count_ratios, *count_probes;
    nz_count *count_points; /* NULL if `compact` keeps the strongest points by itself */
    /* Returns how many pixels passed. */
    uint32_t (*compact)(void *self, const nz_job *job);
} nz_passes;

/* The reference's. Their `self` is unused. */
extern const nz_passes nz_scalar_passes;

nz_outcome nz_passes_run(const nz_passes *passes, void *self, const nz_job *job);
