#include "lib/memory/arena.h"

#include "lib/base/error.h"
#include "lib/compactor/plan.h"
#include "lib/settings/settings.h"

/* 0 if it is unset. */
static uint64_t memory_limit(const nz_settings *settings)
{
    double limit = nz_settings_number(settings, NZ_KEY_MEMORY_LIMIT);
    return limit == NZ_AUTO ? 0 : (uint64_t)limit;
}

nz_status nz_arena_plan(nz_arena *arena, const nz_settings *settings, const nz_gpu *gpu)
{
    nz_plan *plan = &arena->plan;
    *plan =
        (nz_plan){gpu ? "cuda" : "cpu", nz_memory_name(gpu ? NZ_MEMORY_DEVICE : NZ_MEMORY_HOST)};
    for (const nz_arena_need *need = arena->needs; need < arena->needs + NZ_ARENA_PARTS; need++) {
        if (need->bytes == 0)
            continue;
        plan->items[plan->item_count++] =
            (nz_plan_item){need->name, nz_memory_name(need->memory), 1, need->bytes};
        plan->total_bytes += need->bytes;
    }
    uint64_t limit = memory_limit(settings);
    return limit ? nz_plan_check(plan, limit, gpu, arena->remedy) : NZ_OK;
}

nz_status nz_arena_allocate(nz_arena *arena, const nz_settings *settings, const nz_gpu *gpu)
{
    NZ_TRY(nz_plan_check(&arena->plan, memory_limit(settings), gpu, arena->remedy));
    for (int part = 0; part < NZ_ARENA_PARTS; part++) {
        const nz_arena_need *need = &arena->needs[part];
        if (need->bytes)
            NZ_TRY(nz_block_allocate(gpu, need->memory, need->bytes, need->name,
                                     &arena->blocks[part]));
    }
    return NZ_OK;
}

void nz_arena_free(nz_arena *arena, const nz_gpu *gpu)
{
    for (int part = 0; part < NZ_ARENA_PARTS; part++)
        nz_block_free(gpu, &arena->blocks[part]);
}
