#include "cli/replay/quirks.h"

#include <string.h>

/* From a pipe, avidemux takes one step for each buffer, however much that holds. */
static GstPadProbeReturn finish_avi(GstPad *pad, GstPadProbeInfo *info, G_GNUC_UNUSED gpointer data)
{
    enum {
        STEPS = 3 /* The first chunk, the headers and the frames. */
    };
    if (GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info)) == GST_EVENT_EOS)
        for (int step = 0; step < STEPS; step++)
            gst_pad_chain(pad, gst_buffer_new());
    return GST_PAD_PROBE_OK;
}

/*
 * libav's decoders can crash if they render in place in a pixel format that GStreamer lacks, such
 * as 12-bit grey. These are the streams that tend to have one; without it they fail in order.
 */
static void avoid_direct_rendering(GstPad *pad, G_GNUC_UNUSED GParamSpec *spec, GstElement *decoder)
{
    static const char *const types[] = {"video/x-ffv", "video/x-ffvhuff", "image/png",
                                        "image/tiff",  "image/x-j2c",     NULL};
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    if (!caps)
        return;
    const GstStructure *stream = gst_caps_get_structure(caps, 0);
    if (g_strv_contains(types, gst_structure_get_name(stream)) ||
        g_strcmp0(gst_structure_get_string(stream, "chroma-format"), "4:0:0") == 0)
        g_object_set(decoder, "direct-rendering", FALSE, NULL);
}

static void mend_element(G_GNUC_UNUSED GstBin *decodebin, GstElement *element,
                         G_GNUC_UNUSED gpointer data)
{
    GstElementFactory *factory = gst_element_get_factory(element);
    const char *name = factory ? GST_OBJECT_NAME(factory) : "";
    if (strcmp(name, "jpegdec") == 0) {
        /* Its default is an approximation that is off by several levels. */
        gst_util_set_object_arg(G_OBJECT(element), "idct-method", "islow");
    } else if (strcmp(name, "avidemux") == 0) {
        g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "sink");
        gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, finish_avi, NULL, NULL);
    } else if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "direct-rendering")) {
        g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "sink");
        g_signal_connect(pad, "notify::caps", G_CALLBACK(avoid_direct_rendering), element);
    }
}

void replay_mend_elements(GstElement *decodebin)
{
    g_signal_connect(decodebin, "element-added", G_CALLBACK(mend_element), NULL);
}
