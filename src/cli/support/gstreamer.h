/* GStreamer, with the plugin that belongs to this copy of the command. */
#pragma once

#include "cli/support/report.h"

#include <gst/gst.h>

/**
 * Initialises GStreamer and loads the plugin: the one built or installed beside the command, else
 * one in GStreamer's own search path. Returns its file, valid for good, or NULL.
 */
const char *cli_load_plugin(GError **error);

/** A new element, owned by `bin`. If there is none, the error names what to install. */
GstElement *cli_add_element(GstBin *bin, const char *factory, GError **error);
