/* Makes and refines classes from rectangles of many frames, by keeping the pixels of each. */
#pragma once

#include "cli/support/pick.h"

#define TUNE_MOST_PATCHES 16

/** The samples of one class, as a frame in which they lie one below the other. */
typedef struct tune_board {
    cli_text range; /**< What they gave. A class that has been edited since has no board. */
    nz_class start; /**< The class before them, if it had one. */
    bool has_start;
    cli_channels pixels;
    cli_rectangle patches[2][TUNE_MOST_PATCHES]; /**< Of the thing, then of its background. */
    size_t counts[2];
} tune_board;

/** Start it zeroed. */
typedef struct tune_picker {
    tune_board boards[NZ_MAX_CLASSES];
} tune_picker;

/**
 * Gives a value for `classes`, to free, in which the class at `index` takes in `area` of the frame
 * or, as background, shuts it out. An index past the last adds a class.
 */
char *tune_pick(tune_picker *picker, const nz_settings *settings, const cli_channels *frame,
                cli_rectangle area, size_t index, bool is_background, GError **error);

void tune_picker_clear(tune_picker *picker);
