/* The properties that nzcompact and nzannotate share. */
#include "plugins/base/compact_base.h"
#include "plugins/base/element_class.h"

#define READABLE (G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)
#define SETTABLE (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS)

enum {
    PROP_SETTINGS = 1,
    PROP_CHECKSUM,
    PROP_NVMM_REGISTER,
    PROP_ROUTE_IN_USE,
    PROP_BACKEND_IN_USE,
    PROP_BACKEND_FALLBACK,
    PROP_FIRST_COUNTER = 100,
    PROP_FIRST_SETTING = 1000,
};

/* Sizes describe the latest compactor; all other counters add up. */
static guint64 read_counter(const GstNzCompactBase *self, guint index)
{
    const char *name = nz_counter_at(index)->name;
    guint64 past = g_array_index(self->past_counts, guint64, index);

    if (!self->frames)
        return past;
    guint64 present = nz_compactor_counter(gst_nz_frame_allocator_compactor(self->frames), name);
    return g_str_has_suffix(name, "-bytes") ? present : past + present;
}

void gst_nz_compact_base_keep_counts(GstNzCompactBase *base)
{
    for (guint i = 0; i < base->past_counts->len; i++)
        g_array_index(base->past_counts, guint64, i) = read_counter(base, i);
}

void gst_nz_compact_base_count(GstNzCompactBase *base, const char *name, gint change)
{
    for (guint i = 0; i < base->past_counts->len; i++)
        if (g_str_equal(nz_counter_at(i)->name, name))
            g_array_index(base->past_counts, guint64, i) += (guint64)change;
}

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(object);

    if (id >= PROP_FIRST_SETTING) {
        gst_nz_live_settings_set(self->options, nz_setting_at(id - PROP_FIRST_SETTING), value);
        return;
    }
    if (id == PROP_SETTINGS) {
        gst_nz_live_settings_replace(self->options, g_value_get_pointer(value));
        return;
    }
    GST_OBJECT_LOCK(self);
    if (id == PROP_CHECKSUM)
        self->checksum = g_value_get_boolean(value);
    else
        self->registers_each_frame = g_value_get_enum(value);
    GST_OBJECT_UNLOCK(self);
}

static void get_own_property(const GstNzCompactBase *self, guint id, GValue *value)
{
    switch (id) {
    case PROP_CHECKSUM:
        g_value_set_boolean(value, self->checksum);
        break;
    case PROP_NVMM_REGISTER:
        g_value_set_enum(value, self->registers_each_frame);
        break;
    case PROP_ROUTE_IN_USE:
        g_value_set_string(value, self->route);
        break;
    case PROP_BACKEND_IN_USE:
        g_value_set_string(value, self->backend);
        break;
    case PROP_BACKEND_FALLBACK:
        g_value_set_string(value, self->fallback);
        break;
    default:
        g_value_set_uint64(value, read_counter(self, id - PROP_FIRST_COUNTER));
    }
}

static void get_property(GObject *object, guint id, GValue *value, G_GNUC_UNUSED GParamSpec *spec)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(object);

    if (id >= PROP_FIRST_SETTING) {
        gst_nz_live_settings_get(self->options, nz_setting_at(id - PROP_FIRST_SETTING), value);
        return;
    }
    GST_OBJECT_LOCK(self);
    get_own_property(self, id, value);
    GST_OBJECT_UNLOCK(self);
}

static void install_own_properties(GObjectClass *object_class)
{
    static const GEnumValue registrations[] = {
        {FALSE, "Once for each buffer of the producer's pool", "buffer"},
        {TRUE, "Anew for each frame, which is slow", "frame"},
        {0},
    };
    GParamSpec *specs[] = {
        [PROP_SETTINGS] = g_param_spec_pointer(
            "settings", "settings",
            "An nz_settings to copy, in place of every setting. Its tables' pixels stay borrowed",
            G_PARAM_WRITABLE | G_PARAM_STATIC_STRINGS),
        [PROP_CHECKSUM] =
            g_param_spec_boolean("checksum", "checksum", "Give each record's points a CRC", TRUE,
                                 SETTABLE | GST_PARAM_MUTABLE_PLAYING),
        [PROP_NVMM_REGISTER] = g_param_spec_enum(
            "nvmm-register", "nvmm-register",
            "How often NVMM is registered with CUDA, or mapped. Try frame if lists look stale",
            g_enum_register_static("GstNzNvmmRegister", registrations), FALSE,
            SETTABLE | GST_PARAM_MUTABLE_PLAYING),
        [PROP_ROUTE_IN_USE] =
            g_param_spec_string("route-in-use", "route-in-use",
                                "How the latest frame's pixels were reached", NULL, READABLE),
        [PROP_BACKEND_IN_USE] =
            g_param_spec_string("backend-in-use", "backend-in-use",
                                "What runs the job, once caps have arrived", NULL, READABLE),
        [PROP_BACKEND_FALLBACK] =
            g_param_spec_string("backend-fallback", "backend-fallback",
                                "Why backend=auto did not take CUDA, or left it", NULL, READABLE),
    };

    for (guint id = PROP_SETTINGS; id < G_N_ELEMENTS(specs); id++)
        g_object_class_install_property(object_class, id, specs[id]);
}

/* gst-inspect-1.0 sorts properties by name, but shows these lines at its top. */
static void add_to_group(GstElementClass *element_class, const nz_setting *row)
{
    g_autofree char *key = g_strconcat(row->group, "-settings", NULL);
    const char *earlier = gst_element_class_get_metadata(element_class, key);
    g_autofree char *names = earlier ? g_strjoin(", ", earlier, row->name, NULL) : NULL;

    gst_element_class_add_metadata(element_class, key, names ? names : row->name);
}

static gboolean set_mask(GstNzCompactBase *self, GstSample *sample)
{
    g_autoptr(GError) refusal = NULL;
    GstNzMaskSample mask;

    if (!gst_nz_mask_sample_open(&mask, sample, &refusal)) {
        GST_NZ_WARN(self, LIBRARY, SETTINGS, "keeping the last good mask: %s", refusal->message);
        return FALSE;
    }
    gst_nz_live_settings_set_mask(self->options, mask);
    return TRUE;
}

void gst_nz_compact_base_install_properties(GObjectClass *object_class)
{
    /* A signal, because setting a property allocates. */
    g_signal_new_class_handler("set-mask", G_OBJECT_CLASS_TYPE(object_class),
                               G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK(set_mask), NULL,
                               NULL, NULL, G_TYPE_BOOLEAN, 1,
                               GST_TYPE_SAMPLE | G_SIGNAL_TYPE_STATIC_SCOPE);
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    install_own_properties(object_class);
    for (guint i = 0; nz_counter_at(i); i++)
        gst_nz_install_counter(object_class, PROP_FIRST_COUNTER + i, nz_counter_at(i)->name,
                               nz_counter_at(i)->help);
    const nz_setting *row = NULL;
    for (guint i = 0; (row = nz_setting_at(i)); i++) {
        add_to_group(GST_ELEMENT_CLASS(object_class), row);
        g_object_class_install_property(
            object_class, PROP_FIRST_SETTING + i,
            gst_nz_setting_property(row, row->live || row->type == NZ_SETTING_TABLE));
    }
}
