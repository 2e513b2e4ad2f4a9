/* A picture of a run, gathered in constant memory: points a frame, and where they fell. */
#pragma once

#include "io/write/output.h"

#include <cairo.h>
#include <nonzero/record.h>

#define CLI_PLOT_SPANS 1024
#define CLI_PLOT_CELLS 512

/** Consecutive frames that share a place on the time axis. */
typedef struct cli_plot_span {
    int64_t time_ns; /**< Of the first. */
    uint64_t frames, sum;
    uint32_t fewest, most;
} cli_plot_span;

/** Start it zeroed. When a run or a frame outgrows it, neighbours merge and the shift goes up. */
typedef struct cli_plot {
    uint64_t frames, points;
    unsigned span_shift; /**< A span covers 2^span_shift frames. */
    cli_plot_span spans[CLI_PLOT_SPANS];

    uint32_t width, height; /**< The largest of any frame. */
    unsigned cell_shift;    /**< A cell is 2^cell_shift pixels a side. */
    uint64_t cells[CLI_PLOT_CELLS][CLI_PLOT_CELLS];
} cli_plot;

void cli_plot_add(cli_plot *plot, const nz_record *record);

/** Writes it as a PNG. There must have been a frame. */
bool cli_plot_draw(const cli_plot *plot, const char *title, nzio_output *output, GError **error);

bool cli_write_png(cairo_surface_t *surface, nzio_output *output, GError **error);
