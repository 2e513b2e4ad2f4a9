/* From joined runs to the fields of their blobs. */
#pragma once

#include "lib/blobs/nodes.h"
#include "lib/blobs/runs.h"

/* Fills in the blobs whose slots are below `room`. It overwrites the areas. */
void nz_measure_blobs(nz_nodes nodes, const nz_run_reader *reader, nz_blob *blobs, uint32_t room);
