#include "plugins/base/live_settings.h"

#include "io/read/tables.h"

#include <nonzero/plan.h>

struct GstNzLiveSettings {
    GMutex lock;
    GstNzValues values;
    nzio_tables *tables;
    nz_settings *last_good;        /* As last applied. NULL until a compactor has been made. */
    nzio_tables *last_good_tables; /* May be the same as `tables`. */
    GHashTable *changed_tables;    /* The names of those that the compactor has not been given. */
    gboolean names_files;          /* Tables came by path, through properties. */
    gboolean files_unread;
    gboolean has_left_gpu; /* For the rest of this stream, auto means the CPU. */
    gboolean outdated;     /* Something changed that a running compactor cannot follow. */
    gboolean editing;      /* A g_object_set() is part of the way through its values. */
    GCond committed;
    gint changed;                    /* Atomic. */
    GstNzMaskSample mask, next_mask; /* From set-mask; they stand in for the setting's. */
    gint has_next_mask;              /* Atomic. */
};

GstNzLiveSettings *gst_nz_live_settings_new(void)
{
    GstNzLiveSettings *self = g_new0(GstNzLiveSettings, 1);

    g_mutex_init(&self->lock);
    g_cond_init(&self->committed);
    self->changed_tables = g_hash_table_new(g_str_hash, g_str_equal);
    gst_nz_values_init(&self->values);
    return self;
}

/* Frees the tables that `holder` had, unless the other holder has them too. */
static void hold_tables(GstNzLiveSettings *self, nzio_tables **holder, nzio_tables *tables)
{
    nzio_tables *earlier = *holder;

    *holder = tables;
    if (earlier != self->tables && earlier != self->last_good_tables)
        nzio_tables_free(earlier);
}

static void forget_last_good(GstNzLiveSettings *self)
{
    g_clear_pointer(&self->last_good, nz_settings_destroy);
    hold_tables(self, &self->last_good_tables, NULL);
}

void gst_nz_live_settings_free(GstNzLiveSettings *options)
{
    forget_last_good(options);
    gst_nz_mask_sample_close(&options->mask);
    gst_nz_mask_sample_close(&options->next_mask);
    gst_nz_values_clear(&options->values);
    nzio_tables_free(options->tables);
    g_hash_table_unref(options->changed_tables);
    g_cond_clear(&options->committed);
    g_mutex_clear(&options->lock);
    g_free(options);
}

static void queue_mask(GstNzLiveSettings *self, GstNzMaskSample mask)
{
    gst_nz_mask_sample_close(&self->next_mask);
    self->next_mask = mask;
    g_atomic_int_set(&self->has_next_mask, mask.buffer || self->mask.buffer);
}

static void adopt_mask(GstNzLiveSettings *self)
{
    gst_nz_mask_sample_close(&self->mask);
    self->mask = self->next_mask;
    self->next_mask = (GstNzMaskSample){0};
    g_atomic_int_set(&self->has_next_mask, FALSE);
}

void gst_nz_live_settings_set_mask(GstNzLiveSettings *options, GstNzMaskSample mask)
{
    g_mutex_lock(&options->lock);
    queue_mask(options, mask);
    g_mutex_unlock(&options->lock);
}

void gst_nz_live_settings_set(GstNzLiveSettings *options, const nz_setting *setting,
                              const GValue *value)
{
    g_mutex_lock(&options->lock);
    if (g_str_equal(setting->name, "mask"))
        queue_mask(options, (GstNzMaskSample){0});
    if (setting->type == NZ_SETTING_TABLE) {
        nz_settings_set_table(options->values.settings, setting->name, NULL);
        g_hash_table_add(options->changed_tables, (gpointer)setting->name);
    } else if (!setting->live) {
        options->outdated = TRUE;
    }
    if (setting->type == NZ_SETTING_TABLE || setting->type == NZ_SETTING_PATH)
        options->names_files = options->files_unread = TRUE;
    options->editing = TRUE;
    gst_nz_values_set(&options->values, setting->name, value);
    g_atomic_int_set(&options->changed, TRUE);
    g_mutex_unlock(&options->lock);
}

void gst_nz_live_settings_get(GstNzLiveSettings *options, const nz_setting *setting, GValue *value)
{
    g_mutex_lock(&options->lock);
    gst_nz_values_get(&options->values, setting->name, value);
    g_mutex_unlock(&options->lock);
}

void gst_nz_live_settings_replace(GstNzLiveSettings *options, const nz_settings *settings)
{
    nz_settings *copy = NULL;
    nz_status status = settings ? nz_settings_copy(settings, &copy) : nz_settings_create(&copy);

    g_mutex_lock(&options->lock);
    if (status == NZ_OK) {
        nz_settings_destroy(options->values.settings);
        options->values.settings = copy;
        hold_tables(options, &options->tables, NULL);
        g_hash_table_remove_all(options->values.refusals);
        options->names_files = options->files_unread = FALSE;
        options->outdated = TRUE;
    }
    gst_nz_values_note(&options->values, "settings", status);
    g_atomic_int_set(&options->changed, TRUE);
    g_mutex_unlock(&options->lock);
}

void gst_nz_live_settings_outdate(GstNzLiveSettings *options)
{
    g_mutex_lock(&options->lock);
    options->outdated = TRUE;
    g_atomic_int_set(&options->changed, TRUE);
    g_mutex_unlock(&options->lock);
}

void gst_nz_live_settings_commit(GstNzLiveSettings *options)
{
    g_mutex_lock(&options->lock);
    options->editing = FALSE;
    g_cond_signal(&options->committed);
    g_mutex_unlock(&options->lock);
}

static gboolean succeeded(nz_status status, GError **error)
{
    return status == NZ_OK || NZIO_FAIL(error, status, "%s", nz_last_error());
}

static gboolean read_files(GstNzLiveSettings *self, GError **error)
{
    for (size_t i = 0; self->tables && nz_setting_at(i); i++) {
        if (nzio_tables_find(self->tables, nz_setting_at(i)->name))
            nz_settings_set_table(self->values.settings, nz_setting_at(i)->name, NULL);
    }
    hold_tables(self, &self->tables, nzio_tables_load(self->values.settings, error));
    self->files_unread = !self->tables;
    return self->tables != NULL;
}

static gboolean prepare(GstNzLiveSettings *self, GError **error)
{
    const char *why = gst_nz_values_refusal(&self->values);

    if (why)
        return NZIO_FAIL(error, NZ_ERROR_ARGUMENT, "%s", why);
    if (nz_settings_get_number(self->values.settings, "list-slots") == 0)
        return NZIO_FAIL(error, NZ_ERROR_ARGUMENT,
                         "list-slots is 0, but an element needs 1 or more");
    return (!self->files_unread || read_files(self, error)) &&
           succeeded(nz_settings_check(self->values.settings), error);
}

static void mark_applied(GstNzLiveSettings *self)
{
    g_hash_table_remove_all(self->changed_tables);
    self->outdated = FALSE;
    forget_last_good(self);
    if (nz_settings_copy(self->values.settings, &self->last_good) == NZ_OK)
        hold_tables(self, &self->last_good_tables, self->tables);
}

gboolean gst_nz_live_settings_check(GstNzLiveSettings *options, GError **error)
{
    g_mutex_lock(&options->lock);
    forget_last_good(options);
    options->files_unread = options->names_files;
    options->has_left_gpu = FALSE;
    gboolean sound = prepare(options, error);
    g_mutex_unlock(&options->lock);
    return sound;
}

static gboolean is_auto(const nz_settings *settings)
{
    return g_strcmp0(nz_settings_get(settings, "backend"), "auto") == 0;
}

gboolean gst_nz_live_settings_leave_gpu(GstNzLiveSettings *options)
{
    g_mutex_lock(&options->lock);
    gboolean leaves = !options->has_left_gpu && is_auto(options->last_good);
    options->has_left_gpu |= leaves;
    g_mutex_unlock(&options->lock);
    return leaves;
}

static nz_status create_with(const GstNzLiveSettings *self, const nz_shape *shape,
                             const nz_settings *settings, nz_compactor **compactor)
{
    nz_settings *copy = NULL;
    nz_status status = nz_settings_copy(settings, &copy);

    if (status == NZ_OK && self->has_left_gpu && is_auto(settings))
        status = nz_settings_set(copy, "backend", "cpu");
    if (status == NZ_OK && self->mask.buffer)
        status = nz_settings_set_table(copy, "mask", &self->mask.image);
    if (status == NZ_OK)
        status = nz_compactor_create(shape, copy, compactor);
    nz_settings_destroy(copy);
    return status;
}

nz_compactor *gst_nz_live_settings_create(GstNzLiveSettings *options, const nz_shape *shape,
                                          GError **refusal, GError **error)
{
    /* Half of a change could be a contradiction. An application may freeze one, hence the limit. */
    gint64 deadline = g_get_monotonic_time() + G_TIME_SPAN_SECOND;
    nz_compactor *compactor = NULL;
    g_autoptr(GError) fault = NULL;

    g_mutex_lock(&options->lock);
    while (options->editing && g_cond_wait_until(&options->committed, &options->lock, deadline))
        continue;
    if (options->has_next_mask)
        adopt_mask(options);
    if (prepare(options, &fault) &&
        succeeded(create_with(options, shape, options->values.settings, &compactor), &fault))
        mark_applied(options);
    else if (!options->last_good)
        g_propagate_error(error, g_steal_pointer(&fault));
    else if (succeeded(create_with(options, shape, options->last_good, &compactor), error))
        g_propagate_error(refusal, g_steal_pointer(&fault));
    g_atomic_int_set(&options->changed, FALSE);
    g_mutex_unlock(&options->lock);
    return compactor;
}

/* False if a table was added or removed, or does not fit its place in the plan. */
static gboolean replace_tables(GstNzLiveSettings *self, nz_compactor *compactor)
{
    GHashTableIter names;
    gpointer name = NULL;

    g_hash_table_iter_init(&names, self->changed_tables);
    while (g_hash_table_iter_next(&names, &name, NULL)) {
        const nz_image *table = self->tables ? nzio_tables_find(self->tables, name) : NULL;

        if (!table || nz_compactor_set_table(compactor, name, table) != NZ_OK)
            return FALSE;
    }
    return TRUE;
}

/* False if the changes take a new compactor. */
static gboolean apply_changes(GstNzLiveSettings *self, nz_compactor *compactor,
                              const nz_shape *shape, GError **refusal)
{
    gboolean only_live = !self->outdated && g_hash_table_size(self->changed_tables) == 0;
    nz_plan plan;

    /* Planning finds a fault before the compactor has been given up, or half changed. */
    if (!prepare(self, refusal) ||
        !(only_live || succeeded(nz_plan_compactor(shape, self->values.settings, &plan), refusal)))
        return TRUE;
    if (self->outdated || !replace_tables(self, compactor))
        return FALSE;
    if (succeeded(nz_compactor_update(compactor, self->values.settings), refusal))
        mark_applied(self);
    return TRUE;
}

static gboolean can_plan_mask(const GstNzLiveSettings *self, const nz_shape *shape, GError **error)
{
    nz_settings *copy = NULL;
    nz_plan plan;
    gboolean can = succeeded(nz_settings_copy(self->values.settings, &copy), error) &&
                   succeeded(nz_settings_set_table(copy, "mask", &self->next_mask.image), error) &&
                   succeeded(nz_plan_compactor(shape, copy, &plan), error);

    nz_settings_destroy(copy);
    return can;
}

/* False if it takes a new compactor, as the first mask does. */
static gboolean apply_mask(GstNzLiveSettings *self, nz_compactor *compactor, const nz_shape *shape,
                           GError **refusal)
{
    if (!self->next_mask.buffer)
        return FALSE;
    if (nz_compactor_set_table(compactor, "mask", &self->next_mask.image) == NZ_OK) {
        adopt_mask(self);
        return TRUE;
    }
    if (can_plan_mask(self, shape, refusal))
        return FALSE;
    gst_nz_mask_sample_close(&self->next_mask);
    g_atomic_int_set(&self->has_next_mask, FALSE);
    return TRUE;
}

gboolean gst_nz_live_settings_apply(GstNzLiveSettings *options, nz_compactor *compactor,
                                    const nz_shape *shape, GError **refusal)
{
    if (!g_atomic_int_get(&options->changed) && !g_atomic_int_get(&options->has_next_mask))
        return TRUE;

    g_mutex_lock(&options->lock);
    gboolean serves =
        !options->changed || options->editing || apply_changes(options, compactor, shape, refusal);
    g_atomic_int_set(&options->changed, options->editing);
    if (serves && options->has_next_mask && !*refusal)
        serves = apply_mask(options, compactor, shape, refusal);
    g_mutex_unlock(&options->lock);
    return serves;
}
