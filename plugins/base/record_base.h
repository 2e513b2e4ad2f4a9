/* The base of the elements that make records: their processor, and the memory for its records. */
#pragma once

#include "plugins/base/processing.h"
#include "plugins/memory/record_allocator.h"

#include <gst/base/gstbasetransform.h>

#define GST_TYPE_NZ_RECORD_BASE (gst_nz_record_base_get_type())
#define GST_NZ_RECORD_BASE(object)                                                                 \
    G_TYPE_CHECK_INSTANCE_CAST(object, GST_TYPE_NZ_RECORD_BASE, GstNzRecordBase)
#define GST_NZ_RECORD_BASE_CLASS(klass)                                                            \
    G_TYPE_CHECK_CLASS_CAST(klass, GST_TYPE_NZ_RECORD_BASE, GstNzRecordBaseClass)

typedef struct {
    GstBaseTransform parent;
    GstNzProcessing processing; /* A subclass initialises it. */

    /* Under the object lock. Only the streaming thread replaces `records`. */
    GstNzWhenFull when_full;
    guint spill_wait_ms;
    gboolean flushing;
    GstNzRecordAllocator *records;
    GstNzTally *tally;

    gint is_seeking; /* Atomic: the next segment comes from a seek. */

    /* The streaming thread's. */
    GstNzWhenFull records_when_full; /* What `records` was made for. */
    gboolean spills_at_once, has_met_limit;
} GstNzRecordBase;

typedef struct {
    GstBaseTransformClass parent_class;

    /** How a user can make more room, for the warning that records have begun to spill. */
    const char *spill_remedy;
} GstNzRecordBaseClass;

GType gst_nz_record_base_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstNzRecordBase, gst_object_unref)

/** Takes over `records`, which may be NULL, and closes the earlier one. Under the object lock. */
void gst_nz_record_base_set_records(GstNzRecordBase *record_base, GstNzRecordAllocator *records);

/** Whether there are records, made for the present `when-full`. */
gboolean gst_nz_record_base_has_records(GstNzRecordBase *record_base);

/** gst_nz_record_allocator_publish(), with the wait that suits the source and a warning at the
 * first spill. */
GstFlowReturn gst_nz_record_base_publish(GstNzRecordBase *record_base, gsize size,
                                         GstBuffer **record);
