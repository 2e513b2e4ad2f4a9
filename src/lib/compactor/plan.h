/* Turns a spec and a back end into the list of allocations. The arena is made from this alone. */
#ifndef NZ_COMPACTOR_PLAN_H
#define NZ_COMPACTOR_PLAN_H

#include "lib/memory/block.h"
#include "lib/rule/spec.h"

#include <nonzero/plan.h>

typedef enum nz_part {
    NZ_PART_FRAMES,
    NZ_PART_LISTS,
    NZ_PART_STAGING,      /* where CUDA finds a copy of foreign pixels */
    NZ_PART_DEVICE_FRAME, /* these two: with memory=device */
    NZ_PART_DEVICE_LIST,
    NZ_PART_RESERVE,
    NZ_PART_HISTORY,
    NZ_PART_TABLES, /* one for each nz_table_id */
    NZ_PART_SCRATCH = NZ_PART_TABLES + NZ_TABLE_COUNT,
    NZ_PART_COUNTS, /* a list's count and total, where the CPU can read them at once */
    NZ_PART_END,
} nz_part;

typedef struct nz_need {
    nz_memory memory;
    uint32_t count;
    uint64_t bytes;
} nz_need;

typedef struct nz_layout {
    bool on_gpu;
    nz_memory memory; /* what the back end reads frames from and writes lists to */
    nz_need needs[NZ_PART_END];
} nz_layout;

const char *nz_part_name(nz_part part);

/* `gpu` is NULL for the CPU. */
nz_layout nz_layout_make(const nz_spec *spec, const nz_gpu *gpu);

void nz_layout_describe(const nz_layout *layout, nz_plan *plan);

/* Refuses a plan above `limit` or, if that is 0, above what is free. The error ends in `remedy`. */
nz_status nz_plan_check(const nz_plan *plan, uint64_t limit, const nz_gpu *gpu, const char *remedy);

#endif
