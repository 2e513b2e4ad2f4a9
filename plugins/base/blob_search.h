/* The library's blob finder and its properties, for nzblobs and nzoverlay. */
#ifndef GST_NZ_BASE_BLOB_SEARCH_H
#define GST_NZ_BASE_BLOB_SEARCH_H

#include <gst/gst.h>
#include <nonzero/blobs.h>

/** An element's own properties have lower numbers. */
#define GST_NZ_BLOB_SEARCH_FIRST_PROPERTY 100

typedef enum {
    GST_NZ_BLOB_SEARCH_CONNECTIVITY,
    GST_NZ_BLOB_SEARCH_MIN_AREA,
    GST_NZ_BLOB_SEARCH_MAX_AREA,
    GST_NZ_BLOB_SEARCH_MAX_BLOBS,
    GST_NZ_BLOB_SEARCH_CAPACITY,
    GST_NZ_BLOB_SEARCH_OPTIONS
} GstNzBlobSearchOption;

typedef struct {
    GstElement *element;                       /**< The owner, which sets this. */
    guint options[GST_NZ_BLOB_SEARCH_OPTIONS]; /**< Under the owner's object lock. */
    gboolean changed;                          /**< Under that lock too. */

    /* The streaming thread's. */
    nz_blobs *blobs;
    guint width, height, max_blobs, capacity;    /**< What `blobs` was made for. */
    guint last_good[GST_NZ_BLOB_SEARCH_OPTIONS]; /**< The options in force, once `has_run`. */
    gboolean has_run;
    gboolean has_warned;
} GstNzBlobSearch;

void gst_nz_blob_search_install_properties(GObjectClass *object_class);

/** Under the owner's object lock. */
void gst_nz_blob_search_set(GstNzBlobSearch *search, guint id, const GValue *value);
void gst_nz_blob_search_get(const GstNzBlobSearch *search, guint id, GValue *value);

/** As nz_blobs_find(), but posts the error. Allocates only if the frame's size or a limit is new.
 */
gboolean gst_nz_blob_search_find(GstNzBlobSearch *search, const nz_points *list, nz_points *found);

/** Frees the memory, until the next search. */
void gst_nz_blob_search_stop(GstNzBlobSearch *search);

#endif
