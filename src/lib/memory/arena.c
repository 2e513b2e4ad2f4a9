#include "lib/memory/arena.h"

#include "lib/base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* UINT64_MAX if the kernel does not say. */
static uint64_t host_bytes_free(void)
{
    static const char label[] = "MemAvailable:";
    uint64_t bytes = UINT64_MAX;
    FILE *file = fopen("/proc/meminfo", "re");
    if (!file)
        return bytes;
    for (char line[128]; fgets(line, sizeof line, file);)
        if (strncmp(line, label, sizeof label - 1) == 0)
            bytes = strtoull(line + sizeof label - 1, NULL, 10) * 1024;
    (void)fclose(file);
    return bytes;
}

static nz_status check_limit(const nz_plan *plan, uint64_t bytes, uint64_t limit, const char *what)
{
    if (bytes <= limit)
        return NZ_OK;
    nz_set_error("the plan needs %llu bytes, but %s is %llu", (unsigned long long)bytes, what,
                 (unsigned long long)limit);
    for (size_t i = 0; i < plan->item_count; i++) {
        const nz_plan_item *item = &plan->items[i];
        nz_set_error("%s%s%s %llu x %llu", nz_last_error(), i ? ", " : " (", item->name,
                     (unsigned long long)item->count, (unsigned long long)item->bytes_each);
    }
    return nz_fail(NZ_ERROR_LIMIT, "%s)", nz_last_error());
}

static nz_status check_gpu_free(const nz_plan *plan, const nz_gpu *gpu)
{
    size_t free_bytes, all_bytes;
    NZ_TRY(NZ_IN_CONTEXT(gpu, NZ_CU(cuMemGetInfo, &free_bytes, &all_bytes)));
    uint64_t host_free = host_bytes_free();
    if (gpu->integrated) {
        /* One memory serves both. The driver counts the page cache as used, though it yields. */
        uint64_t most = host_free > free_bytes ? host_free : free_bytes;
        return check_limit(plan, plan->total_bytes, most < all_bytes ? most : all_bytes,
                           "free memory");
    }
    uint64_t on_device = 0;
    for (const nz_plan_item *item = plan->items; item < plan->items + plan->item_count; item++)
        if (item->memory == nz_memory_name(NZ_MEMORY_DEVICE))
            on_device += item->count * item->bytes_each;
    NZ_TRY(check_limit(plan, on_device, free_bytes, "free device memory"));
    return check_limit(plan, plan->total_bytes - on_device, host_free, "free host memory");
}

static nz_status check_plan(const nz_arena *arena)
{
    const nz_plan *plan = &arena->plan;
    nz_status status;
    if (arena->limit)
        status = check_limit(plan, plan->total_bytes, arena->limit, "memory-limit");
    else if (arena->gpu.context)
        status = check_gpu_free(plan, &arena->gpu);
    else
        status = check_limit(plan, plan->total_bytes, host_bytes_free(), "free memory");
    if (status != NZ_ERROR_LIMIT)
        return status;
    return nz_fail(status, "%s; %s%s", nz_last_error(), arena->remedy,
                   arena->limit ? ", or raise memory-limit" : "");
}

static uint32_t blocks_of(const nz_part *part)
{
    return part->bytes && part->memory != NZ_MEMORY_CALLER ? part->count : 0;
}

nz_status nz_arena_plan(nz_arena *arena, const char *backend)
{
    nz_plan *plan = &arena->plan;
    *plan = (nz_plan){backend, nz_memory_name(arena->memory)};
    for (const nz_part *part = arena->parts; part < arena->parts + NZ_ARENA_PARTS; part++) {
        if (part->count && part->bytes)
            plan->items[plan->item_count++] =
                (nz_plan_item){part->name, nz_memory_name(part->memory), part->count, part->bytes};
        plan->total_bytes += blocks_of(part) * part->bytes;
    }
    return arena->limit ? check_plan(arena) : NZ_OK;
}

/* Each block is an allocation of its own, since a stream attaches only whole ones. */
nz_status nz_arena_allocate(nz_arena *arena)
{
    NZ_TRY(check_plan(arena));
    for (nz_part *part = arena->parts; part < arena->parts + NZ_ARENA_PARTS; part++) {
        part->blocks = calloc(blocks_of(part) + 1, sizeof(nz_block));
        if (!part->blocks)
            return nz_fail(NZ_ERROR_MEMORY, "out of memory for the plan's blocks");
        for (uint32_t i = 0; i < blocks_of(part); i++)
            NZ_TRY(nz_block_allocate(&arena->gpu, part->memory, part->bytes, part->name,
                                     &part->blocks[i]));
    }
    return NZ_OK;
}

void nz_arena_free(nz_arena *arena)
{
    for (nz_part *part = arena->parts; part < arena->parts + NZ_ARENA_PARTS; part++) {
        for (uint32_t i = 0; part->blocks && i < blocks_of(part); i++)
            nz_block_free(&arena->gpu, &part->blocks[i]);
        free(part->blocks);
        part->blocks = NULL;
    }
    nz_gpu_close(&arena->gpu);
}
