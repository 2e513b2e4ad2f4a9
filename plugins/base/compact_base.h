/* The base of nzcompact and nzannotate: makes a record of each frame, and offers upstream a pool.
 */
#pragma once

#include "plugins/base/record_base.h"
#include "plugins/memory/intake.h"
#include "plugins/memory/list_meta.h"

#define GST_TYPE_NZ_COMPACT_BASE (gst_nz_compact_base_get_type())
#define GST_NZ_COMPACT_BASE(object)                                                                \
    G_TYPE_CHECK_INSTANCE_CAST(object, GST_TYPE_NZ_COMPACT_BASE, GstNzCompactBase)
#define GST_NZ_COMPACT_BASE_GET_CLASS(object)                                                      \
    G_TYPE_INSTANCE_GET_CLASS(object, GST_TYPE_NZ_COMPACT_BASE, GstNzCompactBaseClass)

typedef struct {
    GstNzRecordBase parent;

    /* Under the object lock. */
    gboolean checksum;
    gboolean registers_each_frame;

    const char *_Atomic route; /* Of the latest frame. */

    /* The streaming thread's. */
    GstNzIntake intake;
    guint held; /* Frames that downstream says it keeps. */
    GstNzNumbering numbering;
    gboolean refuses_next_frame; /* Its caps have already caused an error message. */
    const char *detour;          /* The importer's latest that has been posted. */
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

/** Plans for the importer's frames, or posts the error. */
gboolean gst_nz_compact_base_plan(GstNzCompactBase *self);
/** The memory itself goes when the last record in it does. */
void gst_nz_compact_base_drop_records(GstNzCompactBase *self);

GstFlowReturn gst_nz_compact_base_generate(GstBaseTransform *transform, GstBuffer **output);
