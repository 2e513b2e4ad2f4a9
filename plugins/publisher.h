/* The base of the elements that make records: their store, and what happens when it is full. */
#ifndef GST_NZ_PUBLISHER_H
#define GST_NZ_PUBLISHER_H

#include "store.h"

#include <gst/base/gstbasetransform.h>

#define GST_TYPE_NZ_PUBLISHER (gst_nz_publisher_get_type())
#define GST_NZ_PUBLISHER(object)                                                                   \
    G_TYPE_CHECK_INSTANCE_CAST(object, GST_TYPE_NZ_PUBLISHER, GstNzPublisher)
#define GST_NZ_PUBLISHER_CLASS(klass)                                                              \
    G_TYPE_CHECK_CLASS_CAST(klass, GST_TYPE_NZ_PUBLISHER, GstNzPublisherClass)

typedef struct {
    GstBaseTransform parent;

    /* Under the object lock. Only the streaming thread replaces the store. */
    GstNzWhenFull when_full;
    guint spill_wait_ms;
    gboolean flushing;
    GstNzStore *store;
    GstNzTally *tally;

    /* The streaming thread's. */
    gboolean spills_at_once;
} GstNzPublisher;

typedef struct {
    GstBaseTransformClass parent_class;

    /** How a user can make more room, for the warning that records have begun to spill. */
    const char *spill_remedy;
} GstNzPublisherClass;

GType gst_nz_publisher_get_type(void);

/** Takes over `store`, which may be NULL, and closes the earlier one. Under the object lock. */
void gst_nz_publisher_set_store(GstNzPublisher *publisher, GstNzStore *store);

/** gst_nz_store_publish(), with the wait that suits the source and a warning at the first spill. */
GstFlowReturn gst_nz_publisher_publish(GstNzPublisher *publisher, gsize size, GstBuffer **record);

#endif
