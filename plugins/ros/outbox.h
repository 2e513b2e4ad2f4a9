/*
 * Converts and publishes records on a thread of its own, since a middleware may block on a slow
 * subscriber or network. So few records wait here that upstream's plan always has room.
 */
#pragma once

#include "plugins/ros/node.h"

#define GST_NZ_OUTBOX_RECORDS 64

typedef struct {
    GstBuffer *record;
    gint64 stamp_ns;
} GstNzLetter;

typedef struct {
    GstElement *element; /**< Errors are posted from it. */
    GstNzNode *node;
    const nz_geometry *geometry;
    GThread *thread;

    /* The thread's. */
    GstNzCloud cloud;
    GstNzCounts counts;
    guint64 next_frame, reported_losses;

    GMutex lock; /**< Of the rest. */
    GCond changed;
    GstNzLetter waiting[GST_NZ_OUTBOX_RECORDS]; /**< The oldest is first. */
    guint count, most;
    gboolean is_sending, has_failed, is_interrupted, is_stopping;
    _Atomic guint64 published, dropped; /**< These can be read without it. */
} GstNzOutbox;

void gst_nz_outbox_init(GstNzOutbox *outbox, GstElement *element);
void gst_nz_outbox_clear(GstNzOutbox *outbox);

/**
 * Borrows `node` and `geometry` until it is stopped. At most `history` records will wait. Gives
 * NULL, or a fault to free.
 */
char *gst_nz_outbox_start(GstNzOutbox *outbox, GstNzNode *node, const nz_geometry *geometry,
                          guint history);
/** What still waits is dropped. */
void gst_nz_outbox_stop(GstNzOutbox *outbox);

/** If there is no room, a live record takes the place of the oldest, and any other waits. */
GstFlowReturn gst_nz_outbox_put(GstNzOutbox *outbox, GstNzLetter letter, gboolean is_live);
/** Waits until all is published. The node is then free for the caller's use until the next put. */
GstFlowReturn gst_nz_outbox_drain(GstNzOutbox *outbox);
/** While this is set, those two give GST_FLOW_FLUSHING. */
void gst_nz_outbox_interrupt(GstNzOutbox *outbox, gboolean is_interrupted);
