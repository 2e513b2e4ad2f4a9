/* Lets decodebin and gst-typefind-1.0 recognise a recording. */
#pragma once

#include <gst/gst.h>

/* Records as a stream of bytes, cut into buffers anywhere. */
#define GST_NZ_RECORDING_MEDIA_TYPE "application/x-nonzero-recording"

gboolean gst_nz_recording_type_register(GstPlugin *plugin);
