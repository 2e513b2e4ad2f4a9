/* Frames and lists: handing them out and taking them back. */
#include "lib/compactor/compactor.h"
#include "lib/record/header.h"

#include <stdlib.h>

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
    nz_status status = nz_slot_add(compactor, part, &block, true, slot);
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
