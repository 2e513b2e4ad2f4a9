/* The choice among a container's video tracks. */
#pragma once

#include "io/read/samples/reading.h"

#include <libavformat/avformat.h>

/** As `open` in movie.h. It notes the other tracks and a rotation. Returns NULL on failure. */
AVStream *nzio_choose_track(const AVFormatContext *container, const nzio_reading *reading,
                            int wanted, GError **error);

/** Notes a display matrix, which may be NULL, unless it leaves the picture upright. */
void nzio_note_matrix(const nzio_reading *reading, const void *matrix);
