/* A decoded frame as an image: where it lies if the library has its layout, and else repacked. */
#pragma once

#include "io/read/samples/page.h"

#include <libavutil/frame.h>

/**
 * Sets the `image` of a cleared page, which may point into `frame`. A video's palette is applied,
 * since its indices need not mean the same from frame to frame; a picture's follows `reading`.
 */
bool nzio_view_frame(AVFrame *frame, bool is_picture, const nzio_reading *reading, nzio_page *page,
                     GError **error);
