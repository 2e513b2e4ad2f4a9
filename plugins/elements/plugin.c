/* The plugin's entry. It leaves CUDA alone: the registry scans plugins in a forked child. */
#include "plugins/elements/parse/typefind.h"
#include "plugins/memory/messages.h"

GType gst_nz_compact_get_type(void);
GType gst_nz_annotate_get_type(void);
GType gst_nz_overlay_get_type(void);
GType gst_nz_blobs_get_type(void);
GType gst_nz_expand_get_type(void);
GType gst_nz_v4l2_src_get_type(void);
GType gst_nz_parse_get_type(void);

GST_DEBUG_CATEGORY(gst_nz_debug);

static gboolean register_elements(GstPlugin *plugin)
{
    GST_DEBUG_CATEGORY_INIT(gst_nz_debug, "nonzero", 0, "The nonzero elements");
    return gst_element_register(plugin, "nzcompact", GST_RANK_NONE, gst_nz_compact_get_type()) &&
           gst_element_register(plugin, "nzannotate", GST_RANK_NONE, gst_nz_annotate_get_type()) &&
           gst_element_register(plugin, "nzoverlay", GST_RANK_NONE, gst_nz_overlay_get_type()) &&
           gst_element_register(plugin, "nzblobs", GST_RANK_NONE, gst_nz_blobs_get_type()) &&
           gst_element_register(plugin, "nzexpand", GST_RANK_NONE, gst_nz_expand_get_type()) &&
           gst_element_register(plugin, "nzv4l2src", GST_RANK_NONE, gst_nz_v4l2_src_get_type()) &&
           gst_element_register(plugin, "nzparse", GST_RANK_PRIMARY, gst_nz_parse_get_type()) &&
           gst_nz_recording_type_register(plugin);
}

#define PACKAGE "nonzero"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, nonzero,
                  "Turns frames into ordered lists of the pixels that matter", register_elements,
                  NZ_VERSION, "MIT/X11", PACKAGE, "Unknown package origin")
