/* Splits images that follow one another in a pipe or an MJPEG file, without decoding them. */
#pragma once

#include "cli/replay/input.h"
#include "io/file/source.h"

/**
 * Reads the next image; `*image` is NULL after the last. `pending` starts empty and keeps the bytes
 * read ahead. A TIFF or FITS file does not mark its end, so it takes the rest of the input.
 */
bool replay_next_image(replay_input *input, nzio_gathered *pending, GBytes **image, GError **error);
