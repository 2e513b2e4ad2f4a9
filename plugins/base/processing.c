#include "plugins/base/processing.h"

#include "plugins/base/element_class.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nz_settings, nz_settings_destroy)

static gboolean succeeded(nz_status status, GError **error)
{
    return status == NZ_OK || NZIO_FAIL(error, status, "%s", nz_last_error());
}

static nz_settings *copy_of(const nz_settings *settings)
{
    nz_settings *copy = NULL;

    if (nz_settings_copy(settings, &copy) != NZ_OK)
        g_error("%s", nz_last_error()); /* Out of memory, which GLib never survives. */
    return copy;
}

static void replace_settings(nz_settings **settings, const nz_settings *replacement)
{
    nz_settings_destroy(*settings);
    *settings = copy_of(replacement);
}

void gst_nz_processing_init(GstNzProcessing *self, GstElement *element, nz_record_kind kind)
{
    *self = (GstNzProcessing){element, kind};
    gst_nz_values_init(&self->values);
    g_mutex_init(&self->lock);
}

void gst_nz_processing_clear(GstNzProcessing *self)
{
    nz_processor_destroy(self->processor);
    gst_nz_values_clear(&self->values);
    nz_settings_destroy(self->accepted);
    nzio_tables_free(self->tables);
    gst_nz_mask_sample_close(&self->mask);
    g_mutex_clear(&self->lock);
}

static gboolean check_values(GstNzProcessing *self, GError **error)
{
    const char *why = gst_nz_values_refusal(&self->values);

    if (why)
        return NZIO_FAIL(error, NZ_ERROR_ARGUMENT, "%s", why);
    return self->kind != NZ_RECORD_POINTS ||
           nz_settings_get_number(self->values.settings, "list-slots") != 0 ||
           NZIO_FAIL(error, NZ_ERROR_ARGUMENT, "list-slots is 0, but an element needs 1 or more");
}

/* Only this copy has the pixels of files and of set-mask, which come and go. */
static nz_settings *with_tables(GstNzProcessing *self, const nzio_tables *tables)
{
    nz_settings *whole = copy_of(self->values.settings);
    const nz_setting *setting;

    for (size_t i = 0; tables && (setting = nz_setting_at(i)); i++)
        if (nzio_tables_find(tables, setting->name))
            nz_settings_set_table(whole, setting->name, nzio_tables_find(tables, setting->name));
    if (self->mask.buffer && !self->drops_mask)
        nz_settings_set_table(whole, "mask", &self->mask.image);
    return whole;
}

static gboolean offer_values(GstNzProcessing *self, GError **error)
{
    g_autoptr(nz_settings) named = copy_of(self->values.settings);
    g_autoptr(nzio_tables) fresh = NULL;

    if (!check_values(self, error) ||
        (self->has_unread_files && !(fresh = nzio_tables_load(named, error))))
        return FALSE;
    gboolean keeps_tables = !fresh && self->names_files;
    g_autoptr(nz_settings) whole = with_tables(self, keeps_tables ? self->tables : fresh);
    if (!succeeded(nz_processor_update(self->processor, whole), error))
        return FALSE;
    if (!keeps_tables) {
        nzio_tables_free(self->tables);
        self->tables = g_steal_pointer(&fresh);
    }
    if (self->drops_mask)
        gst_nz_mask_sample_close(&self->mask);
    replace_settings(&self->accepted, self->values.settings);
    return TRUE;
}

static gboolean apply(GstNzProcessing *self, GError **error)
{
    gboolean is_taken = offer_values(self, error);

    self->is_edited = self->has_unread_files = FALSE;
    self->drops_mask &= !self->accepted; /* A start that fails undoes nothing. */
    return is_taken;
}

gboolean gst_nz_processing_start(GstNzProcessing *self)
{
    g_autoptr(GError) error = NULL;

    g_mutex_lock(&self->lock);
    nz_processor_destroy(self->processor);
    self->has_unread_files = self->names_files;
    gboolean started = succeeded(nz_processor_create(NULL, self->kind, &self->processor), &error) &&
                       apply(self, &error);
    g_mutex_unlock(&self->lock);
    if (!started)
        gst_nz_post_error(self->element, (nz_status)error->code, error->message);
    return started;
}

void gst_nz_processing_stop(GstNzProcessing *self)
{
    g_mutex_lock(&self->lock);
    nz_processor_prepare(self->processor, NULL);
    g_clear_pointer(&self->accepted, nz_settings_destroy);
    g_mutex_unlock(&self->lock);
}

/* gst-inspect-1.0 sorts properties by name, but shows these lines at its top. */
static void add_to_group(GstElementClass *element_class, const nz_setting *setting)
{
    g_autofree char *key = g_strconcat(setting->group, "-settings", NULL);
    const char *earlier = gst_element_class_get_metadata(element_class, key);
    g_autofree char *names = earlier ? g_strjoin(", ", earlier, setting->name, NULL) : NULL;

    gst_element_class_add_metadata(element_class, key, names ? names : setting->name);
}

void gst_nz_processing_install(GObjectClass *object_class, nz_record_kind kind)
{
    nz_stage stage = kind == NZ_RECORD_BLOBS ? NZ_STAGE_BLOBS : NZ_STAGE_COMPACTOR;
    const nz_setting *setting;

    for (guint i = 0; (setting = nz_setting_at(i)); i++) {
        gboolean is_shared =
            setting->type == NZ_SETTING_PATH || g_str_equal(setting->name, "capacity");
        gboolean is_live =
            setting->live || setting->type == NZ_SETTING_TABLE || stage == NZ_STAGE_BLOBS;

        if (setting->stage != stage && !(is_shared && setting->stage == NZ_STAGE_COMPACTOR))
            continue;
        add_to_group(GST_ELEMENT_CLASS(object_class), setting);
        g_object_class_install_property(object_class, GST_NZ_FIRST_SETTING + i,
                                        gst_nz_setting_property(setting, is_live));
    }
}

void gst_nz_processing_set(GstNzProcessing *self, guint id, const GValue *value)
{
    const nz_setting *setting = nz_setting_at(id - GST_NZ_FIRST_SETTING);
    gboolean is_file = setting->type == NZ_SETTING_TABLE || setting->type == NZ_SETTING_PATH;

    g_mutex_lock(&self->lock);
    gst_nz_values_set(&self->values, setting->name, value);
    if (setting->type == NZ_SETTING_TABLE)
        nz_settings_set_table(self->values.settings, setting->name, NULL);
    if (is_file && self->kind == NZ_RECORD_POINTS)
        self->names_files = self->has_unread_files = TRUE;
    self->drops_mask |= g_str_equal(setting->name, "mask");
    self->is_edited = TRUE;
    g_mutex_unlock(&self->lock);
}

void gst_nz_processing_get(GstNzProcessing *self, guint id, GValue *value)
{
    g_mutex_lock(&self->lock);
    gst_nz_values_get(&self->values, nz_setting_at(id - GST_NZ_FIRST_SETTING)->name, value);
    g_mutex_unlock(&self->lock);
}

/* A slip while tuning must not stop a robot's camera, so it is no error. */
void gst_nz_processing_commit(GstNzProcessing *self)
{
    g_autoptr(GError) refusal = NULL;

    g_mutex_lock(&self->lock);
    if (self->accepted && self->is_edited && !apply(self, &refusal)) {
        replace_settings(&self->values.settings, self->accepted);
        g_hash_table_remove_all(self->values.refusals);
        self->names_files = self->tables != NULL;
    }
    g_mutex_unlock(&self->lock);
    if (refusal)
        GST_NZ_WARN(self->element, LIBRARY, SETTINGS, "keeping the last good settings: %s",
                    refusal->message);
}

void gst_nz_processing_replace(GstNzProcessing *self, const nz_settings *settings)
{
    g_mutex_lock(&self->lock);
    replace_settings(&self->values.settings, settings);
    g_hash_table_remove_all(self->values.refusals);
    self->names_files = self->has_unread_files = FALSE;
    self->is_edited = TRUE;
    g_mutex_unlock(&self->lock);
    gst_nz_processing_commit(self);
}

gboolean gst_nz_processing_set_mask(GstNzProcessing *self, GstSample *sample)
{
    g_autoptr(GError) refusal = NULL;
    GstNzMaskSample mask;
    gboolean is_taken = gst_nz_mask_sample_open(&mask, sample, &refusal);

    g_mutex_lock(&self->lock);
    if (is_taken && sample && self->accepted)
        is_taken =
            succeeded(nz_processor_set_table(self->processor, "mask", &mask.image), &refusal);
    if (is_taken && sample) {
        gst_nz_mask_sample_close(&self->mask);
        self->mask = mask;
        self->drops_mask = FALSE;
    } else {
        gst_nz_mask_sample_close(&mask);
    }
    if (!sample)
        self->is_edited = self->drops_mask = TRUE;
    g_mutex_unlock(&self->lock);
    if (refusal)
        GST_NZ_WARN(self->element, LIBRARY, SETTINGS, "keeping the last good mask: %s",
                    refusal->message);
    if (!sample)
        gst_nz_processing_commit(self);
    return is_taken;
}

guint64 gst_nz_processing_counter(GstNzProcessing *self, const char *name)
{
    g_mutex_lock(&self->lock);
    guint64 count = self->processor ? nz_processor_counter(self->processor, name) : 0;
    g_mutex_unlock(&self->lock);
    return count;
}

void gst_nz_processing_backend(GstNzProcessing *self, nz_backend_report *report)
{
    *report = (nz_backend_report){0};
    g_mutex_lock(&self->lock);
    if (self->processor)
        nz_processor_backend(self->processor, report);
    g_mutex_unlock(&self->lock);
}

void gst_nz_processing_advise(GstNzProcessing *self)
{
    nz_backend_report backend;

    for (nz_hint hint; (hint = nz_processor_take_hint(self->processor));) {
        if (hint != NZ_HINT_LEFT_GPU) {
            GST_NZ_WARN(self->element, STREAM, FORMAT, "%s", nz_hint_text(hint));
            continue;
        }
        nz_processor_backend(self->processor, &backend);
        GST_NZ_WARN(self->element, LIBRARY, FAILED, "%s%s: %s", nz_hint_text(hint),
                    backend.lost_a_frame ? ", and losing one frame" : "", backend.cause);
    }
}

const nz_record *gst_nz_processing_find_blobs(GstNzProcessing *self, const nz_record *list)
{
    const nz_record *blobs = NULL;

    if (nz_process_list(self->processor, list, &blobs) != NZ_OK)
        GST_NZ_FAIL(self->element, LIBRARY, SETTINGS, "cannot find blobs: %s", nz_last_error());
    gst_nz_processing_advise(self);
    return blobs;
}
