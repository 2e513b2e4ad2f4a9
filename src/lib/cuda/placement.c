#include "lib/cuda/placement.h"

#include "lib/base/error.h"
#include "lib/cuda/launch.h"

#define FIRST_COHERENT_JETSON 72 /* Xavier: from here on the CPU caches pinned memory */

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

nz_status nz_place_on_gpu(const nz_spec *spec, nz_arena *arena)
{
    NZ_TRY(nz_gpu_open(nz_compact_kernels, &arena->gpu));
    arena->memory = choose_memory(spec, &arena->gpu);
    bool has_twins = arena->memory == NZ_MEMORY_DEVICE;
    nz_memory slots = has_twins ? NZ_MEMORY_PINNED : arena->memory;
    nz_part *parts = arena->parts;
    /*
     * Attaching a managed list would cost cache maintenance on all of it, however few points it
     * got. So kernels write to pinned memory, and the CPU copies the used part to a plain slot.
     */
    bool is_managed = arena->memory == NZ_MEMORY_MANAGED;
    parts[NZ_PART_FRAMES].memory = slots;
    parts[NZ_PART_LISTS].memory = is_managed ? NZ_MEMORY_HOST : slots;
    for (int part = NZ_PART_HISTORY; part < NZ_PART_SCRATCH; part++)
        if (parts[part].memory == NZ_MEMORY_HOST)
            parts[part].memory = NZ_MEMORY_DEVICE;
    /* Kernels read the old reference after other tiles have written the new one. */
    parts[NZ_PART_HISTORY].count *= 2;
    const nz_rule *rule = &spec->host_rule.rule;
    parts[NZ_PART_HISTORY].bytes +=
        (uint64_t)nz_history_padding(rule) * rule->height * nz_history_size(rule);

    bool takes_host_pixels = !(spec->shape.flags & NZ_SHAPE_ON_DEVICE);
    bool has_lists = takes_host_pixels || spec->list_slots > 0;
    uint64_t frame_bytes = parts[NZ_PART_FRAMES].bytes;
    parts[NZ_PART_STAGING] = (nz_part){"staging frame", slots, takes_host_pixels, frame_bytes};
    bool takes_arrays = spec->shape.flags & NZ_SHAPE_CUDA_ARRAYS;
    uint64_t pitched_bytes =
        nz_laid_out_bytes(spec->host_rule.format, rule->width, rule->height, NZ_COPY_PITCH);
    if (takes_arrays && pitched_bytes > frame_bytes)
        frame_bytes = pitched_bytes;
    parts[NZ_PART_DEVICE_FRAME] =
        (nz_part){"device frame", NZ_MEMORY_DEVICE,
                  (has_twins && takes_host_pixels) || takes_arrays, frame_bytes};
    parts[NZ_PART_WORKING_LIST] =
        has_twins ? (nz_part){"device list", NZ_MEMORY_DEVICE, has_lists}
                  : (nz_part){"working list", NZ_MEMORY_PINNED, is_managed && has_lists};
    parts[NZ_PART_WORKING_LIST].bytes = parts[NZ_PART_LISTS].bytes;
    parts[NZ_PART_SCRATCH] =
        (nz_part){"scratch", NZ_MEMORY_DEVICE, 1, nz_launch_scratch_bytes(rule)};
    parts[NZ_PART_COUNTS] = (nz_part){"counts", NZ_MEMORY_PINNED, has_lists, sizeof(nz_counts)};
    parts[NZ_PART_MARKS] =
        (nz_part){"marks", NZ_MEMORY_DEVICE, rule->keeps_strongest, nz_launch_marks_bytes(rule)};
    bool may_classify = spec->format->family != NZ_FAMILY_GREY && rule->type == NZ_U8 &&
                        rule->reference == NZ_REFERENCE_NONE;
    parts[NZ_PART_CLASSES] =
        (nz_part){"class tables", NZ_MEMORY_DEVICE, may_classify,
                  rule->is_yuv ? sizeof(nz_class_tables) : offsetof(nz_class_tables, by_chroma)};
    return NZ_OK;
}
