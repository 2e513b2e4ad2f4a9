#include "lib/compactor/counters.h"

#include <string.h>

#define OF_LISTS(id, name, help) [NZ_COUNTER_##id] = {name, help, NZ_STAGE_COMPACTOR}
#define OF_BLOBS(id, name, help) [NZ_COUNTER_##id] = {name, help, NZ_STAGE_BLOBS}

static const nz_counter counters[NZ_COUNTER_END] = {
    OF_LISTS(FRAMES, "frames", "Frames compacted"),
    OF_LISTS(DIRECT, "frames-direct", "Frames read where they lay"),
    OF_LISTS(COPIED, "frames-copied",
             "Frames copied first: to the staging slot, or out of block-linear memory"),
    OF_LISTS(UPLOADED, "frames-uploaded", "Frames sent to device memory (memory=device)"),
    OF_LISTS(POINTS, "points", "Points in the lists"),
    OF_LISTS(TRUNCATED, "truncated", "Lists that could not hold all their points"),
    OF_LISTS(POINTS_LOST, "points-lost", "Points that those lists left out"),
    OF_LISTS(ARENA_BYTES, "arena-bytes", "Memory allocated for the plan"),
    OF_LISTS(EXTRA_BYTES, "extra-bytes", "Memory now held beyond the plan"),
    OF_LISTS(GPU_FALLBACKS, "gpu-fallbacks",
             "Times that backend=auto left a failing GPU for the CPU"),
    OF_BLOBS(BLOBS, "blobs", "Blobs in the records"),
    OF_BLOBS(BLOBS_TRUNCATED, "blobs-truncated",
             "Frames with more than max-blobs, or whose list was truncated"),
    OF_BLOBS(BLOBS_LOST, "blobs-lost", "Blobs beyond max-blobs"),
    OF_BLOBS(BLOBS_BYTES, "blobs-bytes", "Memory allocated to find blobs"),
};

const nz_counter *nz_counter_at(size_t index)
{
    return index < NZ_COUNTER_END ? &counters[index] : NULL;
}

nz_counter_id nz_counter_find(const char *name)
{
    nz_counter_id id = 0;
    while (id < NZ_COUNTER_END && (!name || strcmp(counters[id].name, name) != 0))
        id++;
    return id;
}
