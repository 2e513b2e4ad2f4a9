/* Where records live while downstream holds them: list slots, the reserve, and at last the heap. */
#ifndef GST_NZ_STORE_H
#define GST_NZ_STORE_H

#include "arena.h"

#include <stdatomic.h>

typedef enum {
    GST_NZ_WHEN_FULL_SPILL,
    GST_NZ_WHEN_FULL_BLOCK,
    GST_NZ_WHEN_FULL_DROP,
} GstNzWhenFull;

/** Counts that go on across stores, since a record may come back after its store was replaced. */
typedef struct {
    atomic_uint_least64_t dropped;
    atomic_uint_least64_t spilled;
    atomic_uint_least64_t unread;
    gint references;
} GstNzTally;

GstNzTally *gst_nz_tally_new(void);
void gst_nz_tally_unref(GstNzTally *tally);

#define GST_TYPE_NZ_STORE (gst_nz_store_get_type())
G_DECLARE_FINAL_TYPE(GstNzStore, gst_nz_store, GST, NZ_STORE, GstAllocator)

/** Takes every list slot of the arena's compactor. */
GstNzStore *gst_nz_store_new(GstNzArena *arena, GstNzWhenFull when_full, GstNzTally *tally);

/** A store that allocates its own slots and reserve. NULL if there is not the memory. */
GstNzStore *gst_nz_store_new_plain(gsize slot_bytes, guint slots, gsize reserve_bytes,
                                   GstNzWhenFull when_full, GstNzTally *tally);

/** Unreferences a store that will be given no more lists. Its records stay valid. */
void gst_nz_store_close(GstNzStore *store);

/** While this is set, waits end with GST_FLOW_FLUSHING. Safe from any thread. */
void gst_nz_store_set_flushing(GstNzStore *store, gboolean flushing);

/** Says that downstream needs this many records before it lets one go, so waiting is no use. */
void gst_nz_store_expect_held(GstNzStore *store, guint records);

/** A list to fill, which stays the store's. GST_BASE_TRANSFORM_FLOW_DROPPED if there is none. */
GstFlowReturn gst_nz_store_next_list(GstNzStore *store, nz_list **list);

/** The same for a plain store: a slot to write a record in. */
GstFlowReturn gst_nz_store_next_slot(GstNzStore *store, void **slot);

/**
 * A buffer for the record of `size` bytes that was sealed in that list. Before it spills, this
 * waits up to `spill_wait_ms` for room.
 */
GstFlowReturn gst_nz_store_publish(GstNzStore *store, gsize size, guint spill_wait_ms,
                                   GstBuffer **buffer);

/** The bytes of a published buffer, which do not move. Looking this way is not counted as a read.
 */
const void *gst_nz_store_peek(GstBuffer *buffer);

#endif
