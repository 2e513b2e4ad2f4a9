/* A frame's runs, in row-major order, as the passes of a search for blobs share them. */
#pragma once

#include "lib/rule/run_list.h"

#define NZ_LEFT_OUT UINT32_MAX

typedef struct nz_nodes {
    nz_run_ends *runs;
    union {
        /* An earlier run of the same blob, or the run itself if it is the root: the earliest. */
        uint32_t *links;
        uint32_t *slots; /* once blobs are ordered, the place in the result, or NZ_LEFT_OUT */
    };
    union {
        uint32_t *values; /* with `by-value`, while runs are joined */
        uint32_t *areas;  /* then a root's is its blob's; others have 0 */
    };
    uint32_t count;
} nz_nodes;

/* The limits on area, as one comparison. An area of 0 never passes. */
typedef struct nz_area_filter {
    uint32_t least, choices;
} nz_area_filter;

NZ_INLINE nz_area_filter nz_area_filter_of(uint32_t least, uint32_t most)
{
    least += least == 0;
    return (nz_area_filter){least, most - least + 1};
}

NZ_INLINE bool nz_area_passes(nz_area_filter filter, uint32_t area)
{
    return area - filter.least < filter.choices;
}
