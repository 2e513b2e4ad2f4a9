#include "lib/compactor/compactor.h"

static const nz_counter counters[NZ_COUNTER_END] = {
    [NZ_COUNTER_FRAMES] = {"frames", "Frames compacted"},
    [NZ_COUNTER_DIRECT] = {"frames-direct", "Frames read where they lay"},
    [NZ_COUNTER_COPIED] =
        {"frames-copied",
         "Frames copied first: to the staging slot, or out of block-linear memory"},
    [NZ_COUNTER_UPLOADED] = {"frames-uploaded", "Frames sent to device memory (memory=device)"},
    [NZ_COUNTER_POINTS] = {"points", "Points in the lists"},
    [NZ_COUNTER_TRUNCATED] = {"truncated", "Lists that could not hold all their points"},
    [NZ_COUNTER_ARENA_BYTES] = {"arena-bytes", "Memory allocated for the plan"},
    [NZ_COUNTER_EXTRA_BYTES] = {"extra-bytes", "Memory now held beyond the plan"},
    [NZ_COUNTER_GPU_FALLBACKS] = {"gpu-fallbacks",
                                  "Times that backend=auto left a failing GPU for the CPU"},
};

const nz_counter *nz_counter_at(size_t index)
{
    return index < NZ_COUNTER_END ? &counters[index] : NULL;
}

uint64_t nz_compactor_counter(const nz_compactor *compactor, const char *name)
{
    for (int id = 0; compactor && name && id < NZ_COUNTER_END; id++)
        if (strcmp(counters[id].name, name) == 0)
            return compactor->counters[id];
    return UINT64_MAX;
}
