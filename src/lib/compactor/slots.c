/* A compactor's frames and lists, and where they lie. */
#include "lib/compactor/compactor.h"

#include <stdlib.h>

static void lay_out_frame(nz_frame *frame)
{
    const nz_spec *spec = &frame->slot.owner->spec;
    frame->image.shape = spec->shape;
    frame->image.shape.flags &= ~NZ_SHAPE_PLACE;
    const uint8_t *next = frame->slot.block.host;
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++) {
        uint64_t row = nz_format_row_bytes(spec->format, plane, spec->shape.width);
        frame->image.planes[plane] = row ? next : NULL;
        frame->image.strides[plane] = (ptrdiff_t)row;
        next += row * nz_format_rows(spec->format, plane, spec->shape.height);
    }
}

void nz_list_clear(nz_list *list)
{
    const nz_spec *spec = &list->slot.owner->spec;
    const nz_rule *rule = &spec->host_rule.rule;
    const uint8_t *memory = list->slot.block.host;
    list->points = (nz_points){
        .coords = spec->coords == NZ_COORDS_NONE ? NULL : memory + NZ_RECORD_HEADER_BYTES,
        .values = memory + nz_spec_values_offset(spec),
        .width = rule->width,
        .height = rule->height,
        .sample_type = spec->format->type,
        .coords_type = spec->coords,
        .flags = rule->emits_signal ? NZ_POINTS_SIGNALS : 0,
    };
    static const char unfilled[] = "the list has not been filled; call nz_compact() first";
    list->status = NZ_ERROR_ARGUMENT;
    memcpy(list->message, unfilled, sizeof unfilled);
}

nz_status nz_slot_add(nz_compactor *compactor, int part, const nz_block *block, bool extra,
                      nz_slot **added)
{
    nz_slot *slot = calloc(1, part == NZ_PART_FRAMES ? sizeof(nz_frame) : sizeof(nz_list));
    if (!slot)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for %s", compactor->arena.parts[part].name);
    slot->owner = compactor;
    slot->block = *block;
    slot->part = part;
    slot->held = slot->extra = extra;
    if (part == NZ_PART_FRAMES)
        lay_out_frame((nz_frame *)slot);
    else
        nz_list_clear((nz_list *)slot);

    pthread_mutex_lock(&compactor->state);
    slot->next = compactor->slots;
    compactor->slots = slot;
    compactor->holders += extra;
    pthread_mutex_unlock(&compactor->state);
    *added = slot;
    return NZ_OK;
}

nz_status nz_slots_create(nz_compactor *compactor)
{
    const nz_part *parts = compactor->arena.parts;
    nz_slot *slot;
    for (int part = NZ_PART_FRAMES; part <= NZ_PART_LISTS; part++)
        for (uint32_t i = 0; i < parts[part].count; i++)
            NZ_TRY(nz_slot_add(compactor, part, &parts[part].blocks[i], false, &slot));
    return NZ_OK;
}

void nz_slots_destroy(nz_compactor *compactor)
{
    while (compactor->slots) {
        nz_slot *slot = compactor->slots;
        compactor->slots = slot->next;
        free(slot);
    }
}

nz_slot *nz_slots_find_frame(nz_compactor *compactor, nz_extent extent)
{
    pthread_mutex_lock(&compactor->state);
    nz_slot *slot = compactor->slots;
    for (; slot; slot = slot->next) {
        uintptr_t begin = (uintptr_t)slot->block.host;
        if (slot->part == NZ_PART_FRAMES && (uintptr_t)extent.begin >= begin &&
            (uintptr_t)extent.end <= begin + slot->block.bytes)
            break;
    }
    pthread_mutex_unlock(&compactor->state);
    return slot;
}
