#include "plugins/base/blob_search.h"

#include "plugins/base/element_class.h"

#include <string.h>

static const struct {
    const char *name, *help;
    guint least, most, usual;
} properties[GST_NZ_BLOB_SEARCH_OPTIONS] = {
    {"connectivity", "8 joins pixels that meet at a corner; 4 does not", 4, 8, 8},
    {"min-area", "Blobs of fewer pixels are left out", 0, G_MAXUINT, 1},
    {"max-area", "Blobs of more pixels are left out", 0, G_MAXUINT, G_MAXUINT},
    {"max-blobs", "The most blobs a frame keeps; beyond it the first are kept", 0, G_MAXUINT,
     NZ_USUAL_MAX_BLOBS},
    {"capacity", "The most points a list will have; lower it to plan less memory", 0, G_MAXINT,
     G_MAXINT},
};

void gst_nz_blob_search_install_properties(GObjectClass *object_class)
{
    GParamFlags flags =
        G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;

    for (guint i = 0; i < GST_NZ_BLOB_SEARCH_OPTIONS; i++)
        g_object_class_install_property(
            object_class, GST_NZ_BLOB_SEARCH_FIRST_PROPERTY + i,
            g_param_spec_uint(properties[i].name, properties[i].name, properties[i].help,
                              properties[i].least, properties[i].most, properties[i].usual, flags));
}

void gst_nz_blob_search_set(GstNzBlobSearch *search, guint id, const GValue *value)
{
    search->options[id - GST_NZ_BLOB_SEARCH_FIRST_PROPERTY] = g_value_get_uint(value);
    search->changed = TRUE;
}

void gst_nz_blob_search_get(const GstNzBlobSearch *search, guint id, GValue *value)
{
    g_value_set_uint(value, search->options[id - GST_NZ_BLOB_SEARCH_FIRST_PROPERTY]);
}

static gboolean prepare(GstNzBlobSearch *search, const nz_points *list, guint max_blobs,
                        guint capacity)
{
    nz_settings *settings = NULL;

    if (search->blobs && search->width == list->width && search->height == list->height &&
        search->max_blobs == max_blobs && search->capacity == capacity)
        return TRUE;
    g_clear_pointer(&search->blobs, nz_blobs_destroy);
    search->width = list->width;
    search->height = list->height;
    search->max_blobs = max_blobs;
    search->capacity = capacity;
    if (nz_settings_create(&settings) == NZ_OK &&
        nz_settings_set_number(settings, "capacity", capacity) == NZ_OK)
        nz_blobs_create(list->width, list->height, max_blobs, settings, &search->blobs);
    nz_settings_destroy(settings);
    return search->blobs != NULL;
}

static gboolean find_with(GstNzBlobSearch *search, const guint *options, const nz_points *list,
                          nz_points *found)
{
    return prepare(search, list, options[GST_NZ_BLOB_SEARCH_MAX_BLOBS],
                   options[GST_NZ_BLOB_SEARCH_CAPACITY]) &&
           nz_blobs_set_connectivity(search->blobs, options[GST_NZ_BLOB_SEARCH_CONNECTIVITY]) ==
               NZ_OK &&
           nz_blobs_set_area(search->blobs, options[GST_NZ_BLOB_SEARCH_MIN_AREA],
                             options[GST_NZ_BLOB_SEARCH_MAX_AREA]) == NZ_OK &&
           nz_blobs_find(search->blobs, list, found) == NZ_OK;
}

/* Tries the options if they have changed, and otherwise or if they fail, the last good ones. */
static gboolean find_with_best(GstNzBlobSearch *search, const nz_points *list, nz_points *found)
{
    guint options[GST_NZ_BLOB_SEARCH_OPTIONS];

    GST_OBJECT_LOCK(search->element);
    memcpy(options, search->options, sizeof options);
    gboolean untried = search->changed || !search->has_run;
    search->changed = FALSE;
    GST_OBJECT_UNLOCK(search->element);

    if (untried && find_with(search, options, list, found)) {
        memcpy(search->last_good, options, sizeof options);
        search->has_run = TRUE;
        return TRUE;
    }
    if (untried && search->has_run)
        GST_NZ_WARN(search->element, LIBRARY, SETTINGS, "keeping the last good blob options: %s",
                    nz_last_error());
    return search->has_run && find_with(search, search->last_good, list, found);
}

gboolean gst_nz_blob_search_find(GstNzBlobSearch *search, const nz_points *list, nz_points *found)
{
    if (!find_with_best(search, list, found)) {
        GST_NZ_FAIL(search->element, LIBRARY, SETTINGS, "cannot find blobs: %s", nz_last_error());
        return FALSE;
    }
    if (found->total > found->count && !search->has_warned) {
        search->has_warned = TRUE;
        GST_NZ_WARN(search->element, STREAM, FORMAT,
                    "a frame has %u blobs, but only the first %u are kept; raise max-blobs or "
                    "min-area",
                    found->total, found->count);
    }
    return TRUE;
}

void gst_nz_blob_search_stop(GstNzBlobSearch *search)
{
    g_clear_pointer(&search->blobs, nz_blobs_destroy);
    search->has_run = search->has_warned = FALSE;
}
