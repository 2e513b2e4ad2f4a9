/* Prints what can only be asked at run time: the library's tables and, given it, the plugin's. */
#include <gst/video/video.h>
#include <nonzero/nonzero.h>
#include <stdio.h>

static void describe_library(void)
{
    for (size_t i = 0; nz_format_name(i); i++)
        printf("format %s\n", nz_format_name(i));
    for (size_t i = 0; nz_counter_at(i); i++)
        printf("counter %s\n", nz_counter_at(i)->name);
    for (size_t i = 0; nz_setting_at(i); i++) {
        const nz_setting *row = nz_setting_at(i);
        printf("setting %s type %d default %s\n", row->name, row->type,
               row->default_text ? row->default_text : "unset");
        if (row->live)
            printf("setting %s live\n", row->name);
        for (int choice = 0; row->choices && row->choices[choice]; choice++)
            printf("setting %s choice %d %s\n", row->name, choice, row->choices[choice]);
    }
}

/* A line for each media type, and for each format that every GStreamer since 1.14 knows. */
static void describe_pad(const char *element, GstPadTemplate *pad)
{
    g_autoptr(GstCaps) caps = gst_caps_normalize(gst_pad_template_get_caps(pad));
    for (guint i = 0; i < gst_caps_get_size(caps); i++) {
        const GstStructure *structure = gst_caps_get_structure(caps, i);
        const char *format = gst_structure_get_string(structure, "format");
        g_autofree char *features = gst_caps_features_to_string(gst_caps_get_features(caps, i));
        if (format && gst_video_format_from_string(format) > GST_VIDEO_FORMAT_NV16_10LE32)
            continue;
        printf("element %s pad %s %s(%s) %s\n", element, GST_PAD_TEMPLATE_NAME_TEMPLATE(pad),
               gst_structure_get_name(structure), features, format ? format : "any");
    }
}

static void describe_element(GstPluginFeature *feature)
{
    GstElement *element = gst_element_factory_create(GST_ELEMENT_FACTORY(feature), NULL);
    const char *name = GST_OBJECT_NAME(feature);
    guint count;
    GParamSpec **properties = g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
    printf("element %s\n", name);
    for (GList *pad = gst_element_get_pad_template_list(element); pad; pad = pad->next)
        describe_pad(name, pad->data);
    for (guint i = 0; i < count; i++) {
        GParamSpec *property = properties[i];
        if (!g_str_has_prefix(g_type_name(property->owner_type), "GstNz"))
            continue;
        printf("element %s property %s %s %s\n", name, property->name,
               g_type_name(G_TYPE_FUNDAMENTAL(property->value_type)),
               property->flags & G_PARAM_WRITABLE ? "writable" : "read-only");
        GEnumClass *choices =
            G_IS_PARAM_SPEC_ENUM(property) ? G_PARAM_SPEC_ENUM(property)->enum_class : NULL;
        /* A setting's choices are listed with the setting. */
        nz_settings *settings = NULL;
        if (choices && nz_settings_create(&settings) == NZ_OK &&
            !nz_settings_get(settings, property->name))
            for (guint j = 0; j < choices->n_values; j++)
                printf("element %s property %s choice %d %s\n", name, property->name,
                       choices->values[j].value, choices->values[j].value_nick);
        nz_settings_destroy(settings);
    }
    g_free(properties);
    gst_object_unref(element);
}

int main(int argc, char **argv)
{
    gst_init(NULL, NULL);
    GstPlugin *plugin = argc == 2 ? gst_plugin_load_file(argv[1], NULL) : NULL;
    if (!plugin) {
        fputs("usage: describe PLUGIN\n", stderr);
        return 2;
    }
    describe_library();
    GList *features = gst_registry_get_feature_list_by_plugin(gst_registry_get(), "nonzero");
    for (GList *at = features; at; at = at->next)
        if (GST_IS_ELEMENT_FACTORY(at->data))
            describe_element(at->data);
    gst_plugin_feature_list_free(features);
    gst_object_unref(plugin);
    return 0;
}
