/* The library's blob finder and its properties, for nzblobs and nzoverlay. */
#pragma once

#include "plugins/base/setting_properties.h"

#include <nonzero/blobs.h>

/** An element's own properties have lower numbers. */
#define GST_NZ_BLOB_SEARCH_FIRST_PROPERTY 100

typedef struct {
    GstElement *element; /**< The owner. */
    GstNzValues values;  /**< Under the owner's object lock. */
    gboolean changed;    /**< Under that lock too. */

    /* The streaming thread's. */
    nz_blobs *blobs;
    guint width, height, max_blobs, capacity; /**< What `blobs` was made for. */
    double memory_limit;
    gboolean has_shapes, is_by_row;
    nz_settings *in_force; /**< NULL until a search has worked. */
    gboolean has_warned;
} GstNzBlobSearch;

void gst_nz_blob_search_init(GstNzBlobSearch *search, GstElement *element);
void gst_nz_blob_search_clear(GstNzBlobSearch *search);

void gst_nz_blob_search_install_properties(GObjectClass *object_class);

/** Under the owner's object lock. */
void gst_nz_blob_search_set(GstNzBlobSearch *search, const GParamSpec *spec, const GValue *value);
void gst_nz_blob_search_get(const GstNzBlobSearch *search, const GParamSpec *spec, GValue *value);

/** As nz_blobs_find(), but posts the error. Allocates only if the frame's size or a limit is new.
 */
gboolean gst_nz_blob_search_find(GstNzBlobSearch *search, const nz_points *list,
                                 nz_blob_list *found);

/** Frees the memory, until the next search. */
void gst_nz_blob_search_stop(GstNzBlobSearch *search);
