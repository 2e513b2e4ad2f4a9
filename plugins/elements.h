/* The plugin's elements, and what all of them share. */
#ifndef GST_NZ_ELEMENTS_H
#define GST_NZ_ELEMENTS_H

#include <gst/gst.h>
#include <nonzero/gst.h>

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

/** The author in each element's metadata. */
#define GST_NZ_AUTHOR "The nonzero project"

/** Asks a pool for buffers that already carry a capture-time meta, in which 0 means none. */
#define GST_NZ_POOL_OPTION_CAPTURE_TIME "GstBufferPoolOptionNzCaptureTime"

/** Posts an error or a warning whose one line, formatted, is all there is to say. */
#define GST_NZ_FAIL(element, domain, code, ...)                                                    \
    GST_ELEMENT_ERROR(element, domain, code, (__VA_ARGS__), (NULL))
#define GST_NZ_WARN(element, domain, code, ...)                                                    \
    GST_ELEMENT_WARNING(element, domain, code, (__VA_ARGS__), (NULL))

/** Adds the template of an always-present pad named "sink" or "src". Takes over `caps`. */
void gst_nz_add_pad_template(GstElementClass *element_class, GstPadDirection direction,
                             GstCaps *caps);

/** Installs a read-only guint64 property. Its name and help must last for good. */
void gst_nz_install_counter(GObjectClass *object_class, guint id, const char *name,
                            const char *help);

GST_DEBUG_CATEGORY_EXTERN(gst_nz_debug);
#define GST_CAT_DEFAULT gst_nz_debug

#endif
