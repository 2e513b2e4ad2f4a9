/* Makes a class of colours from rectangles of a frame. */
#pragma once

#include "cli/support/samples.h"

typedef struct cli_rectangle {
    uint32_t x, y, width, height;
} cli_rectangle;

/** Reads X,Y,W,H. */
bool cli_rectangle_parse(const char *text, cli_rectangle *rectangle);

/**
 * The class of what the `samples` show, of which there must be one; each widens it. Where one shows
 * a coloured thing on a duller ground, it goes by the thing. The class is then narrowed, as far as
 * that shuts out a larger share of the `backgrounds` than of the samples.
 */
bool cli_pick(const cli_channels *frame, const cli_rectangle *samples, size_t sample_count,
              const cli_rectangle *backgrounds, size_t background_count, nz_class *picked,
              GError **error);

/** The same, but the samples widen the range of `start`, unless that is NULL. */
bool cli_pick_from(const nz_class *start, const cli_channels *frame, const cli_rectangle *samples,
                   size_t sample_count, const cli_rectangle *backgrounds, size_t background_count,
                   nz_class *picked, GError **error);

/** How many pixels of a rectangle within the frame lie in a class. */
uint64_t cli_count_class(const cli_channels *frame, const nz_class *colours, cli_rectangle area);

/** As `classes` takes it, with no name. */
cli_text cli_class_text(const nz_class *colours);
