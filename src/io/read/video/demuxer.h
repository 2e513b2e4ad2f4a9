/* One video track's packets. */
#pragma once

#include "io/read/video/container.h"

/** Opens the container and chooses its track, as `open` in movie.h does. */
bool nzio_demuxer_open(nzio_container *container, nzio_source *source, const nzio_reading *reading,
                       int track, GError **error);

/** Reads the track's next packet. False at the end, with an error unless the input is whole. */
bool nzio_demuxer_next(nzio_container *container, AVPacket *packet, GError **error);

/** As `survey` in movie.h. */
bool nzio_demuxer_survey(nzio_source *source, const nzio_reading *reading, int track,
                         nzio_survey *survey, GError **error);
