/* The base of nzcompact and nzannotate: makes a record of each frame, and offers upstream a pool.
 */
#ifndef GST_NZ_LISTER_H
#define GST_NZ_LISTER_H

#include "layout.h"
#include "options.h"
#include "publisher.h"

#define GST_TYPE_NZ_LISTER (gst_nz_lister_get_type())
#define GST_NZ_LISTER(object) G_TYPE_CHECK_INSTANCE_CAST(object, GST_TYPE_NZ_LISTER, GstNzLister)
#define GST_NZ_LISTER_GET_CLASS(object)                                                            \
    G_TYPE_INSTANCE_GET_CLASS(object, GST_TYPE_NZ_LISTER, GstNzListerClass)

typedef struct {
    GstNzPublisher parent;
    GstNzOptions *options;

    /* Under the object lock. Only the streaming thread replaces the arena. */
    gboolean checksum;
    GstNzArena *arena;
    GArray *past_counts; /* The library's counters, as earlier compactors left them. */
    char *backend;
    char *fallback;

    gint seeking; /* Atomic: the next segment comes from a seek. */

    /* The streaming thread's. */
    GstNzLayout layout;
    guint64 next_frame;
    gboolean refuses_next_frame; /* Its caps have already caused an error message. */
    GSList *hints;               /* The library's static strings that have been posted. */
} GstNzLister;

typedef struct {
    GstNzPublisherClass parent_class;

    /** Takes over a frame and its record, and returns the buffer to push. */
    GstBuffer *(*combine)(GstNzLister *lister, GstBuffer *frame, GstBuffer *record,
                          const nz_record *decoded);
    /** The frames go on downstream, with a list meta. */
    gboolean passes_frames;
} GstNzListerClass;

GType gst_nz_lister_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstNzLister, gst_object_unref)

/* The rest is between lister.c and properties.c. */

void gst_nz_lister_install_properties(GObjectClass *object_class);

/** Adds the compactor's counters to `past_counts`, before it is replaced. Under the object lock. */
void gst_nz_lister_keep_counts(GstNzLister *lister);

#endif
