/* Encodes pictures as a video, with GStreamer. */
#pragma once

#include "io/write/output.h"

#include <cairo.h>
#include <stdbool.h>

#define CLI_FILM_EXTENSIONS ".mp4, .mkv, .avi or .webm"

typedef struct cli_film cli_film;

bool cli_film_knows(const char *path);

/** `path` is borrowed, and picks the format. Nothing reaches `output` before the end. */
cli_film *cli_film_start(const char *path, nzio_output *output, GError **error);

/** The first picture sets the size, and the rate by its duration, which may be unknown. */
bool cli_film_add(cli_film *film, cairo_surface_t *picture, gint64 duration_ns, GError **error);
bool cli_film_finish(cli_film *film, GError **error);
void cli_film_free(cli_film *film);
