/* A decoded frame as an image: where it lies if the library has its layout, and else repacked. */
#pragma once

#include "io/read/video/movie.h"

#include <libavutil/frame.h>

/** What a frame does not tell of how it was stored. */
typedef struct nzio_coding {
    int bits; /**< Of each sample, or 0. Some decoders stretch them to 8 or 16. */
    bool is_picture;
    bool has_floats; /**< FFmpeg 3 turns OpenEXR's into integers. */
} nzio_coding;

/**
 * Sets the `image` of a cleared page, which may point into `frame`. A video's palette is applied,
 * since its indices need not mean the same from frame to frame; a picture's follows `reading`.
 */
bool nzio_view_frame(AVFrame *frame, nzio_coding coding, const nzio_reading *reading,
                     nzio_page *page, GError **error);
