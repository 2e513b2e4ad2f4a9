/* The setting `rows`: each row's strongest run is a blob, and nothing else is. */
#pragma once

#include "lib/blobs/nodes.h"
#include "lib/blobs/runs.h"

typedef struct nz_row_runs {
    const nz_run_reader *reader;
    nz_nodes nodes; /* none of them joined */
    double bound;   /* the value that weighs nothing; by value, every pixel weighs the same */
} nz_row_runs;

nz_row_runs nz_row_runs_of(const nz_run_reader *reader, nz_nodes nodes);

/* Takes away the areas of all but each row's heaviest run that passes; ties go to the first. */
void nz_keep_strongest_runs(const nz_row_runs *runs, nz_area_filter filter);

/* Moves each of the measured blobs to its run's centre of weight. */
void nz_centre_runs(const nz_row_runs *runs, nz_blob *blobs, uint32_t room);
