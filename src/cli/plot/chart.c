#include "cli/plot/chart.h"

#include "cli/support/report.h"

#include <math.h>

enum {
    TICK_LENGTH = 5,
    X_TICK_SPACING = 80,
    Y_TICK_SPACING = 40,
};

void chart_text(cairo_t *cairo, double x, double y, chart_align align, double size,
                const char *text)
{
    bool bold = size > CHART_LABEL_SIZE;
    double grey = bold ? 0.1 : 0.3;
    cairo_text_extents_t extents;
    cairo_select_font_face(cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cairo, size);
    cairo_text_extents(cairo, text, &extents);
    cairo_set_source_rgb(cairo, grey, grey, grey);
    cairo_move_to(cairo, round(x - extents.x_advance * align / 2), round(y));
    cairo_show_text(cairo, text);
    cairo_new_path(cairo);
}

static double part_of(const chart_axis *axis, double value)
{
    return (value - axis->from) / (axis->to - axis->from);
}

double chart_x(const chart *area, double value)
{
    return area->left + area->width * part_of(&area->x, value);
}

double chart_y(const chart *area, double value)
{
    return area->top + area->height * (1 - part_of(&area->y, value));
}

/** Tick number i, from `first` to `last`, is at the value i * step. */
typedef struct ticks {
    double step;
    int64_t first, last;
} ticks;

/* The step is 1, 2 or 5 times a power of ten. */
static ticks choose_ticks(const chart_axis *axis, double most)
{
    double least = fabs(axis->to - axis->from) / fmax(most, 1);
    least = axis->whole ? fmax(least, 1) : least;
    double power = pow(10, floor(log10(least)));
    double step = power * (least <= power       ? 1
                           : least <= 2 * power ? 2
                           : least <= 5 * power ? 5
                                                : 10);
    return (ticks){step, (int64_t)ceil(fmin(axis->from, axis->to) / step),
                   (int64_t)floor(fmax(axis->from, axis->to) / step)};
}

static cli_text tick_text(double value, double step)
{
    cli_text text;
    if (step >= 1 && value >= 0)
        return cli_count((uint64_t)llround(value));
    g_snprintf(text.text, sizeof text.text, "%.*f", (int)fmax(-floor(log10(step)), 0), value);
    return text;
}

/* Fills whole pixels, so that the line is sharp. */
static void rule(cairo_t *cairo, double x, double y, double width, double height, double grey)
{
    cairo_set_source_rgb(cairo, grey, grey, grey);
    cairo_rectangle(cairo, round(x), round(y), round(width), round(height));
    cairo_fill(cairo);
}

void chart_axes(cairo_t *cairo, const chart *area, const char *heading, bool grid)
{
    const double axis_grey = 0.55, grid_grey = 0.9;
    double bottom = area->top + area->height;
    ticks up = choose_ticks(&area->y, area->height / Y_TICK_SPACING);
    for (int64_t i = up.first; i <= up.last; i++) {
        double value = (double)i * up.step, y = chart_y(area, value);
        rule(cairo, area->left, y, grid ? area->width : 0, 1, grid_grey);
        rule(cairo, area->left - TICK_LENGTH, y, TICK_LENGTH, 1, axis_grey);
        chart_text(cairo, area->left - 9, y + 5, CHART_RIGHT, CHART_LABEL_SIZE,
                   tick_text(value, up.step).text);
    }
    ticks across = choose_ticks(&area->x, area->width / X_TICK_SPACING);
    for (int64_t i = across.first; i <= across.last; i++) {
        double value = (double)i * across.step, x = chart_x(area, value);
        rule(cairo, x, bottom, 1, TICK_LENGTH, axis_grey);
        chart_text(cairo, x, bottom + 21, CHART_CENTRE, CHART_LABEL_SIZE,
                   tick_text(value, across.step).text);
    }
    rule(cairo, area->left, bottom, area->width, 1, axis_grey);
    chart_text(cairo, area->left + area->width / 2, bottom + 42, CHART_CENTRE, CHART_LABEL_SIZE,
               area->x.label);
    chart_text(cairo, area->left, area->top - 14, CHART_LEFT, CHART_HEADING_SIZE, heading);
}
