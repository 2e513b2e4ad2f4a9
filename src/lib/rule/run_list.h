/* The kept pixels of a frame as runs: points side by side in one row. Blobs are made of these. */
#pragma once

#include "lib/base/portable.h"

#include <stdbool.h>

#define NZ_XY_ROW_WEIGHT 65536U
/* An array of runs has room for so many beyond its last. */
#define NZ_SPARE_RUNS 4

/* A run's first and last pixel, each as y * NZ_XY_ROW_WEIGHT + x. */
typedef struct nz_run_ends {
    uint32_t first, last;
} nz_run_ends;

/* A back end may fill this in place of a list's coordinates. It writes the values as ever. */
typedef struct nz_run_list {
    nz_run_ends *ends; /* with room for the runs of any list */
    uint32_t count;
    bool is_by_value; /* a run then ends where the value changes */
    bool is_written;
} nz_run_list;

NZ_INLINE uint32_t nz_run_length(nz_run_ends run)
{
    return run.last - run.first + 1;
}

NZ_INLINE uint16_t nz_column_of(uint32_t end)
{
    return (uint16_t)(end % NZ_XY_ROW_WEIGHT);
}

NZ_INLINE uint16_t nz_row_of(uint32_t end)
{
    return (uint16_t)(end / NZ_XY_ROW_WEIGHT);
}
