#include "plugins/base/blob_search.h"

#include "plugins/base/element_class.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nz_settings, nz_settings_destroy)

void gst_nz_blob_search_init(GstNzBlobSearch *search, GstElement *element)
{
    search->element = element;
    gst_nz_values_init(&search->values);
}

void gst_nz_blob_search_clear(GstNzBlobSearch *search)
{
    gst_nz_values_clear(&search->values);
}

void gst_nz_blob_search_install_properties(GObjectClass *object_class)
{
    GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;
    guint id = GST_NZ_BLOB_SEARCH_FIRST_PROPERTY;
    const nz_setting *row;

    for (guint i = 0; (row = nz_group_setting_at("blobs", i)); i++)
        g_object_class_install_property(object_class, id++, gst_nz_setting_property(row, TRUE));
    g_object_class_install_property(
        object_class, id++,
        g_param_spec_uint("capacity", "capacity",
                          "The most points a list will have; lower it to plan less memory", 0,
                          G_MAXINT, G_MAXINT, flags));
    g_object_class_install_property(
        object_class, id,
        g_param_spec_string("preset-file", "preset-file",
                            "Read blob settings from this file. Those given explicitly win", NULL,
                            flags));
}

void gst_nz_blob_search_set(GstNzBlobSearch *search, const GParamSpec *spec, const GValue *value)
{
    gst_nz_values_set(&search->values, spec->name, value);
    search->changed = TRUE;
}

void gst_nz_blob_search_get(const GstNzBlobSearch *search, const GParamSpec *spec, GValue *value)
{
    gst_nz_values_get(&search->values, spec->name, value);
}

static guint count_of(const nz_settings *settings, const char *name)
{
    double number = nz_settings_get_number(settings, name);

    return number == NZ_AUTO ? G_MAXINT : (guint)number;
}

/* Keeps the memory if only the filters have changed. */
static gboolean apply(GstNzBlobSearch *search, const nz_settings *settings, const nz_points *list)
{
    guint max_blobs = count_of(settings, "max-blobs");
    guint capacity = count_of(settings, "capacity");
    double memory_limit = nz_settings_get_number(settings, "memory-limit");
    gboolean has_shapes = count_of(settings, "shapes") != 0;
    gboolean is_by_row = count_of(settings, "rows") != 0;

    if (search->blobs && search->width == list->width && search->height == list->height &&
        search->max_blobs == max_blobs && search->capacity == capacity &&
        search->memory_limit == memory_limit && search->has_shapes == has_shapes &&
        search->is_by_row == is_by_row)
        return nz_blobs_update(search->blobs, settings) == NZ_OK;
    g_clear_pointer(&search->blobs, nz_blobs_destroy);
    search->width = list->width;
    search->height = list->height;
    search->max_blobs = max_blobs;
    search->capacity = capacity;
    search->memory_limit = memory_limit;
    search->has_shapes = has_shapes;
    search->is_by_row = is_by_row;
    return nz_blobs_create(list->width, list->height, settings, &search->blobs) == NZ_OK;
}

static gboolean find_with(GstNzBlobSearch *search, const nz_settings *settings,
                          const nz_points *list, nz_blob_list *found)
{
    return apply(search, settings, list) && nz_blobs_find(search->blobs, list, found) == NZ_OK;
}

/* Tries changed settings, then the last good ones. Gives NULL, or a fault to free. */
static char *find_with_best(GstNzBlobSearch *search, const nz_points *list, nz_blob_list *found)
{
    g_autoptr(nz_settings) fresh = NULL;
    g_autofree char *fault = NULL;

    GST_OBJECT_LOCK(search->element);
    gboolean untried = search->changed || !search->in_force;
    search->changed = FALSE;
    if (untried && !(fault = g_strdup(gst_nz_values_refusal(&search->values))))
        nz_settings_copy(search->values.settings, &fresh);
    GST_OBJECT_UNLOCK(search->element);

    if (fresh && find_with(search, fresh, list, found)) {
        nz_settings_destroy(search->in_force);
        search->in_force = g_steal_pointer(&fresh);
        return NULL;
    }
    if (untried && !fault)
        fault = g_strdup(nz_last_error());
    if (!search->in_force)
        return g_steal_pointer(&fault);
    if (fault)
        GST_NZ_WARN(search->element, LIBRARY, SETTINGS, "keeping the last good blob options: %s",
                    fault);
    return find_with(search, search->in_force, list, found) ? NULL : g_strdup(nz_last_error());
}

gboolean gst_nz_blob_search_find(GstNzBlobSearch *search, const nz_points *list,
                                 nz_blob_list *found)
{
    g_autofree char *fault = find_with_best(search, list, found);

    if (fault) {
        GST_NZ_FAIL(search->element, LIBRARY, SETTINGS, "cannot find blobs: %s", fault);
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
    g_clear_pointer(&search->in_force, nz_settings_destroy);
    search->has_warned = FALSE;
}
