#include "cli/plot/plot.h"

#include "lib/record/items.h"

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

    for (uint32_t i = 0, x, y; i < points->count; i++) {
        nz_list_position(points, i, &x, &y);
        plot->cells[y >> plot->cell_shift][x >> plot->cell_shift]++;
    }
}

void cli_plot_add(cli_plot *plot, const nz_record *record)
{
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
