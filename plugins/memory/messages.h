/* How every part of the plugin logs, warns and fails. */
#pragma once

#include <gst/gst.h>

/** Posts an error or a warning whose one line, formatted, is all there is to say. */
#define GST_NZ_FAIL(element, domain, code, ...)                                                    \
    GST_ELEMENT_ERROR(element, domain, code, (__VA_ARGS__), (NULL))
#define GST_NZ_WARN(element, domain, code, ...)                                                    \
    GST_ELEMENT_WARNING(element, domain, code, (__VA_ARGS__), (NULL))

GST_DEBUG_CATEGORY_EXTERN(gst_nz_debug);
#define GST_CAT_DEFAULT gst_nz_debug
