/* How frames from a pad reach a processor: their importer, and the slots that upstream is lent. */
#pragma once

#include "plugins/memory/frame_allocator.h"
#include "plugins/memory/importer.h"

/** The streaming thread's. It starts zeroed, but for `pad`. */
typedef struct {
    GstPad *pad;
    GstNzImporter *importer;     /**< NULL until caps have come. */
    GstNzFrameAllocator *frames; /**< NULL while the caps have no plan. */
    gboolean on_gpu;
} GstNzIntake;

/** FALSE if they are of no known size and format. The slots stay if they still serve. */
gboolean gst_nz_intake_set_caps(GstNzIntake *self, const GstCaps *caps);

/** Plans for the caps. Until upstream takes a slot, frames are expected in its own memory. */
nz_status gst_nz_intake_plan(GstNzIntake *self, nz_processor *processor);
/** Lends the slots of the processor's latest plan, and gives a new reference to its compactor. */
nz_compactor *gst_nz_intake_follow_plan(GstNzIntake *self, nz_processor *processor);
/** Lends no more slots, and has upstream ask for another pool. */
void gst_nz_intake_recall_pool(GstNzIntake *self);

/** Lets go of what is kept for upstream's buffers, while they still exist. */
void gst_nz_intake_release_upstream(GstNzIntake *self);
/** Does so if the query is one that a decoder asks just before it frees them. */
void gst_nz_intake_see_query(GstNzIntake *self, GstQuery *query);

/** The slots' memory goes when the last buffer in it does. */
void gst_nz_intake_clear(GstNzIntake *self);
