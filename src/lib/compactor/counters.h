#pragma once

#include <nonzero/compactor.h>

typedef enum nz_counter_id {
    NZ_COUNTER_FRAMES,
    NZ_COUNTER_DIRECT,
    NZ_COUNTER_COPIED,
    NZ_COUNTER_UPLOADED,
    NZ_COUNTER_POINTS,
    NZ_COUNTER_TRUNCATED,
    NZ_COUNTER_POINTS_LOST,
    NZ_COUNTER_ARENA_BYTES,
    NZ_COUNTER_EXTRA_BYTES,
    NZ_COUNTER_GPU_FALLBACKS,
    NZ_COUNTER_BLOBS,
    NZ_COUNTER_BLOBS_TRUNCATED,
    NZ_COUNTER_BLOBS_LOST,
    NZ_COUNTER_BLOBS_BYTES,
    NZ_COUNTER_END,
} nz_counter_id;

/* NZ_COUNTER_END if there is none of that name. */
nz_counter_id nz_counter_find(const char *name);
