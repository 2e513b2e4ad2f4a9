/* A track's frames, with their times. The calls are those of nzio_movies. */
#pragma once

#include "io/read/video/movie.h"

nzio_movie *nzio_movie_open(const nzio_stream *stream, const nzio_reading *reading, int track,
                            GError **error);
bool nzio_movie_next(nzio_movie *movie, nzio_frame *frame, GError **error);
void nzio_movie_note_damage(const nzio_movie *movie, uint64_t frames_used);
/** Accepts NULL. */
void nzio_movie_close(nzio_movie *movie);
