/* A picture of a run, gathered in constant memory: points a frame, and where they fell. */
#ifndef REPLAY_PLOT_H
#define REPLAY_PLOT_H

#include "io/output.h"

#include <nonzero/record.h>

#define REPLAY_PLOT_SPANS 1024
#define REPLAY_PLOT_CELLS 512

/** Consecutive frames that share a place on the time axis. */
typedef struct replay_span {
    int64_t time_ns; /**< Of the first. */
    uint64_t frames, sum;
    uint32_t fewest, most;
} replay_span;

/** Start it zeroed. When a run or a frame outgrows it, neighbours merge and the shift goes up. */
typedef struct replay_plot {
    uint64_t frames, points;
    unsigned span_shift; /**< A span covers 2^span_shift frames. */
    replay_span spans[REPLAY_PLOT_SPANS];

    uint32_t width, height; /**< The largest of any frame. */
    unsigned cell_shift;    /**< A cell is 2^cell_shift pixels a side. */
    uint64_t cells[REPLAY_PLOT_CELLS][REPLAY_PLOT_CELLS];
} replay_plot;

void replay_plot_add(replay_plot *plot, const nz_record *record);

/** Writes it as a PNG. There must have been a frame. */
bool replay_plot_draw(const replay_plot *plot, const char *title, nz_output *output,
                      GError **error);

#endif
