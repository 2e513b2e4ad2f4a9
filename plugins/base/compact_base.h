/* The base of nzcompact and nzannotate: makes a record of each frame, and offers upstream a pool.
 */
#pragma once

#include "plugins/base/live_settings.h"
#include "plugins/base/record_base.h"
#include "plugins/memory/importer.h"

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
    gboolean registers_each_frame;
    const char *route;
    GstNzFrameAllocator *frames;
    GArray *past_counts; /* The library's counters, as earlier compactors left them. */
    char *backend;
    char *fallback;

    gint seeking; /* Atomic: the next segment comes from a seek. */

    /* The streaming thread's. */
    GstNzImporter *importer; /* NULL until caps have come. */
    guint64 next_frame;
    gboolean refuses_next_frame; /* Its caps have already caused an error message. */
    GSList *hints;               /* The static strings that have been posted. */
} GstNzCompactBase;

typedef struct {
    GstNzRecordBaseClass parent_class;

    /**
     * Takes over a frame and its record, and returns the buffer to push. If this is NULL, the
     * record alone goes on, and the frame is let go as soon as it has been read.
     */
    GstBuffer *(*combine)(GstNzCompactBase *base, GstBuffer *frame, GstBuffer *record,
                          const nz_record *decoded);
} GstNzCompactBaseClass;

GType gst_nz_compact_base_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstNzCompactBase, gst_object_unref)

/* The rest is between compact_base.c, compact_frame.c and compact_properties.c. */

void gst_nz_compact_base_install_properties(GObjectClass *object_class);

/** Adds the compactor's counters to `past_counts`, before it goes. Under the object lock. */
void gst_nz_compact_base_keep_counts(GstNzCompactBase *base);
/** Corrects one of those counters for something that the compactor did not see. */
void gst_nz_compact_base_count(GstNzCompactBase *base, const char *name, gint change);

/** Posts the error, and frees it. */
GstFlowReturn gst_nz_compact_base_fail(GstNzCompactBase *self, GError *error);
/** Gives the compactor what has changed in the settings, or with `anew` replaces it anyway. */
gboolean gst_nz_compact_base_refresh(GstNzCompactBase *self, gboolean anew, GError **error);

/** Posts the compactor's advice. */
void gst_nz_compact_base_advise(GstNzCompactBase *self);

GstFlowReturn gst_nz_compact_base_generate(GstBaseTransform *transform, GstBuffer **output);
