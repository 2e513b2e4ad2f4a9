#pragma once

#include <nonzero/compactor.h>

/* X(id, stage, name, help) */
#define NZ_COUNTERS(X)                                                                             \
    X(FRAMES, COMPACTOR, "frames", "Frames compacted")                                             \
    X(DIRECT, COMPACTOR, "frames-direct", "Frames read where they lay")                            \
    X(COPIED, COMPACTOR, "frames-copied",                                                          \
      "Frames copied first: to the staging slot, or out of block-linear memory")                   \
    X(UPLOADED, COMPACTOR, "frames-uploaded", "Frames sent to device memory (memory=device)")      \
    X(POINTS, COMPACTOR, "points", "Points in the lists")                                          \
    X(TRUNCATED, COMPACTOR, "truncated", "Lists that could not hold all their points")             \
    X(POINTS_LOST, COMPACTOR, "points-lost", "Points that those lists left out")                   \
    X(ARENA_BYTES, COMPACTOR, "arena-bytes", "Memory allocated for the plan")                      \
    X(EXTRA_BYTES, COMPACTOR, "extra-bytes", "Memory now held beyond the plan")                    \
    X(GPU_FALLBACKS, COMPACTOR, "gpu-fallbacks",                                                   \
      "Times that backend=auto left a failing GPU for the CPU")                                    \
    X(BLOBS, BLOBS, "blobs", "Blobs in the records")                                               \
    X(BLOBS_TRUNCATED, BLOBS, "blobs-truncated",                                                   \
      "Frames with more than max-blobs, or whose list was truncated")                              \
    X(BLOBS_LOST, BLOBS, "blobs-lost", "Blobs beyond max-blobs")                                   \
    X(BLOBS_BYTES, BLOBS, "blobs-bytes", "Memory allocated to find blobs")

#define NZ_COUNTER_ID(id, stage, name, help) NZ_COUNTER_##id,
typedef enum nz_counter_id {
    NZ_COUNTERS(NZ_COUNTER_ID) NZ_COUNTER_END,
} nz_counter_id;

/* NZ_COUNTER_END if there is none of that name. */
nz_counter_id nz_counter_find(const char *name);
