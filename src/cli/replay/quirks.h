/* What GStreamer's demuxers and decoders need in order to give every frame, and then to end. */
#pragma once

#include <gst/gst.h>
#include <stdbool.h>

bool replay_is_libav_demuxer(GstElementFactory *factory);

/** Adjusts each element that `decodebin` picks. `source` is what feeds it. */
void replay_mend_elements(GstElement *decodebin, GstElement *source);
