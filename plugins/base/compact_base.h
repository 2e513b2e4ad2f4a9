/* The base of nzcompact and nzannotate: makes a record of each frame, and offers upstream a pool.
 */
#pragma once

#include "plugins/base/live_settings.h"
#include "plugins/base/record_base.h"
#include "plugins/memory/frame_map.h"

#define GST_TYPE_NZ_COMPACT_BASE (gst_nz_compact_base_get_type())
#define GST_NZ_COMPACT_BASE(object)                                                                \
    G_TYPE_CHECK_INSTANCE_CAST(object, GST_TYPE_NZ_COMPACT_BASE, GstNzCompactBase)
#define GST_NZ_COMPACT_BASE_GET_CLASS(object)                                                      \
    G_TYPE_INSTANCE_GET_CLASS(object, GST_TYPE_NZ_COMPACT_BASE, GstNzCompactBaseClass)

typedef struct {
    GstNzRecordBase parent;
    GstNzLiveSettings *options;

    /* Under the object lock. Only the streaming thread replaces `frames`. */
    gboolean checksum;
    GstNzFrameAllocator *frames;
    GArray *past_counts; /* The library's counters, as earlier compactors left them. */
    char *backend;
    char *fallback;

    gint seeking; /* Atomic: the next segment comes from a seek. */

    /* The streaming thread's. */
    GstNzFrameInfo layout;
    guint64 next_frame;
    gboolean refuses_next_frame; /* Its caps have already caused an error message. */
    GSList *hints;               /* The library's static strings that have been posted. */
} GstNzCompactBase;

typedef struct {
    GstNzRecordBaseClass parent_class;

    /** Takes over a frame and its record, and returns the buffer to push. */
    GstBuffer *(*combine)(GstNzCompactBase *base, GstBuffer *frame, GstBuffer *record,
                          const nz_record *decoded);
    /** The frames go on downstream, with a list meta. */
    gboolean passes_frames;
} GstNzCompactBaseClass;

GType gst_nz_compact_base_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstNzCompactBase, gst_object_unref)

/* The rest is between compact_base.c and compact_properties.c. */

void gst_nz_compact_base_install_properties(GObjectClass *object_class);

/** Adds the compactor's counters to `past_counts`, before it is replaced. Under the object lock. */
void gst_nz_compact_base_keep_counts(GstNzCompactBase *base);
