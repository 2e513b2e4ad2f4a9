/* Text and axes, drawn with cairo. */
#pragma once

#include <cairo.h>
#include <stdbool.h>

typedef struct chart_axis {
    double from, to; /**< The values at the left and right, or the bottom and top. */
    const char *label;
    bool whole; /**< Ticks fall on whole numbers only. */
} chart_axis;

/** A rectangle of the picture, and the values that it stands for. */
typedef struct chart {
    double left, top, width, height;
    chart_axis x, y;
} chart;

typedef enum chart_align {
    CHART_LEFT = 0,
    CHART_CENTRE = 1,
    CHART_RIGHT = 2,
} chart_align;

/** `y` is the baseline. Text above the size of labels is bold. */
void chart_text(cairo_t *cairo, double x, double y, chart_align align, double size,
                const char *text);

#define CHART_LABEL_SIZE 13
#define CHART_HEADING_SIZE 15

double chart_x(const chart *area, double value);
double chart_y(const chart *area, double value);

/** Draws the heading, the ticks and the labels, and grid lines if asked. */
void chart_axes(cairo_t *cairo, const chart *area, const char *heading, bool grid);
