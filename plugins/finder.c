#include "finder.h"

#include "elements.h"

#include <string.h>

static const struct {
    const char *name, *help;
    guint least, most, usual;
} properties[GST_NZ_FINDER_OPTIONS] = {
    {"connectivity", "8 joins pixels that meet at a corner; 4 does not", 4, 8, 8},
    {"min-area", "Blobs of fewer pixels are left out", 0, G_MAXUINT, 1},
    {"max-area", "Blobs of more pixels are left out", 0, G_MAXUINT, G_MAXUINT},
    {"max-blobs", "The most blobs a frame keeps; beyond it the first are kept", 0, G_MAXUINT,
     NZ_USUAL_MAX_BLOBS},
    {"capacity", "The most points a list will have; lower it to plan less memory", 0, G_MAXINT,
     G_MAXINT},
};

void gst_nz_finder_install_properties(GObjectClass *object_class)
{
    GParamFlags flags =
        G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;

    for (guint i = 0; i < GST_NZ_FINDER_OPTIONS; i++)
        g_object_class_install_property(
            object_class, GST_NZ_FINDER_FIRST_PROPERTY + i,
            g_param_spec_uint(properties[i].name, properties[i].name, properties[i].help,
                              properties[i].least, properties[i].most, properties[i].usual, flags));
}

void gst_nz_finder_set(GstNzFinder *finder, guint id, const GValue *value)
{
    finder->options[id - GST_NZ_FINDER_FIRST_PROPERTY] = g_value_get_uint(value);
    finder->changed = TRUE;
}

void gst_nz_finder_get(const GstNzFinder *finder, guint id, GValue *value)
{
    g_value_set_uint(value, finder->options[id - GST_NZ_FINDER_FIRST_PROPERTY]);
}

static gboolean prepare(GstNzFinder *finder, const nz_points *list, guint max_blobs, guint capacity)
{
    nz_settings *settings = NULL;

    if (finder->blobs && finder->width == list->width && finder->height == list->height &&
        finder->max_blobs == max_blobs && finder->capacity == capacity)
        return TRUE;
    g_clear_pointer(&finder->blobs, nz_blobs_destroy);
    finder->width = list->width;
    finder->height = list->height;
    finder->max_blobs = max_blobs;
    finder->capacity = capacity;
    if (nz_settings_create(&settings) == NZ_OK &&
        nz_settings_set_number(settings, "capacity", capacity) == NZ_OK)
        nz_blobs_create(list->width, list->height, max_blobs, settings, &finder->blobs);
    nz_settings_destroy(settings);
    return finder->blobs != NULL;
}

static gboolean find_with(GstNzFinder *finder, const guint *options, const nz_points *list,
                          nz_points *found)
{
    return prepare(finder, list, options[GST_NZ_FINDER_MAX_BLOBS],
                   options[GST_NZ_FINDER_CAPACITY]) &&
           nz_blobs_set_connectivity(finder->blobs, options[GST_NZ_FINDER_CONNECTIVITY]) == NZ_OK &&
           nz_blobs_set_area(finder->blobs, options[GST_NZ_FINDER_MIN_AREA],
                             options[GST_NZ_FINDER_MAX_AREA]) == NZ_OK &&
           nz_blobs_find(finder->blobs, list, found) == NZ_OK;
}

/* Tries the options if they have changed, and otherwise or if they fail, the last good ones. */
static gboolean find_with_best(GstNzFinder *finder, const nz_points *list, nz_points *found)
{
    guint options[GST_NZ_FINDER_OPTIONS];

    GST_OBJECT_LOCK(finder->element);
    memcpy(options, finder->options, sizeof options);
    gboolean untried = finder->changed || !finder->has_run;
    finder->changed = FALSE;
    GST_OBJECT_UNLOCK(finder->element);

    if (untried && find_with(finder, options, list, found)) {
        memcpy(finder->last_good, options, sizeof options);
        finder->has_run = TRUE;
        return TRUE;
    }
    if (untried && finder->has_run)
        GST_NZ_WARN(finder->element, LIBRARY, SETTINGS, "keeping the last good blob options: %s",
                    nz_last_error());
    return finder->has_run && find_with(finder, finder->last_good, list, found);
}

gboolean gst_nz_finder_find(GstNzFinder *finder, const nz_points *list, nz_points *found)
{
    if (!find_with_best(finder, list, found)) {
        GST_NZ_FAIL(finder->element, LIBRARY, SETTINGS, "cannot find blobs: %s", nz_last_error());
        return FALSE;
    }
    if (found->total > found->count && !finder->has_warned) {
        finder->has_warned = TRUE;
        GST_NZ_WARN(finder->element, STREAM, FORMAT,
                    "a frame has %u blobs, but only the first %u are kept; raise max-blobs or "
                    "min-area",
                    found->total, found->count);
    }
    return TRUE;
}

void gst_nz_finder_stop(GstNzFinder *finder)
{
    g_clear_pointer(&finder->blobs, nz_blobs_destroy);
    finder->has_run = finder->has_warned = FALSE;
}
