/* The memory of one object: a list of parts, which is planned, checked and then allocated. */
#pragma once

#include "lib/memory/block.h"

#include <nonzero/plan.h>

#define NZ_ARENA_PARTS 20

/* A part with no count or no bytes is left out of the plan. */
typedef struct nz_part {
    const char *name;
    nz_memory memory;
    uint32_t count;
    uint64_t bytes;
    nz_block *blocks; /* once allocated; one zeroed block if it takes none of our memory */
} nz_part;

typedef struct nz_arena {
    nz_gpu gpu;         /* opened by whoever needs one, and closed with the arena */
    nz_memory memory;   /* the kind that the plan names */
    uint64_t limit;     /* 0 for what is free */
    const char *remedy; /* for a plan that is too large */
    nz_part parts[NZ_ARENA_PARTS];
    nz_plan plan;
} nz_arena;

/* Itemises the parts, and refuses them if a limit is set and lower. */
nz_status nz_arena_plan(nz_arena *arena, const char *backend);

/* Follows nz_arena_plan(). */
nz_status nz_arena_allocate(nz_arena *arena);

/* Accepts an arena in any state. The plan stays. */
void nz_arena_free(nz_arena *arena);
