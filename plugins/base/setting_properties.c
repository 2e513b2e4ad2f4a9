#include "plugins/base/setting_properties.h"

#include <string.h>

static GType choice_type(const nz_setting *setting)
{
    g_autofree char *name = g_strconcat("GstNzChoice-", setting->name, NULL);
    GType shared = g_type_from_name(name); /* nzblobs and nzoverlay have the same choices. */
    if (shared)
        return shared;

    guint count = g_strv_length((gchar **)setting->choices);
    GEnumValue *values = g_new0(GEnumValue, count + 1); /* The type keeps these for good. */

    for (guint i = 0; i < count; i++)
        values[i] = (GEnumValue){(gint)i, setting->choices[i], setting->choices[i]};
    return g_enum_register_static(name, values); // NOLINT(clang-analyzer-unix.Malloc)
}

static void drop_validation(gpointer klass, G_GNUC_UNUSED gpointer data)
{
    G_PARAM_SPEC_CLASS(klass)->value_validate = NULL;
}

/* GObject would ignore a value out of range, and the pipeline would run on with the wrong one. */
static gpointer unchecked_spec(GType parent, const char *name, const char *help, GParamFlags flags)
{
    g_autofree char *type_name = g_strconcat("GstNzUnchecked", g_type_name(parent), NULL);
    GType type = g_type_from_name(type_name);
    GTypeQuery sizes;

    g_type_query(parent, &sizes);
    if (!type)
        type = g_type_register_static_simple(parent, type_name, sizes.class_size, drop_validation,
                                             sizes.instance_size, NULL, 0);
    return g_param_spec_internal(type, name, name, help, flags);
}

#define RANGED_SPEC(Spec, parent, least)                                                           \
    Spec *spec = unchecked_spec(parent, name, help, flags);                                        \
    spec->minimum = (least);                                                                       \
    spec->maximum = setting->maximum;                                                              \
    spec->default_value = number;                                                                  \
    return G_PARAM_SPEC(spec)

GParamSpec *gst_nz_setting_property(const nz_setting *setting, gboolean is_live)
{
    GParamFlags flags = G_PARAM_READWRITE | (is_live ? GST_PARAM_MUTABLE_PLAYING : 0);
    const char *name = setting->name;
    double number = nz_settings_get_number(NULL, name);
    /* Sizes are text, so that "64M" can be written. */
    gboolean is_count = setting->type == NZ_SETTING_INTEGER && setting->maximum <= G_MAXUINT;
    const char *spelling =
        setting->type == NZ_SETTING_NUMBER
            ? (number == NZ_AUTO ? " (write -1 for auto)" : " (write a fraction as a decimal)")
        : !is_count         ? ""
        : number == NZ_AUTO ? " (in digits alone; write -1 for auto)"
                            : " (in digits alone)";
    /* gst-inspect-1.0 sorts by name, so each line says its group. */
    g_autofree char *help = g_strdup_printf("[%s] %s%s", setting->group, setting->help, spelling);

    if (is_count && strcmp(setting->group, "blobs") == 0) {
        RANGED_SPEC(GParamSpecUInt, G_TYPE_PARAM_UINT, setting->minimum);
    }
    if (is_count) {
        RANGED_SPEC(GParamSpecInt, G_TYPE_PARAM_INT, MIN(number, setting->minimum));
    }
    if (setting->type == NZ_SETTING_NUMBER) {
        RANGED_SPEC(GParamSpecDouble, G_TYPE_PARAM_DOUBLE, MIN(number, setting->minimum));
    }
    if (setting->type == NZ_SETTING_BOOLEAN)
        return g_param_spec_boolean(name, name, help, number != 0, flags);
    if (setting->type == NZ_SETTING_CHOICE)
        return g_param_spec_enum(name, name, help, choice_type(setting), (gint)number, flags);
    return g_param_spec_string(name, name, help, setting->default_text, flags);
}

void gst_nz_values_init(GstNzValues *values)
{
    values->refusals = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    if (nz_settings_create(&values->settings) != NZ_OK)
        g_error("%s", nz_last_error()); /* Out of memory, which GLib never survives. */
}

void gst_nz_values_clear(GstNzValues *values)
{
    nz_settings_destroy(values->settings);
    g_hash_table_unref(values->refusals);
}

static double number_in(const GValue *value)
{
    g_auto(GValue) number = G_VALUE_INIT;

    if (G_VALUE_HOLDS_BOOLEAN(value))
        return g_value_get_boolean(value) != FALSE;
    if (G_VALUE_HOLDS_ENUM(value))
        return g_value_get_enum(value);
    g_value_transform(value, g_value_init(&number, G_TYPE_DOUBLE));
    return g_value_get_double(&number);
}

void gst_nz_values_set(GstNzValues *values, const char *name, const GValue *value)
{
    const char *text = G_VALUE_HOLDS_STRING(value) ? g_value_get_string(value) : NULL;
    nz_status status = G_VALUE_HOLDS_STRING(value)
                           ? nz_settings_set(values->settings, name, text && *text ? text : NULL)
                           : nz_settings_set_number(values->settings, name, number_in(value));

    if (status == NZ_OK)
        g_hash_table_remove(values->refusals, name);
    else
        g_hash_table_replace(values->refusals, (gpointer)name, g_strdup(nz_last_error()));
}

void gst_nz_values_get(const GstNzValues *values, const char *name, GValue *value)
{
    double number = nz_settings_get_number(values->settings, name);

    if (G_VALUE_HOLDS_STRING(value))
        g_value_set_string(value, nz_settings_get(values->settings, name));
    else if (G_VALUE_HOLDS_DOUBLE(value))
        g_value_set_double(value, number);
    else if (G_VALUE_HOLDS_BOOLEAN(value))
        g_value_set_boolean(value, number != 0);
    else if (G_VALUE_HOLDS_ENUM(value))
        g_value_set_enum(value, (gint)number);
    else if (G_VALUE_HOLDS_UINT(value))
        g_value_set_uint(value, number == NZ_AUTO ? G_MAXINT : (guint)number);
    else
        g_value_set_int(value, (gint)number);
}

const char *gst_nz_values_refusal(const GstNzValues *values)
{
    GHashTableIter refusals;
    gpointer why = NULL;

    g_hash_table_iter_init(&refusals, values->refusals);
    return g_hash_table_iter_next(&refusals, NULL, &why) ? why : NULL;
}
