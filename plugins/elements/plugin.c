/* The plugin's entry. It leaves CUDA alone: the registry scans plugins in a forked child. */
#include "plugins/base/element_class.h"

/* A recording may start with damage, or with the end of a record. */
#define SEARCH_BYTES 65536

GType gst_nz_compact_get_type(void);
GType gst_nz_annotate_get_type(void);
GType gst_nz_overlay_get_type(void);
GType gst_nz_blobs_get_type(void);
GType gst_nz_expand_get_type(void);
GType gst_nz_v4l2_src_get_type(void);
GType gst_nz_parse_get_type(void);

GST_DEBUG_CATEGORY(gst_nz_debug);

/* Lets decodebin and gst-typefind-1.0 recognise a recording. */
static void find_type(GstTypeFind *find, gpointer caps)
{
    for (guint size = NZ_RECORD_HEADER_BYTES; size <= SEARCH_BYTES; size *= 2) {
        const guint8 *bytes = gst_type_find_peek(find, 0, size);
        nz_record record;

        if (!bytes)
            return;
        size_t offset = nz_record_find(bytes, size);
        if (nz_record_peek(bytes + offset, size - offset, &record) == NZ_OK) {
            /* Further in, the records could be inside an archive or a container. */
            gst_type_find_suggest(find, offset == 0 ? GST_TYPE_FIND_MAXIMUM : GST_TYPE_FIND_LIKELY,
                                  caps);
            return;
        }
    }
}

static gboolean register_elements(GstPlugin *plugin)
{
    GstCaps *recording = gst_caps_new_empty_simple(GST_NZ_RECORDING_MEDIA_TYPE);

    GST_DEBUG_CATEGORY_INIT(gst_nz_debug, "nonzero", 0, "The nonzero elements");
    return gst_element_register(plugin, "nzcompact", GST_RANK_NONE, gst_nz_compact_get_type()) &&
           gst_element_register(plugin, "nzannotate", GST_RANK_NONE, gst_nz_annotate_get_type()) &&
           gst_element_register(plugin, "nzoverlay", GST_RANK_NONE, gst_nz_overlay_get_type()) &&
           gst_element_register(plugin, "nzblobs", GST_RANK_NONE, gst_nz_blobs_get_type()) &&
           gst_element_register(plugin, "nzexpand", GST_RANK_NONE, gst_nz_expand_get_type()) &&
           gst_element_register(plugin, "nzv4l2src", GST_RANK_NONE, gst_nz_v4l2_src_get_type()) &&
           gst_element_register(plugin, "nzparse", GST_RANK_PRIMARY, gst_nz_parse_get_type()) &&
           gst_type_find_register(plugin, GST_NZ_RECORDING_MEDIA_TYPE, GST_RANK_PRIMARY, find_type,
                                  "nz", recording, recording, (GDestroyNotify)gst_caps_unref);
}

#define PACKAGE "nonzero"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, nonzero,
                  "Turns frames into ordered lists of the pixels that matter", register_elements,
                  NZ_VERSION, "MIT/X11", PACKAGE, "Unknown package origin")
