/* Runs from the edges of the mask's bits, for blobs that need no list of coordinates. */
#pragma once

#include "lib/cpu/stages.h"
#include "lib/rule/run_list.h"

typedef struct nz_edges {
    nz_run_list *runs;
    uint8_t last_value; /* of the latest run, if runs go by value; they are then of bytes */
} nz_edges;

/* Appends the runs of the first `most_points`. A run may go on from one tile to the next. */
void nz_list_runs(nz_edges *edges, const nz_marks *marks, uint32_t most_points);
