#include "lib/compactor/counters.h"

#include <string.h>

#define DESCRIBE(id, stage, name, help) {name, help, NZ_STAGE_##stage},
static const nz_counter counters[NZ_COUNTER_END] = {NZ_COUNTERS(DESCRIBE)};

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
