/* Which runs make a blob together. */
#pragma once

#include "lib/blobs/nodes.h"

typedef struct nz_joining {
    uint32_t gap;
    bool joins_corners;
    bool is_by_value; /* the nodes have their values */
} nz_joining;

/* Links each run to its root, and gives the roots their areas. */
void nz_join_runs(nz_nodes nodes, nz_joining joining);

/* Makes each run a blob of its own. */
void nz_leave_runs_apart(nz_nodes nodes);
