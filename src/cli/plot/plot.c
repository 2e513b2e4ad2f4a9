#include "cli/plot/plot.h"

static void merge_span(cli_plot_span *into, const cli_plot_span *later)
{
    if (into->frames == 0) {
        *into = *later;
        return;
    }
    into->frames += later->frames;
    into->sum += later->sum;
    into->fewest = MIN(into->fewest, later->fewest);
    into->most = MAX(into->most, later->most);
}

static void halve_spans(cli_plot *plot)
{
    for (size_t i = 0; i < CLI_PLOT_SPANS; i++) {
        cli_plot_span span = plot->spans[i];
        plot->spans[i] = (cli_plot_span){0};
        merge_span(&plot->spans[i / 2], &span);
    }
    plot->span_shift++;
}

static void halve_cells(cli_plot *plot)
{
    for (size_t y = 0; y < CLI_PLOT_CELLS; y++)
        for (size_t x = 0; x < CLI_PLOT_CELLS; x++) {
            uint64_t count = plot->cells[y][x];
            plot->cells[y][x] = 0;
            plot->cells[y / 2][x / 2] += count;
        }
    plot->cell_shift++;
}

static void add_places(cli_plot *plot, const nz_points *points)
{
    plot->width = MAX(plot->width, points->width);
    plot->height = MAX(plot->height, points->height);
    while ((MAX(plot->width, plot->height) - 1) >> plot->cell_shift >= CLI_PLOT_CELLS)
        halve_cells(plot);

    unsigned shift = plot->cell_shift;
    const nz_xy *places = points->coords;
    const uint32_t *indices = points->coords;
    if (points->coords_type == NZ_COORDS_XY)
        for (uint32_t i = 0; i < points->count; i++)
            plot->cells[places[i].y >> shift][places[i].x >> shift]++;
    else if (points->coords_type == NZ_COORDS_INDEX)
        for (uint32_t i = 0; i < points->count; i++)
            plot->cells[(indices[i] / points->width) >> shift]
                       [(indices[i] % points->width) >> shift]++;
}

void cli_plot_add(void *observer, const nz_record *record)
{
    cli_plot *plot = observer;
    if (plot->frames >> plot->span_shift == CLI_PLOT_SPANS)
        halve_spans(plot);
    uint32_t total = record->points.total;
    cli_plot_span frame = {.time_ns = record->stamp.time_ns,
                           .frames = 1,
                           .sum = total,
                           .fewest = total,
                           .most = total};
    merge_span(&plot->spans[plot->frames >> plot->span_shift], &frame);
    plot->frames++;
    plot->points += total;
    add_places(plot, &record->points);
}
