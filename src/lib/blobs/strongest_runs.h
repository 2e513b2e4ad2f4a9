/* The setting `rows`: each row's strongest run is a blob, and nothing else is. */
#pragma once

#include "lib/blobs/nodes.h"
#include "lib/blobs/runs.h"

typedef struct nz_row_runs {
    const nz_run_reader *reader;
    nz_node *nodes; /* none of them joined */
    uint32_t count;
    double bound;     /* the value that weighs nothing */
    bool is_by_value; /* then every pixel weighs the same */
} nz_row_runs;

nz_row_runs nz_row_runs_of(const nz_run_reader *reader, nz_node *nodes, uint32_t count,
                           bool is_by_value);

/* Strikes out all but the heaviest of each row's runs within these lengths; ties go to the first.
 */
void nz_keep_strongest_runs(const nz_row_runs *runs, uint32_t shortest, uint32_t longest);

/* Moves each of the measured blobs to its run's centre of weight. */
void nz_centre_runs(const nz_row_runs *runs, nz_blob *blobs, uint32_t count);
