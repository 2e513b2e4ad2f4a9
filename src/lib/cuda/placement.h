/* Which memory frames and lists lie in on each kind of GPU, and what they pass through. */
#pragma once

#include "lib/rule/backend.h"
#include "lib/rule/pixel.h"

/* CUDA may refuse to copy an array to rows that cuMemAllocPitch() would not have given. */
#define NZ_COPY_PITCH 512

/* With the counts, all that the CPU reads uncached on a Nano. */
#define NZ_SHORT_LIST_BYTES (65536 - 256)
#define NZ_LIST_PIECE_BYTES (256 * 1024)
#define NZ_MOST_LIST_PIECES 8

enum {
    NZ_PART_STAGING = NZ_PART_TRANSIT, /* a copy of pixels that the GPU cannot read as they lie */
    NZ_PART_DEVICE_FRAME,              /* with memory=device, and for CUDA arrays */
    NZ_PART_WORKING_LIST,              /* what kernels write, where that is not the slot */
    NZ_PART_COUNTS = NZ_PART_SCRATCH + 1, /* an nz_counts, where the CPU can read it at once */
    NZ_PART_MARKS,
    NZ_PART_CLASSES,    /* for any colour format, since classes are live */
    NZ_PART_SHORT_LIST, /* these two: see transit.h */
    NZ_PART_LIST_PIECES,
};

typedef struct nz_counts {
    uint32_t count;
    nz_outcome outcome;
} nz_counts;

/* How many points so many bytes hold, with both arrays aligned. */
static inline uint32_t nz_points_in(uint64_t bytes, bool has_coords, const nz_rule *rule)
{
    return (uint32_t)(bytes / ((has_coords ? sizeof(uint32_t) : 0) + nz_type_size(rule->type))) /
           16 * 16;
}

extern const unsigned char nz_compact_kernels[];

/* What memory=auto means. */
nz_memory nz_usual_memory(const nz_gpu *gpu);

/* Opens the arena's GPU, and is the back end's plan(). */
nz_status nz_place_on_gpu(const nz_spec *spec, nz_arena *arena);
