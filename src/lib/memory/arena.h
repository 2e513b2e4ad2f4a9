/* The memory of one operation: a short list of needs, planned and then allocated. */
#ifndef NZ_MEMORY_ARENA_H
#define NZ_MEMORY_ARENA_H

#include "lib/memory/block.h"

#include <nonzero/plan.h>

#define NZ_ARENA_PARTS 6

typedef struct nz_arena_need {
    const char *name;
    nz_memory memory; /* the host's or the device's */
    uint64_t bytes;   /* 0 if the part is not needed */
} nz_arena_need;

typedef struct nz_arena {
    nz_arena_need needs[NZ_ARENA_PARTS];
    const char *remedy; /* for a plan that is too large */
    nz_plan plan;
    nz_block blocks[NZ_ARENA_PARTS];
} nz_arena;

/* Fills in the plan from the needs, and refuses it if `memory-limit` is set and lower. */
nz_status nz_arena_plan(nz_arena *arena, const nz_settings *settings, const nz_gpu *gpu);

/* Follows nz_arena_plan(). Free the arena whatever the result. `gpu` is NULL for the CPU. */
nz_status nz_arena_allocate(nz_arena *arena, const nz_settings *settings, const nz_gpu *gpu);
void nz_arena_free(nz_arena *arena, const nz_gpu *gpu);

#endif
