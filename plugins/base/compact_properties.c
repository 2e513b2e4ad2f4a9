/* The properties that nzcompact and nzannotate share. */
#include "plugins/base/compact_base.h"
#include "plugins/base/element_class.h"

#define READABLE (G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)

enum {
    PROP_SETTINGS = 1,
    PROP_ROUTE_IN_USE,
    PROP_BACKEND_IN_USE,
    PROP_BACKEND_FALLBACK,
    PROP_FIRST_COUNTER = 100,
};

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstNzProcessing *processing = &GST_NZ_RECORD_BASE(object)->processing;

    if (id >= GST_NZ_FIRST_FIELD)
        gst_nz_set_field(object, id, value, spec);
    else if (id >= GST_NZ_FIRST_SETTING)
        gst_nz_processing_set(processing, id, value);
    else
        gst_nz_processing_replace(processing, g_value_get_pointer(value));
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstNzCompactBase *self = GST_NZ_COMPACT_BASE(object);
    GstNzProcessing *processing = &self->parent.processing;
    nz_backend_report backend;

    if (id >= GST_NZ_FIRST_FIELD) {
        gst_nz_get_field(object, id, value, spec);
    } else if (id >= GST_NZ_FIRST_SETTING) {
        gst_nz_processing_get(processing, id, value);
    } else if (id >= PROP_FIRST_COUNTER) {
        g_value_set_uint64(value, gst_nz_processing_counter(processing, spec->name));
    } else if (id >= PROP_BACKEND_IN_USE) {
        gst_nz_processing_backend(processing, &backend);
        const char *text = id == PROP_BACKEND_IN_USE ? backend.name : backend.cause;
        g_value_set_string(value, *text ? text : NULL);
    } else {
        g_value_set_string(value, self->route);
    }
}

static void install_own_properties(GObjectClass *object_class)
{
    static const GEnumValue registrations[] = {
        {FALSE, "Once for each buffer of the producer's pool", "buffer"},
        {TRUE, "Anew for each frame, which is slow", "frame"},
        {0},
    };
    const GstNzField fields[] = {
        {"checksum", G_TYPE_BOOLEAN, offsetof(GstNzCompactBase, checksum),
         "Give each record's points a CRC", TRUE},
        {"nvmm-register", g_enum_register_static("GstNzNvmmRegister", registrations),
         offsetof(GstNzCompactBase, registers_each_frame),
         "How often NVMM is registered with CUDA, or mapped. Try frame if lists look stale"},
        {NULL},
    };
    GParamSpec *specs[] = {
        [PROP_SETTINGS] = g_param_spec_pointer(
            "settings", "settings",
            "An nz_settings to copy, in place of every setting. Its tables' pixels stay borrowed",
            G_PARAM_WRITABLE | G_PARAM_STATIC_STRINGS),
        [PROP_ROUTE_IN_USE] =
            g_param_spec_string("route-in-use", "route-in-use",
                                "How the latest frame's pixels were reached", NULL, READABLE),
        [PROP_BACKEND_IN_USE] =
            g_param_spec_string("backend-in-use", "backend-in-use",
                                "What runs the job, settled by the first frame", NULL, READABLE),
        [PROP_BACKEND_FALLBACK] =
            g_param_spec_string("backend-fallback", "backend-fallback",
                                "Why backend=auto did not take CUDA, or left it", NULL, READABLE),
    };

    gst_nz_install_fields(object_class, fields, GST_PARAM_MUTABLE_PLAYING);
    for (guint id = PROP_SETTINGS; id < G_N_ELEMENTS(specs); id++)
        g_object_class_install_property(object_class, id, specs[id]);
}

static gboolean set_mask(GstNzCompactBase *self, GstSample *sample)
{
    return gst_nz_processing_set_mask(&self->parent.processing, sample);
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
    const nz_counter *counter;
    for (guint i = 0; (counter = nz_counter_at(i)); i++)
        if (counter->stage == NZ_STAGE_COMPACTOR)
            gst_nz_install_counter(object_class, PROP_FIRST_COUNTER + i, counter->name,
                                   counter->help);
    gst_nz_processing_install(object_class, NZ_RECORD_POINTS);
}
