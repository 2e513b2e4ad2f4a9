/*
 * A record is recycled when its GstMemory is freed, not its buffer: a copy of a buffer shares the
 * memory. The memory structures are preallocated, and buffers come from a pool of empty wrappers.
 */
#include "plugins/memory/record_allocator.h"

#include "plugins/memory/wrapper_pool.h"

#include <gst/base/gstbasetransform.h>
#include <string.h>

/* What a default filesink holds back. Smaller records leave their list slot at once. */
#define SMALL_RECORD_BYTES ((gsize)64 * 1024)
/* Enough for that filesink to fill up with empty records, and some more in a queue. */
#define MAX_RESERVE_RECORDS (SMALL_RECORD_BYTES / NZ_RECORD_HEADER_BYTES + 128)
/* What a spilled record costs beside its bytes: its buffer, its memory and a place in a queue. */
#define SPILL_OVERHEAD_BYTES 1024

typedef enum {
    IN_LIST,
    IN_RESERVE,
    ON_HEAP
} Place;

typedef struct Record {
    GstMemory memory;
    Place place;
    guint8 *data;
    gsize size;
    nz_list *list;       /* With IN_LIST. */
    struct Record *next; /* In one of the allocator's chains. */
    gint was_read;
} Record;

struct _GstNzRecordAllocator {
    GstAllocator parent;
    nz_compactor *compactor; /* NULL in a plain allocator, which owns `plain_memory` instead. */
    guint8 *plain_memory;
    GstNzTally *tally;
    GstNzWhenFull when_full;
    GstBufferPool *wrappers;
    GPtrArray *owned; /* Owns all but those on the heap. */
    guint8 *reserve;
    size_t reserve_bytes;
    Record *working; /* The list being filled. Only the streaming thread uses this. */

    /* Under the object lock. */
    GCond changed;
    gboolean flushing;
    Record *free_lists;
    Record *free_in_reserve;
    Record *held_in_reserve; /* In order of address. */
    guint held;
    guint expected_held;
};

G_DEFINE_TYPE(GstNzRecordAllocator, gst_nz_record_allocator, GST_TYPE_ALLOCATOR)

GstNzTally *gst_nz_tally_new(void)
{
    GstNzTally *tally = g_new0(GstNzTally, 1);

    tally->references = 1;
    return tally;
}

void gst_nz_tally_unref(GstNzTally *tally)
{
    if (g_atomic_int_dec_and_test(&tally->references))
        g_free(tally);
}

static void push(Record **chain, Record *record)
{
    record->next = *chain;
    *chain = record;
}

static Record *pop(Record **chain)
{
    Record *record = *chain;

    if (record)
        *chain = record->next;
    return record;
}

/* Takes the first gap that fits. A ring would stall behind one record that is kept for long. */
static Record *take_from_reserve(GstNzRecordAllocator *self, gsize size)
{
    Record **link = &self->held_in_reserve;
    gsize start = 0;

    if (!self->free_in_reserve)
        return NULL;
    for (; *link && self->reserve + start + size > (*link)->data; link = &(*link)->next)
        start = GST_ROUND_UP_64((gsize)((*link)->data - self->reserve) + (*link)->size);
    if (start + size > self->reserve_bytes)
        return NULL;

    Record *record = pop(&self->free_in_reserve);
    record->data = self->reserve + start;
    record->size = size;
    push(link, record);
    return record;
}

static void return_to_reserve(GstNzRecordAllocator *self, Record *record)
{
    Record **link = &self->held_in_reserve;

    while (*link != record)
        link = &(*link)->next;
    push(&self->free_in_reserve, pop(link));
}

/* Room in the plan for the working list's record, or NULL. */
static Record *find_room(GstNzRecordAllocator *self, gsize size)
{
    gboolean last_list = !self->free_lists;
    Record *record = NULL;

    if (size <= MIN(SMALL_RECORD_BYTES, self->reserve_bytes / 2) || last_list)
        record = take_from_reserve(self, size);
    /* Spilling must never wait for a list to work in, so it keeps the last. */
    if (!record && !(last_list && self->when_full == GST_NZ_WHEN_FULL_SPILL))
        record = self->working;
    return record;
}

static Record *wait_for_room(GstNzRecordAllocator *self, gsize size, guint wait_ms)
{
    Record *record = find_room(self, size);

    if (record || self->held <= self->expected_held)
        return record;

    gint64 deadline = g_get_monotonic_time() + wait_ms * G_TIME_SPAN_MILLISECOND;
    while (!record && !self->flushing &&
           g_cond_wait_until(&self->changed, GST_OBJECT_GET_LOCK(self), deadline))
        record = find_room(self, size);
    return record;
}

/* Waiting is no use for the first record, however large, or for one that downstream needs. */
static gboolean may_spill(const GstNzRecordAllocator *self, gsize size)
{
    guint64 taken = self->tally->heap_bytes;

    return taken + size + SPILL_OVERHEAD_BYTES <= (guint64)GST_NZ_SPILL_LIMIT_MIB << 20 ||
           taken == 0 || self->held <= self->expected_held;
}

static Record *new_on_heap(GstNzRecordAllocator *self, gsize size)
{
    Record *record = g_new0(Record, 1);

    record->place = ON_HEAP;
    record->data = g_malloc(size);
    record->size = size;
    self->tally->spilled++;
    self->tally->heap_bytes += size + SPILL_OVERHEAD_BYTES;
    return record;
}

GstFlowReturn gst_nz_record_allocator_next_list(GstNzRecordAllocator *self, nz_list **list)
{
    GstFlowReturn flow = GST_FLOW_OK;

    GST_OBJECT_LOCK(self);
    while (!self->working && flow == GST_FLOW_OK) {
        if (self->free_lists)
            self->working = pop(&self->free_lists);
        else if (self->flushing)
            flow = GST_FLOW_FLUSHING;
        else if (self->when_full == GST_NZ_WHEN_FULL_DROP)
            flow = GST_BASE_TRANSFORM_FLOW_DROPPED;
        else
            g_cond_wait(&self->changed, GST_OBJECT_GET_LOCK(self));
    }
    GST_OBJECT_UNLOCK(self);

    if (flow == GST_BASE_TRANSFORM_FLOW_DROPPED)
        self->tally->dropped++;
    *list = self->working ? self->working->list : NULL;
    return flow;
}

GstFlowReturn gst_nz_record_allocator_next_slot(GstNzRecordAllocator *self, void **slot)
{
    nz_list *no_list = NULL;
    GstFlowReturn flow = gst_nz_record_allocator_next_list(self, &no_list);

    *slot = self->working ? self->working->data : NULL;
    return flow;
}

GstFlowReturn gst_nz_record_allocator_publish(GstNzRecordAllocator *self, gsize size,
                                              guint spill_wait_ms, GstBuffer **buffer)
{
    GST_OBJECT_LOCK(self);
    Record *record = wait_for_room(self, size, spill_wait_ms);
    GstFlowReturn flow = GST_FLOW_OK;
    if (!record && (self->flushing || !may_spill(self, size)))
        flow = self->flushing ? GST_FLOW_FLUSHING : GST_NZ_FLOW_FULL;
    self->held += flow == GST_FLOW_OK;
    GST_OBJECT_UNLOCK(self);
    if (flow != GST_FLOW_OK)
        return flow;

    if (!record)
        record = new_on_heap(self, size);
    if (record == self->working)
        self->working = NULL;
    else
        memcpy(record->data, self->working->data, size);
    record->was_read = FALSE;
    gst_memory_init(&record->memory, GST_MEMORY_FLAG_READONLY, GST_ALLOCATOR(self), NULL, size, 0,
                    0, size);
    *buffer = gst_nz_wrapper_pool_carry(self->wrappers, &record->memory);
    return GST_FLOW_OK;
}

const void *gst_nz_record_allocator_peek(GstBuffer *buffer)
{
    return ((Record *)gst_buffer_peek_memory(buffer, 0))->data;
}

void gst_nz_record_allocator_set_flushing(GstNzRecordAllocator *self, gboolean flushing)
{
    GST_OBJECT_LOCK(self);
    self->flushing = flushing;
    g_cond_signal(&self->changed);
    GST_OBJECT_UNLOCK(self);
}

void gst_nz_record_allocator_expect_held(GstNzRecordAllocator *self, guint count)
{
    GST_OBJECT_LOCK(self);
    self->expected_held = count;
    GST_OBJECT_UNLOCK(self);
}

static void free_memory(GstAllocator *allocator, GstMemory *memory)
{
    GstNzRecordAllocator *self = GST_NZ_RECORD_ALLOCATOR(allocator);
    Record *record = (Record *)memory;

    if (!g_atomic_int_get(&record->was_read))
        self->tally->unread++;
    GST_OBJECT_LOCK(self);
    if (record->place == IN_LIST) {
        push(&self->free_lists, record);
    } else if (record->place == IN_RESERVE) {
        return_to_reserve(self, record);
    } else {
        self->tally->heap_bytes -= record->size + SPILL_OVERHEAD_BYTES;
        g_free(record->data);
        g_free(record);
    }
    self->held--;
    g_cond_signal(&self->changed);
    GST_OBJECT_UNLOCK(self);
}

static gpointer map_memory(GstMemory *memory, G_GNUC_UNUSED gsize maxsize,
                           G_GNUC_UNUSED GstMapFlags flags)
{
    Record *record = (Record *)memory;

    g_atomic_int_set(&record->was_read, TRUE);
    return record->data;
}

static void unmap_memory(G_GNUC_UNUSED GstMemory *memory)
{
}

static GstMemory *share_memory(GstMemory *memory, gssize offset, gssize size)
{
    return gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY, map_memory(memory, 0, GST_MAP_READ),
                                  memory->maxsize, memory->offset + offset,
                                  size < 0 ? memory->size - offset : (gsize)size,
                                  gst_memory_ref(memory), (GDestroyNotify)gst_mini_object_unref);
}

static void free_record(gpointer data)
{
    Record *record = data;

    nz_list_release(record->list);
    g_free(record);
}

static void finalize(GObject *object)
{
    GstNzRecordAllocator *self = GST_NZ_RECORD_ALLOCATOR(object);

    g_ptr_array_unref(self->owned);
    gst_nz_tally_unref(self->tally);
    nz_compactor_destroy(self->compactor);
    g_free(self->plain_memory);
    g_cond_clear(&self->changed);
    G_OBJECT_CLASS(gst_nz_record_allocator_parent_class)->finalize(object);
}

static void gst_nz_record_allocator_class_init(GstNzRecordAllocatorClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_ALLOCATOR_CLASS(klass)->free = free_memory;
}

static void gst_nz_record_allocator_init(GstNzRecordAllocator *self)
{
    GstAllocator *allocator = GST_ALLOCATOR(self);

    allocator->mem_type = "NzRecord";
    allocator->mem_map = map_memory;
    allocator->mem_unmap = unmap_memory;
    allocator->mem_share = share_memory;
    GST_OBJECT_FLAG_SET(self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
    g_cond_init(&self->changed);
    self->owned = g_ptr_array_new_with_free_func(free_record);
}

static Record *add_record(GstNzRecordAllocator *self, Record **chain, Place place)
{
    Record *record = g_new0(Record, 1);

    record->place = place;
    push(chain, record);
    g_ptr_array_add(self->owned, record);
    return record;
}

static GstNzRecordAllocator *new_empty(GstNzWhenFull when_full, GstNzTally *tally)
{
    GstNzRecordAllocator *self =
        gst_object_ref_sink(g_object_new(GST_TYPE_NZ_RECORD_ALLOCATOR, NULL));

    self->when_full = when_full;
    self->tally = tally;
    g_atomic_int_inc(&tally->references);
    return self;
}

/* Follows the slots, since it also makes a wrapper for every record. */
static void add_reserve(GstNzRecordAllocator *self, guint8 *reserve, size_t bytes)
{
    self->reserve = reserve;
    self->reserve_bytes = bytes;
    for (gsize i = 0; i < MIN(bytes / NZ_RECORD_HEADER_BYTES, MAX_RESERVE_RECORDS); i++)
        add_record(self, &self->free_in_reserve, IN_RESERVE);
    self->wrappers = gst_nz_wrapper_pool_new(self->owned->len, NULL);
}

GstNzRecordAllocator *gst_nz_record_allocator_new(nz_compactor *compactor, GstNzWhenFull when_full,
                                                  GstNzTally *tally)
{
    GstNzRecordAllocator *self = new_empty(when_full, tally);
    nz_list *list = NULL;
    size_t reserve_bytes = 0;
    guint8 *reserve = nz_compactor_reserve(compactor, &reserve_bytes);

    self->compactor = compactor;
    while (nz_list_acquire(compactor, &list) == NZ_OK) {
        Record *record = add_record(self, &self->free_lists, IN_LIST);

        record->list = list;
        record->data = nz_list_data(list, NULL);
    }
    add_reserve(self, reserve, reserve_bytes);
    return self;
}

GstNzRecordAllocator *gst_nz_record_allocator_new_plain(gsize slot_bytes, guint slots,
                                                        gsize reserve_bytes,
                                                        GstNzWhenFull when_full, GstNzTally *tally)
{
    gsize pitch = GST_ROUND_UP_64(slot_bytes);
    guint8 *memory = g_try_malloc(slots * pitch + reserve_bytes);

    if (!memory)
        return NULL;
    GstNzRecordAllocator *self = new_empty(when_full, tally);
    self->plain_memory = memory;
    for (guint i = 0; i < slots; i++)
        add_record(self, &self->free_lists, IN_LIST)->data = memory + i * pitch;
    add_reserve(self, memory + slots * pitch, reserve_bytes);
    return self;
}

void gst_nz_record_allocator_close(GstNzRecordAllocator *self)
{
    g_clear_pointer(&self->wrappers, gst_nz_pool_close);
    gst_object_unref(self);
}
