/* Frames and lists: handing them out and taking them back. */
#include "lib/compactor/compactor.h"
#include "lib/record/header.h"

#include <stdlib.h>

static void lay_out_frame(nz_frame *frame)
{
    const nz_spec *spec = &frame->slot.owner->spec;
    frame->image.shape = spec->shape;
    frame->image.shape.flags &= ~(uint32_t)NZ_SHAPE_ON_GPU;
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

/* A planned slot borrows its block from the arena. An extra one owns it. */
static nz_status add_slot(nz_compactor *compactor, int part, const nz_block *block, bool extra,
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
            NZ_TRY(add_slot(compactor, part, &parts[part].blocks[i], false, &slot));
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

static nz_status acquire(nz_compactor *compactor, int part, nz_slot **acquired)
{
    NZ_REQUIRE(compactor);
    pthread_mutex_lock(&compactor->state);
    nz_slot *slot = compactor->slots;
    while (slot && (slot->held || slot->part != part))
        slot = slot->next;
    if (slot) {
        slot->held = true;
        compactor->holders++;
    }
    pthread_mutex_unlock(&compactor->state);
    *acquired = slot;
    if (slot)
        return NZ_OK;
    return nz_fail(NZ_ERROR_BUSY, "all %u %s are in use; release one, or raise %s-slots",
                   compactor->arena.parts[part].count, compactor->arena.parts[part].name,
                   part == NZ_PART_FRAMES ? "frame" : "list");
}

static nz_status allocate(nz_compactor *compactor, int part, uint64_t bytes, nz_slot **slot)
{
    NZ_REQUIRE(compactor);
    const nz_part *planned = &compactor->arena.parts[part];
    const nz_gpu *gpu = &compactor->arena.gpu;
    nz_block block;
    NZ_TRY(nz_block_allocate(gpu, planned->memory, bytes > planned->bytes ? bytes : planned->bytes,
                             planned->name, &block));
    nz_status status = add_slot(compactor, part, &block, true, slot);
    if (status == NZ_OK)
        compactor->counters[NZ_COUNTER_EXTRA_BYTES] += block.bytes;
    else
        nz_block_free(gpu, &block);
    return status;
}

static void release(nz_slot *slot)
{
    if (!slot)
        return;
    nz_compactor *compactor = slot->owner;
    if (slot->in_flight) {
        pthread_mutex_lock(&compactor->work);
        nz_compactor_land(compactor);
        pthread_mutex_unlock(&compactor->work);
    }
    bool extra = slot->extra; /* a planned slot may be someone else's once the lock is let go */
    pthread_mutex_lock(&compactor->state);
    slot->held = false;
    if (extra) {
        nz_slot **link = &compactor->slots;
        while (*link != slot)
            link = &(*link)->next;
        *link = slot->next;
    }
    pthread_mutex_unlock(&compactor->state);
    if (extra) {
        compactor->counters[NZ_COUNTER_EXTRA_BYTES] -= slot->block.bytes;
        nz_block_free(&compactor->arena.gpu, &slot->block);
        free(slot);
    }
    nz_compactor_let_go(compactor);
}

static void *data_of(const nz_slot *slot, size_t *bytes)
{
    if (bytes)
        *bytes = slot->block.bytes;
    return slot->block.host;
}

nz_status nz_frame_acquire(nz_compactor *compactor, nz_frame **frame)
{
    NZ_REQUIRE(frame);
    nz_slot *slot = NULL;
    nz_status status = acquire(compactor, NZ_PART_FRAMES, &slot);
    *frame = (nz_frame *)slot;
    return status;
}

nz_status nz_frame_allocate(nz_compactor *compactor, size_t bytes, nz_frame **frame)
{
    NZ_REQUIRE(frame);
    nz_slot *slot = NULL;
    nz_status status = allocate(compactor, NZ_PART_FRAMES, bytes, &slot);
    *frame = (nz_frame *)slot;
    return status;
}

void nz_frame_release(nz_frame *frame)
{
    release((nz_slot *)frame);
}

void *nz_frame_data(const nz_frame *frame, size_t *bytes)
{
    return data_of(&frame->slot, bytes);
}

const nz_image *nz_frame_image(const nz_frame *frame)
{
    return &frame->image;
}

nz_status nz_list_acquire(nz_compactor *compactor, nz_list **list)
{
    NZ_REQUIRE(list);
    nz_slot *slot = NULL;
    nz_status status = acquire(compactor, NZ_PART_LISTS, &slot);
    *list = (nz_list *)slot;
    if (*list)
        nz_list_clear(*list);
    return status;
}

nz_status nz_list_allocate(nz_compactor *compactor, nz_list **list)
{
    NZ_REQUIRE(list);
    nz_slot *slot = NULL;
    nz_status status = allocate(compactor, NZ_PART_LISTS, 0, &slot);
    *list = (nz_list *)slot;
    return status;
}

void nz_list_release(nz_list *list)
{
    release((nz_slot *)list);
}

void *nz_list_data(const nz_list *list, size_t *bytes)
{
    return data_of(&list->slot, bytes);
}

const nz_points *nz_list_points(const nz_list *list)
{
    return &list->points;
}

nz_status nz_list_seal(nz_list *list, const nz_stamp *stamp, uint32_t flags, size_t *size)
{
    NZ_REQUIRE(stamp);
    NZ_REQUIRE(size);
    NZ_TRY(nz_wait(list));
    const nz_block *block = &list->slot.block;
    nz_record record = {NZ_RECORD_POINTS, flags, .stamp = *stamp, .points = list->points};
    NZ_TRY(nz_record_write(&record, block->host, block->bytes));
    *size = nz_record_size(&record);
    list->points.values = block->host + nz_header_encode(&record).values_offset;
    return NZ_OK;
}
