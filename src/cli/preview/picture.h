/* A frame as a picture that can be seen, with what was kept drawn on it. */
#pragma once

#include "cli/support/samples.h"
#include "io/write/contrast.h"

#include <cairo.h>
#include <nonzero/record.h>

/** Start it zeroed, but for `settings`. */
typedef struct cli_picture {
    const nz_settings *settings;
    cli_channels channels;
    nzio_contrast contrast; /**< Chosen once for each shape, so that a video does not flicker. */
    cairo_surface_t *surface;
} cli_picture;

bool cli_picture_show(cli_picture *picture, const nz_image *frame, GError **error);

/** Draws that frame's points and, if `result` holds them, its blobs. */
void cli_picture_mark(cli_picture *picture, const nz_points *points, const nz_record *result);

void cli_picture_clear(cli_picture *picture);
