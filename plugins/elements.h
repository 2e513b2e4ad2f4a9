/* The plugin's elements, and what all of them share. */
#ifndef GST_NZ_ELEMENTS_H
#define GST_NZ_ELEMENTS_H

#include <gst/gst.h>
#include <nonzero/gst.h>

/* One line an element. Its file defines gst_nz_NAME_register(). */
// clang-format off
#define GST_NZ_ELEMENTS(X) \
    /* The end of the list. */
// clang-format on

#define GST_NZ_DECLARE_REGISTER(name) gboolean gst_nz_##name##_register(GstPlugin *plugin);
GST_NZ_ELEMENTS(GST_NZ_DECLARE_REGISTER)

/** The author in each element's metadata. */
#define GST_NZ_AUTHOR "The nonzero project"

GST_DEBUG_CATEGORY_EXTERN(gst_nz_debug);
#define GST_CAT_DEFAULT gst_nz_debug

#endif
