/* What GStreamer's demuxers and decoders need in order to give every frame, and then to end. */
#pragma once

#include <gst/gst.h>

/** Adjusts each element that `decodebin` picks. */
void replay_mend_elements(GstElement *decodebin);
