/* nzcompact: frames in, list records out. */
#include "plugins/base/compact_base.h"
#include "plugins/base/element_class.h"

G_DECLARE_FINAL_TYPE(GstNzCompact, gst_nz_compact, GST, NZ_COMPACT, GstNzCompactBase)

struct _GstNzCompact {
    GstNzCompactBase parent;
};

G_DEFINE_TYPE(GstNzCompact, gst_nz_compact, GST_TYPE_NZ_COMPACT_BASE)

enum {
    PROP_UNREAD = 1
};

/* The other pad's template, narrowed to the sizes and rates that `caps` allow. */
static GstCaps *transform_caps(GstBaseTransform *transform, GstPadDirection direction,
                               GstCaps *caps, GstCaps *filter)
{
    static const char *const shared_fields[] = {"width", "height", "framerate"};
    GstPad *other_pad = direction == GST_PAD_SINK ? transform->srcpad : transform->sinkpad;
    g_autoptr(GstCaps) template = gst_pad_get_pad_template_caps(other_pad);
    g_autoptr(GstCaps) result = gst_caps_new_empty();

    for (guint i = 0; i < gst_caps_get_size(caps); i++) {
        GstCaps *narrowed = gst_caps_copy(template);

        for (guint j = 0; j < G_N_ELEMENTS(shared_fields); j++) {
            const GValue *value =
                gst_structure_get_value(gst_caps_get_structure(caps, i), shared_fields[j]);

            if (value)
                gst_caps_set_value(narrowed, shared_fields[j], value);
        }
        result = gst_caps_merge(result, narrowed);
    }
    return filter ? gst_caps_intersect_full(filter, result, GST_CAPS_INTERSECT_FIRST)
                  : gst_caps_ref(result);
}

static void get_property(GObject *object, G_GNUC_UNUSED guint id, GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    GST_OBJECT_LOCK(object);
    g_value_set_uint64(value, GST_NZ_RECORD_BASE(object)->tally->unread);
    GST_OBJECT_UNLOCK(object);
}

static void gst_nz_compact_class_init(GstNzCompactClass *klass)
{
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);

    G_OBJECT_CLASS(klass)->get_property = get_property;
    gst_nz_install_counter(G_OBJECT_CLASS(klass), PROP_UNREAD, "unread",
                           "Records that came back unread, as those a leaky queue drops do");
    gst_element_class_set_static_metadata(
        element_class, "Compact frames", "Filter/Analyzer/Video",
        "Turns each frame into the ordered list of the pixels that matter", GST_NZ_AUTHOR);
    gst_nz_add_pad_template(element_class, GST_PAD_SRC,
                            gst_caps_new_empty_simple(GST_NZ_LIST_MEDIA_TYPE));
    GST_BASE_TRANSFORM_CLASS(klass)->transform_caps = transform_caps;
}

static void gst_nz_compact_init(G_GNUC_UNUSED GstNzCompact *self)
{
}
