/* The plugin's elements. */
#pragma once

#include "plugins/base/element_class.h"

/* One line an element. Its file defines gst_nz_NAME_register(). */
// clang-format off
#define GST_NZ_ELEMENTS(X) \
    X(compact) \
    X(annotate) \
    X(overlay) \
    X(blobs) \
    X(expand) \
    X(v4l2src) \
    X(parse) \
    /* The end of the list. */
// clang-format on

#define GST_NZ_DECLARE_REGISTER(name) gboolean gst_nz_##name##_register(GstPlugin *plugin);
GST_NZ_ELEMENTS(GST_NZ_DECLARE_REGISTER)
