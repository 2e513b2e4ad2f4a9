#include "plugins/base/element_class.h"

static GParamSpec *spec_of(const GstNzField *field, GParamFlags flags)
{
    const char *name = field->name, *help = field->help;

    if (field->type == G_TYPE_STRING)
        return g_param_spec_string(name, name, help, field->usual_text, flags);
    if (field->type == G_TYPE_BOOLEAN)
        return g_param_spec_boolean(name, name, help, field->usual != 0, flags);
    if (field->type == G_TYPE_UINT)
        return g_param_spec_uint(name, name, help, field->least, field->most, field->usual, flags);
    return g_param_spec_enum(name, name, help, field->type, (gint)field->usual, flags);
}

void gst_nz_install_fields(GObjectClass *object_class, const GstNzField *fields,
                           GParamFlags mutability)
{
    GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | mutability;

    for (; fields->name; fields++)
        g_object_class_install_property(object_class, GST_NZ_FIRST_FIELD + fields->offset,
                                        spec_of(fields, flags));
}

void gst_nz_set_field(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    gpointer member = G_STRUCT_MEMBER_P(object, id - GST_NZ_FIRST_FIELD);

    GST_OBJECT_LOCK(object);
    if (spec->value_type == G_TYPE_STRING) {
        g_free(*(char **)member);
        *(char **)member = g_value_dup_string(value);
    } else if (spec->value_type == G_TYPE_BOOLEAN) {
        *(gboolean *)member = g_value_get_boolean(value);
    } else if (spec->value_type == G_TYPE_UINT) {
        *(guint *)member = g_value_get_uint(value);
    } else {
        *(gint *)member = g_value_get_enum(value);
    }
    GST_OBJECT_UNLOCK(object);
}

void gst_nz_get_field(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    gpointer member = G_STRUCT_MEMBER_P(object, id - GST_NZ_FIRST_FIELD);

    GST_OBJECT_LOCK(object);
    if (spec->value_type == G_TYPE_STRING)
        g_value_set_string(value, *(char **)member);
    else if (spec->value_type == G_TYPE_BOOLEAN)
        g_value_set_boolean(value, *(gboolean *)member);
    else if (spec->value_type == G_TYPE_UINT)
        g_value_set_uint(value, *(guint *)member);
    else
        g_value_set_enum(value, *(gint *)member);
    GST_OBJECT_UNLOCK(object);
}

void gst_nz_install_counter(GObjectClass *object_class, guint id, const char *name,
                            const char *help)
{
    g_object_class_install_property(object_class, id,
                                    g_param_spec_uint64(name, name, help, 0, G_MAXUINT64, 0,
                                                        G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

void gst_nz_add_pad_template(GstElementClass *element_class, GstPadDirection direction,
                             GstCaps *caps)
{
    const char *name = direction == GST_PAD_SINK ? "sink" : "src";

    gst_element_class_add_pad_template(element_class,
                                       gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
    gst_caps_unref(caps);
}

GstPad *gst_nz_add_pad(GstElement *element, const char *name)
{
    GstPad *pad = gst_pad_new_from_template(gst_element_get_pad_template(element, name), name);

    gst_element_add_pad(element, pad);
    return pad;
}

gboolean gst_nz_map_record(GstElement *element, GstBuffer *buffer, GstMapInfo *map,
                           nz_record *record)
{
    if (!gst_buffer_map(buffer, map, GST_MAP_READ)) {
        GST_NZ_FAIL(element, RESOURCE, READ, "a list's memory cannot be mapped");
        return FALSE;
    }
    if (nz_record_read(map->data, map->size, record) == NZ_OK)
        return TRUE;
    GST_NZ_FAIL(element, STREAM, DECODE, "%s; a file or socket needs nzparse before %s",
                nz_last_error(), GST_OBJECT_NAME(gst_element_get_factory(element)));
    gst_buffer_unmap(buffer, map);
    return FALSE;
}

GstFlowReturn gst_nz_post_error(GstElement *element, nz_status status, const char *message)
{
    GQuark domain = GST_LIBRARY_ERROR;
    gint code = GST_LIBRARY_ERROR_FAILED;

    if (status == NZ_ERROR_ARGUMENT || status == NZ_ERROR_LIMIT) {
        code = GST_LIBRARY_ERROR_SETTINGS;
    } else if (status == NZ_ERROR_UNAVAILABLE) {
        code = GST_LIBRARY_ERROR_INIT;
    } else if (status == NZ_ERROR_FILE) {
        domain = GST_RESOURCE_ERROR;
        code = GST_RESOURCE_ERROR_READ;
    }
    gst_element_message_full(element, GST_MESSAGE_ERROR, domain, code, g_strdup(message), NULL,
                             __FILE__, G_STRFUNC, __LINE__);
    return GST_FLOW_ERROR;
}
