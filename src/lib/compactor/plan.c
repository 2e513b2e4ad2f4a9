#include "lib/compactor/plan.h"

#include "lib/base/error.h"
#include "lib/cuda/launch.h"
#include "lib/rule/pixel.h"

#include <stdio.h>
#include <stdlib.h>

#define FIRST_COHERENT_JETSON 72 /* Xavier: from here on the CPU caches pinned memory */

const char *nz_part_name(nz_part part)
{
    static const char *const names[NZ_PART_END] = {
        [NZ_PART_FRAMES] = "frame slots",      [NZ_PART_LISTS] = "list slots",
        [NZ_PART_STAGING] = "staging frame",   [NZ_PART_DEVICE_FRAME] = "device frame",
        [NZ_PART_DEVICE_LIST] = "device list", [NZ_PART_RESERVE] = "record reserve",
        [NZ_PART_HISTORY] = "reference",       [NZ_PART_SCRATCH] = "scratch",
        [NZ_PART_COUNTS] = "counts",
    };
    return names[part] ? names[part] : nz_table_name((nz_table_id)(part - NZ_PART_TABLES));
}

static nz_memory choose_memory(const nz_spec *spec, const nz_gpu *gpu)
{
    switch (spec->memory) {
    case NZ_WANT_MANAGED:
        return NZ_MEMORY_MANAGED;
    case NZ_WANT_PINNED:
        return NZ_MEMORY_PINNED;
    case NZ_WANT_DEVICE:
        return NZ_MEMORY_DEVICE;
    default:
        if (!gpu->integrated)
            return NZ_MEMORY_DEVICE;
        return gpu->capability < FIRST_COHERENT_JETSON ? NZ_MEMORY_MANAGED : NZ_MEMORY_PINNED;
    }
}

static void add_gpu_needs(const nz_spec *spec, nz_layout *layout)
{
    nz_need *needs = layout->needs;
    nz_need frames = needs[NZ_PART_FRAMES];
    bool takes_host_pixels = !(spec->shape.flags & NZ_SHAPE_ON_DEVICE);
    bool has_lists = takes_host_pixels || spec->list_slots > 0;
    needs[NZ_PART_STAGING] = (nz_need){frames.memory, takes_host_pixels, frames.bytes};
    if (layout->memory == NZ_MEMORY_DEVICE) {
        needs[NZ_PART_DEVICE_FRAME] = (nz_need){NZ_MEMORY_DEVICE, takes_host_pixels, frames.bytes};
        needs[NZ_PART_DEVICE_LIST] =
            (nz_need){NZ_MEMORY_DEVICE, has_lists, needs[NZ_PART_LISTS].bytes};
    }
    /* Kernels read the old reference after other tiles have written the new one. */
    needs[NZ_PART_HISTORY].count *= 2;
    needs[NZ_PART_SCRATCH] =
        (nz_need){NZ_MEMORY_DEVICE, 1, nz_launch_scratch_bytes(&spec->selection.rule)};
    needs[NZ_PART_COUNTS] = (nz_need){NZ_MEMORY_PINNED, has_lists, 2 * sizeof(uint32_t)};
}

nz_layout nz_layout_make(const nz_spec *spec, const nz_gpu *gpu)
{
    const nz_rule *rule = &spec->selection.rule;
    uint64_t samples = spec->shape.width * spec->shape.height;
    nz_layout layout = {gpu != NULL, gpu ? choose_memory(spec, gpu) : NZ_MEMORY_HOST};
    nz_memory slots = layout.memory == NZ_MEMORY_DEVICE ? NZ_MEMORY_PINNED : layout.memory;
    nz_memory own = gpu ? NZ_MEMORY_DEVICE : NZ_MEMORY_HOST;

    nz_need *needs = layout.needs;
    needs[NZ_PART_FRAMES] =
        (nz_need){slots, spec->frame_slots, nz_slot_bytes(&spec->shape, spec->format)};
    needs[NZ_PART_LISTS] = (nz_need){slots, spec->list_slots, nz_spec_list_bytes(spec)};
    needs[NZ_PART_RESERVE] =
        (nz_need){NZ_MEMORY_HOST, spec->reserve_bytes > 0, spec->reserve_bytes};
    needs[NZ_PART_HISTORY] = (nz_need){own, nz_has_history(rule), samples * nz_history_size(rule)};
    for (nz_table_id id = 0; id < NZ_TABLE_COUNT; id++) {
        const nz_table_spec *table = &spec->tables[id];
        needs[NZ_PART_TABLES + id] =
            (nz_need){table->on_device ? NZ_MEMORY_CALLER : own, table->type != 0,
                      samples * nz_sample_size(table->type)};
    }
    if (gpu)
        add_gpu_needs(spec, &layout);
    else
        needs[NZ_PART_SCRATCH] = (nz_need){NZ_MEMORY_HOST, 1, nz_cpu_scratch_bytes(&spec->cpu)};
    return layout;
}

void nz_layout_describe(const nz_layout *layout, nz_plan *plan)
{
    *plan = (nz_plan){layout->on_gpu ? "cuda" : "cpu", nz_memory_name(layout->memory)};
    for (nz_part part = 0; part < NZ_PART_END; part++) {
        const nz_need *need = &layout->needs[part];
        if (need->count == 0)
            continue;
        plan->items[plan->item_count++] = (nz_plan_item){
            nz_part_name(part), nz_memory_name(need->memory), need->count, need->bytes};
        if (need->memory != NZ_MEMORY_CALLER)
            plan->total_bytes += need->count * need->bytes;
    }
}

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
    NZ_TRY(nz_gpu_enter(gpu));
    NZ_TRY(nz_gpu_leave(NZ_CU(cuMemGetInfo, &free_bytes, &all_bytes)));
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

nz_status nz_plan_check(const nz_plan *plan, uint64_t limit, const nz_gpu *gpu, const char *remedy)
{
    nz_status status = limit ? check_limit(plan, plan->total_bytes, limit, "memory-limit")
                       : gpu
                           ? check_gpu_free(plan, gpu)
                           : check_limit(plan, plan->total_bytes, host_bytes_free(), "free memory");
    if (status != NZ_ERROR_LIMIT)
        return status;
    return nz_fail(status, "%s; %s%s", nz_last_error(), remedy,
                   limit ? ", or raise memory-limit" : "");
}
