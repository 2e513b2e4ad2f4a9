/* The library's blob finder and its properties, for nzblobs and nzoverlay. */
#ifndef GST_NZ_FINDER_H
#define GST_NZ_FINDER_H

#include <gst/gst.h>
#include <nonzero/blobs.h>

/** An element's own properties have lower numbers. */
#define GST_NZ_FINDER_FIRST_PROPERTY 100

typedef enum {
    GST_NZ_FINDER_CONNECTIVITY,
    GST_NZ_FINDER_MIN_AREA,
    GST_NZ_FINDER_MAX_AREA,
    GST_NZ_FINDER_MAX_BLOBS,
    GST_NZ_FINDER_CAPACITY,
    GST_NZ_FINDER_OPTIONS
} GstNzFinderOption;

typedef struct {
    GstElement *element;                  /**< The owner, which sets this. */
    guint options[GST_NZ_FINDER_OPTIONS]; /**< Under the owner's object lock. */
    gboolean changed;                     /**< Under that lock too. */

    /* The streaming thread's. */
    nz_blobs *blobs;
    guint width, height, max_blobs, capacity; /**< What `blobs` was made for. */
    guint last_good[GST_NZ_FINDER_OPTIONS];   /**< The options in force, once `has_run`. */
    gboolean has_run;
    gboolean has_warned;
} GstNzFinder;

void gst_nz_finder_install_properties(GObjectClass *object_class);

/** Under the owner's object lock. */
void gst_nz_finder_set(GstNzFinder *finder, guint id, const GValue *value);
void gst_nz_finder_get(const GstNzFinder *finder, guint id, GValue *value);

/** As nz_blobs_find(), but posts the error. Allocates only if the frame's size or a limit is new.
 */
gboolean gst_nz_finder_find(GstNzFinder *finder, const nz_points *list, nz_points *found);

/** Frees the memory, until the next search. */
void gst_nz_finder_stop(GstNzFinder *finder);

#endif
