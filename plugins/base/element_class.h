/* What the classes of all elements share. */
#pragma once

#include "plugins/memory/messages.h"

#include <nonzero/gst.h>

/** The author in each element's metadata. */
#define GST_NZ_AUTHOR "The nonzero project"

/** Adds the template of an always-present pad named "sink" or "src". Takes over `caps`. */
void gst_nz_add_pad_template(GstElementClass *element_class, GstPadDirection direction,
                             GstCaps *caps);

/** Installs a read-only guint64 property. Its name and help must last for good. */
void gst_nz_install_counter(GObjectClass *object_class, guint id, const char *name,
                            const char *help);

/** Posts an error of the library's or the readers', in the domain and code that suit it. */
GstFlowReturn gst_nz_post_error(GstElement *element, nz_status status, const char *message);
