/* Where records live while downstream holds them: list slots, the reserve, and at last the heap. */
#pragma once

#include <gst/gst.h>
#include <nonzero/compactor.h>
#include <stdatomic.h>

typedef enum {
    GST_NZ_WHEN_FULL_SPILL,
    GST_NZ_WHEN_FULL_BLOCK,
    GST_NZ_WHEN_FULL_DROP,
} GstNzWhenFull;

#define GST_NZ_SPILL_LIMIT_MIB 256
/** There is no room for a record, and spilling it would pass that limit. */
#define GST_NZ_FLOW_FULL GST_FLOW_CUSTOM_SUCCESS_1

/** Counts that go on across allocators, since a record may come back after its allocator was
 * replaced. */
typedef struct {
    atomic_uint_least64_t dropped;
    atomic_uint_least64_t spilled;
    atomic_uint_least64_t unread;
    atomic_uint_least64_t heap_bytes; /**< Of the spilled records that are still held. */
    gint references;
} GstNzTally;

GstNzTally *gst_nz_tally_new(void);
void gst_nz_tally_unref(GstNzTally *tally);

#define GST_TYPE_NZ_RECORD_ALLOCATOR (gst_nz_record_allocator_get_type())
G_DECLARE_FINAL_TYPE(GstNzRecordAllocator, gst_nz_record_allocator, GST, NZ_RECORD_ALLOCATOR,
                     GstAllocator)

/** Takes over a reference to `compactor`, and takes its every list slot. */
GstNzRecordAllocator *gst_nz_record_allocator_new(nz_compactor *compactor, GstNzWhenFull when_full,
                                                  GstNzTally *tally);

/** An allocator that allocates its own slots and reserve. NULL if there is not the memory. */
GstNzRecordAllocator *gst_nz_record_allocator_new_plain(gsize slot_bytes, guint slots,
                                                        gsize reserve_bytes,
                                                        GstNzWhenFull when_full, GstNzTally *tally);

/** Unreferences an allocator that will be given no more lists. Its records stay valid. */
void gst_nz_record_allocator_close(GstNzRecordAllocator *self);

/** While this is set, waits end with GST_FLOW_FLUSHING. Safe from any thread. */
void gst_nz_record_allocator_set_flushing(GstNzRecordAllocator *self, gboolean flushing);

/** Says that downstream needs this many records before it lets one go, so waiting is no use. */
void gst_nz_record_allocator_expect_held(GstNzRecordAllocator *self, guint count);

/** A list to fill, which stays the allocator's. GST_BASE_TRANSFORM_FLOW_DROPPED if there is none.
 */
GstFlowReturn gst_nz_record_allocator_next_list(GstNzRecordAllocator *self, nz_list **list);

/** The same for a plain allocator: a slot to write a record in. */
GstFlowReturn gst_nz_record_allocator_next_slot(GstNzRecordAllocator *self, void **slot);

/**
 * A buffer for the record of `size` bytes that was sealed in that list. Before it spills, this
 * waits up to `spill_wait_ms` for room. After GST_NZ_FLOW_FULL it may be called again.
 */
GstFlowReturn gst_nz_record_allocator_publish(GstNzRecordAllocator *self, gsize size,
                                              guint spill_wait_ms, GstBuffer **buffer);

/** The bytes of a published buffer, which do not move. Looking this way is not counted as a read.
 */
const void *gst_nz_record_allocator_peek(GstBuffer *buffer);
