/* GStreamer, which the command starts only where it needs it. */
#pragma once

#include "cli/support/report.h"

#include <gst/gst.h>

bool cli_start_gstreamer(GError **error);

/** A new element, owned by `bin`. If there is none, the error names what to install. */
GstElement *cli_add_element(GstBin *bin, const char *factory, GError **error);
