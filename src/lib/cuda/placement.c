#include "lib/cuda/placement.h"

#include "lib/base/error.h"
#include "lib/cuda/launch.h"

#define FIRST_COHERENT_JETSON 72 /* Xavier: from here on the CPU caches pinned memory */

nz_memory nz_usual_memory(const nz_gpu *gpu)
{
    if (!gpu->integrated)
        return NZ_MEMORY_DEVICE;
    return gpu->capability < FIRST_COHERENT_JETSON ? NZ_MEMORY_MANAGED : NZ_MEMORY_PINNED;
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
        return nz_usual_memory(gpu);
    }
}

static void place_working_list(const nz_spec *spec, bool is_managed, nz_part *parts)
{
    uint64_t bytes = parts[NZ_PART_LISTS].bytes;
    if (is_managed && bytes <= NZ_SHORT_LIST_BYTES) {
        parts[NZ_PART_WORKING_LIST] = (nz_part){"working list", NZ_MEMORY_PINNED, 1, bytes};
        return;
    }
    uint32_t room =
        nz_points_in(NZ_LIST_PIECE_BYTES, spec->coords != NZ_COORDS_NONE, &spec->host_rule.rule);
    uint32_t pieces = is_managed ? (uint32_t)nz_divide_up(spec->capacity, room) : 0;
    pieces = pieces < NZ_MOST_LIST_PIECES ? pieces : NZ_MOST_LIST_PIECES;
    parts[NZ_PART_WORKING_LIST] = (nz_part){"device list", NZ_MEMORY_DEVICE, 1, bytes};
    parts[NZ_PART_SHORT_LIST] =
        (nz_part){"short list", NZ_MEMORY_PINNED, is_managed, NZ_SHORT_LIST_BYTES};
    parts[NZ_PART_LIST_PIECES] =
        (nz_part){"list pieces", NZ_MEMORY_MANAGED, pieces, NZ_LIST_PIECE_BYTES};
}

nz_status nz_place_on_gpu(const nz_spec *spec, nz_arena *arena)
{
    NZ_TRY(nz_gpu_open(nz_compact_kernels, &arena->gpu));
    arena->memory = choose_memory(spec, &arena->gpu);
    bool has_twins = arena->memory == NZ_MEMORY_DEVICE;
    nz_memory slots = has_twins ? NZ_MEMORY_PINNED : arena->memory;
    nz_part *parts = arena->parts;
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
    if (has_lists && (has_twins || is_managed))
        place_working_list(spec, is_managed, parts);
    parts[NZ_PART_SCRATCH] =
        (nz_part){"scratch", NZ_MEMORY_DEVICE, 1, nz_launch_scratch_bytes(rule)};
    parts[NZ_PART_COUNTS] = (nz_part){"counts", NZ_MEMORY_PINNED, has_lists, sizeof(nz_counts)};
    parts[NZ_PART_MARKS] =
        (nz_part){"marks", NZ_MEMORY_DEVICE, rule->keeps_strongest, nz_launch_marks_bytes(rule)};
    bool may_classify =
        spec->format->family != NZ_FAMILY_GREY && rule->reference == NZ_REFERENCE_NONE;
    bool may_screen = rule->is_yuv && rule->type == NZ_U8;
    parts[NZ_PART_CLASSES] =
        (nz_part){"class tables", NZ_MEMORY_DEVICE, may_classify,
                  may_screen ? sizeof(nz_class_tables) : offsetof(nz_class_tables, by_chroma)};
    return NZ_OK;
}
