/* An element's processor, and the properties that are its settings. Any thread may set those. */
#pragma once

#include "io/read/tables.h"
#include "plugins/base/mask_sample.h"
#include "plugins/base/setting_properties.h"

#include <nonzero/processor.h>

/** An element's own properties have lower numbers. */
#define GST_NZ_FIRST_SETTING 1000

typedef struct {
    GstElement *element; /**< The owner. */
    nz_record_kind kind;
    /** Replaced at each start, and kept after a stop for its counters. */
    nz_processor *processor;

    GMutex lock; /**< Over all that follows, and over `processor` outside the streaming thread. */
    GstNzValues values;    /**< What reads back. */
    nz_settings *accepted; /**< The last of those that the processor took. NULL while stopped. */
    nzio_tables *tables;
    GstNzMaskSample mask; /**< From set-mask. It stands in for the setting's. */
    gboolean is_edited, names_files, has_unread_files, drops_mask;
} GstNzProcessing;

void gst_nz_processing_init(GstNzProcessing *self, GstElement *element, nz_record_kind kind);
void gst_nz_processing_clear(GstNzProcessing *self);

/** Reads the tables' files again. A value that was refused while stopped is an error, and posted.
 */
gboolean gst_nz_processing_start(GstNzProcessing *self);
void gst_nz_processing_stop(GstNzProcessing *self);

/** Installs a property for each setting that this kind of record takes. */
void gst_nz_processing_install(GObjectClass *object_class, nz_record_kind kind);
void gst_nz_processing_set(GstNzProcessing *self, guint id, const GValue *value);
void gst_nz_processing_get(GstNzProcessing *self, guint id, GValue *value);
/** Ends a group of values, which apply together. If they are refused it warns, and undoes them. */
void gst_nz_processing_commit(GstNzProcessing *self);

/** Replaces every value with those of `settings`, or with its default if that is NULL. */
void gst_nz_processing_replace(GstNzProcessing *self, const nz_settings *settings);
/** Takes a mask in place of the setting's, or with NULL gives it up. Warns if it is refused. */
gboolean gst_nz_processing_set_mask(GstNzProcessing *self, GstSample *sample);

guint64 gst_nz_processing_counter(GstNzProcessing *self, const char *name);
void gst_nz_processing_backend(GstNzProcessing *self, nz_backend_report *report);

/** Posts the processor's hints, as warnings. */
void gst_nz_processing_advise(GstNzProcessing *self);
/** Runs the stages after the list, and posts their hints or their error. NULL after an error. */
const nz_record *gst_nz_processing_find_blobs(GstNzProcessing *self, const nz_record *list);
