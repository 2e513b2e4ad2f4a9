/*
 * A decoder whose output is marked as NVMM, and an nvvidconv that takes the mark off. Like
 * NVIDIA's, they print to standard output and call a libjpeg of their own. They know nothing of
 * real NVMM buffers, so the format is one that nzcompact refuses.
 */
#include "tests/cli/mock_nvjpeg.h"

#include <gst/base/gstbasetransform.h>
#include <stdio.h>
#include <stdlib.h>

#define NVMM "memory:NVMM"
#define RAW_CAPS "video/x-raw, format=(string)NV12"
#define NVMM_CAPS "video/x-raw(" NVMM "), format=(string)MOCK"
#define CODED_CAPS "video/x-mock"
#define FRAME_FIELDS ", width=(int)4, height=(int)4, framerate=(fraction)1/1"

static GstCaps *other_side(GstBaseTransform *element, GstPadDirection direction,
                           G_GNUC_UNUSED GstCaps *caps, G_GNUC_UNUSED GstCaps *filter)
{
    return gst_pad_get_pad_template_caps(direction == GST_PAD_SINK ? element->srcpad
                                                                   : element->sinkpad);
}

/* Without the second flip, whoever reads the "handle" as pixels gets the wrong ones. */
static GstFlowReturn flip_bytes(G_GNUC_UNUSED GstBaseTransform *element, GstBuffer *buffer)
{
    puts("Opening in BLOCKING MODE");
    fflush(stdout);
    int errors[MOCK_JPEG_ERROR_INTS] = {0};
    if (jpeg_std_error(errors) != NULL) {
        fputs("JPEG parameter struct mismatch\n", stderr);
        _Exit(EXIT_FAILURE);
    }

    GstMapInfo map;
    if (!gst_buffer_map(buffer, &map, GST_MAP_READWRITE))
        return GST_FLOW_ERROR;
    for (gsize i = 0; i < map.size; i++)
        map.data[i] ^= 0xff;
    gst_buffer_unmap(buffer, &map);
    return GST_FLOW_OK;
}

typedef struct mock {
    const char *name, *kind, *sink_caps, *source_caps;
    guint rank;
} mock;

static void add_pad(GstElementClass *class, const char *name, GstPadDirection direction,
                    const char *text)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(text);
    gst_element_class_add_pad_template(class,
                                       gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
}

static void init_class(gpointer class, gpointer data)
{
    const mock *element = data;
    gst_element_class_set_static_metadata(class, element->name, element->kind, "A mock", "nonzero");
    add_pad(class, "sink", GST_PAD_SINK, element->sink_caps);
    add_pad(class, "src", GST_PAD_SRC, element->source_caps);
    GST_BASE_TRANSFORM_CLASS(class)->transform_caps = other_side;
    GST_BASE_TRANSFORM_CLASS(class)->transform_ip = flip_bytes;
}

static void find_type(GstTypeFind *find, G_GNUC_UNUSED gpointer data)
{
    const guint8 *start = gst_type_find_peek(find, 0, 4);
    g_autoptr(GstCaps) caps = gst_caps_from_string(CODED_CAPS);
    if (start && GST_READ_UINT32_LE(start) == GST_MAKE_FOURCC('M', 'O', 'C', 'K'))
        gst_type_find_suggest(find, GST_TYPE_FIND_MAXIMUM, caps);
}

static gboolean register_mocks(GstPlugin *plugin)
{
    static const mock mocks[] = {
        {"mockdecoder", "Codec/Decoder/Video", CODED_CAPS, NVMM_CAPS FRAME_FIELDS,
         GST_RANK_PRIMARY},
        {"nvvidconv", "Filter/Converter/Video", NVMM_CAPS FRAME_FIELDS, RAW_CAPS FRAME_FIELDS},
    };
    gboolean registered = gst_type_find_register(plugin, CODED_CAPS, GST_RANK_PRIMARY, find_type,
                                                 NULL, NULL, NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(mocks); i++) {
        GTypeInfo info = {.class_size = sizeof(GstBaseTransformClass),
                          .class_init = init_class,
                          .class_data = &mocks[i],
                          .instance_size = sizeof(GstBaseTransform)};
        GType type = g_type_register_static(GST_TYPE_BASE_TRANSFORM, mocks[i].name, &info, 0);
        registered &= gst_element_register(plugin, mocks[i].name, mocks[i].rank, type);
    }
    return registered;
}

#define PACKAGE "nonzero"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, mockjetson, "Mocks for tests",
                  register_mocks, NZ_VERSION, "MIT/X11", PACKAGE, "Unknown package origin")
