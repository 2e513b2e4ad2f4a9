/* Draws the plot: the counts over time above, the heat map below. */
#include "cli/plot/chart.h"
#include "cli/plot/plot.h"
#include "cli/support/report.h"

#include <math.h>

enum {
    PICTURE_WIDTH = 1000,
    LEFT = 100,
    COUNTS_TOP = 116,
    COUNTS_WIDTH = 860,
    COUNTS_HEIGHT = 190,
    MAP_TOP = 406,
    MAP_MOST_WIDTH = 750,
    MAP_MOST_HEIGHT = 620,
    MAP_LEAST_SIDE = 120,
    BOTTOM_MARGIN = 64,
    LEGEND_WIDTH = 16,
    MOST_DOTS = 60,
    MOST_TITLE_CHARACTERS = 64,
};

typedef struct colour {
    double red, green, blue;
} colour;

static const colour line_colour = {0.12, 0.38, 0.72};

static size_t span_count(const cli_plot *plot)
{
    return (size_t)((plot->frames - 1) >> plot->span_shift) + 1;
}

/* Images have no times, and a stream's may jump back. Frame numbers serve then. */
static bool times_rise(const cli_plot *plot)
{
    for (size_t i = 1; i < span_count(plot); i++)
        if (plot->spans[i].time_ns <= plot->spans[i - 1].time_ns)
            return false;
    return plot->frames > 1 && plot->spans[0].time_ns != NZ_TIME_NONE;
}

static double span_place(const cli_plot *plot, size_t index, bool timed)
{
    return timed ? (double)plot->spans[index].time_ns / 1e9
                 : (double)((uint64_t)index << plot->span_shift);
}

static double span_mean(const cli_plot_span *span)
{
    return (double)span->sum / (double)span->frames;
}

static chart counts_chart(const cli_plot *plot, bool timed)
{
    uint32_t most = 1;
    for (size_t i = 0; i < span_count(plot); i++)
        most = MAX(most, plot->spans[i].most);
    double margin = plot->frames == 1 ? 0.5 : 0;
    return (chart){
        LEFT,
        COUNTS_TOP,
        COUNTS_WIDTH,
        COUNTS_HEIGHT,
        {span_place(plot, 0, timed) - margin,
         span_place(plot, span_count(plot) - 1, timed) + margin, timed ? "time (s)" : "frame",
         !timed},
        {0, most * 1.08, NULL, true},
    };
}

static void draw_counts(cairo_t *cairo, const cli_plot *plot)
{
    bool timed = times_rise(plot), merged = plot->span_shift > 0;
    size_t count = span_count(plot);
    chart area = counts_chart(plot, timed);
    g_autofree char *heading =
        merged ? g_strdup_printf("Points a frame (mean and range of each %s)",
                                 cli_count(UINT64_C(1) << plot->span_shift).text)
               : g_strdup("Points a frame");
    chart_axes(cairo, &area, heading, true);

    double x[CLI_PLOT_SPANS];
    for (size_t i = 0; i < count; i++) {
        x[i] = chart_x(&area, span_place(plot, i, timed));
        cairo_line_to(cairo, x[i], chart_y(&area, plot->spans[i].most));
    }
    for (size_t i = count; i-- > 0;)
        cairo_line_to(cairo, x[i], chart_y(&area, merged ? plot->spans[i].fewest : 0));
    cairo_set_source_rgba(cairo, line_colour.red, line_colour.green, line_colour.blue,
                          merged ? 0.35 : 0.12);
    cairo_fill(cairo);

    cairo_set_source_rgb(cairo, line_colour.red, line_colour.green, line_colour.blue);
    cairo_set_line_width(cairo, 1.5);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    for (size_t i = 0; i < count; i++)
        cairo_line_to(cairo, x[i], chart_y(&area, span_mean(&plot->spans[i])));
    cairo_stroke(cairo);
    for (size_t i = 0; count <= MOST_DOTS && i < count; i++) {
        cairo_arc(cairo, x[i], chart_y(&area, span_mean(&plot->spans[i])), 3.5, 0, 2 * G_PI);
        cairo_fill(cairo);
    }
}

/* Lightness rises all the way, and even the coldest colour stands out against an empty cell. */
static void set_heat(cairo_t *cairo, double heat)
{
    static const colour stops[] = {{0.24, 0.16, 0.56},
                                   {0.62, 0.18, 0.56},
                                   {0.92, 0.36, 0.30},
                                   {0.99, 0.70, 0.16},
                                   {1.00, 1.00, 0.78}};
    const size_t last = G_N_ELEMENTS(stops) - 1;
    size_t below = MIN((size_t)(heat * (double)last), last - 1);
    double part = heat * (double)last - (double)below;
    const colour *from = &stops[below], *to = &stops[below + 1];
    cairo_set_source_rgb(cairo, from->red + (to->red - from->red) * part,
                         from->green + (to->green - from->green) * part,
                         from->blue + (to->blue - from->blue) * part);
}

static double heat_of(uint64_t count, uint64_t most)
{
    return most > 1 ? log((double)count) / log((double)most) : 1;
}

static void draw_legend(cairo_t *cairo, const chart *map, uint64_t most)
{
    double left = map->left + map->width + 18;
    for (int row = 0; row < (int)map->height; row++) {
        set_heat(cairo, most > 1 ? 1 - row / map->height : 1);
        cairo_rectangle(cairo, left, map->top + row, LEGEND_WIDTH, 1);
        cairo_fill(cairo);
    }
    double text_left = left + LEGEND_WIDTH + 6, last_y = INFINITY;
    chart_text(cairo, text_left, map->top + 5, CHART_LEFT, CHART_LABEL_SIZE, cli_count(most).text);
    for (uint64_t count = 1; count < most; count *= 10) {
        double y = map->top + map->height * (1 - heat_of(count, most));
        if (y - map->top < 18 || last_y - y < 18)
            continue;
        chart_text(cairo, text_left, y + 5, CHART_LEFT, CHART_LABEL_SIZE, cli_count(count).text);
        last_y = y;
    }
}

static chart map_chart(const cli_plot *plot)
{
    double scale =
        fmin((double)MAP_MOST_WIDTH / plot->width, (double)MAP_MOST_HEIGHT / plot->height);
    return (chart){
        LEFT,
        MAP_TOP,
        fmax(round(plot->width * scale), MAP_LEAST_SIDE),
        fmax(round(plot->height * scale), MAP_LEAST_SIDE),
        {0, plot->width, "x (pixels)", true},
        {plot->height, 0, NULL, true},
    };
}

/* `grow` widens each cell by that many pixels of the picture on every side. */
static void draw_cells(cairo_t *cairo, const cli_plot *plot, const chart *map, uint64_t most,
                       double grow)
{
    double side = ldexp(1, (int)plot->cell_shift);
    for (int y = 0; y < CLI_PLOT_CELLS; y++)
        for (int x = 0; x < CLI_PLOT_CELLS; x++) {
            if (plot->cells[y][x] == 0)
                continue;
            double left = round(chart_x(map, x * side)), top = round(chart_y(map, y * side));
            double right = round(chart_x(map, (x + 1) * side));
            double bottom = round(chart_y(map, (y + 1) * side));
            set_heat(cairo, heat_of(plot->cells[y][x], most));
            cairo_rectangle(cairo, left - grow, top - grow, right - left + 2 * grow,
                            bottom - top + 2 * grow);
            cairo_fill(cairo);
        }
}

static void draw_map(cairo_t *cairo, const cli_plot *plot, const chart *map)
{
    uint64_t most = 0, lit = 0;
    for (size_t y = 0; y < CLI_PLOT_CELLS; y++)
        for (size_t x = 0; x < CLI_PLOT_CELLS; x++) {
            most = MAX(most, plot->cells[y][x]);
            lit += plot->cells[y][x] > 0;
        }
    unsigned side = 1U << plot->cell_shift;
    g_autofree char *heading =
        g_strdup_printf("Where they fell (points in each %u\u00d7%u cell, log scale)", side, side);
    chart_axes(cairo, map, heading, false);

    cairo_save(cairo);
    cairo_rectangle(cairo, map->left, map->top, map->width, map->height);
    cairo_clip(cairo);
    cairo_set_source_rgb(cairo, 0.03, 0.03, 0.07);
    cairo_paint(cairo);
    /* A few lone cells would be lost in the dark at their true size. */
    if (lit < 2000)
        draw_cells(cairo, plot, map, most, lit < 200 ? 2 : 1);
    draw_cells(cairo, plot, map, most, 0);
    cairo_restore(cairo);
    if (most > 0)
        draw_legend(cairo, map, most);
}

static void draw_title(cairo_t *cairo, const cli_plot *plot, const char *title)
{
    g_autofree char *valid = g_utf8_make_valid(title, -1);
    glong excess = g_utf8_strlen(valid, -1) - MOST_TITLE_CHARACTERS;
    g_autofree char *shown = g_strconcat(excess > 0 ? "\u2026" : "",
                                         g_utf8_offset_to_pointer(valid, MAX(excess, 0)), NULL);
    g_autofree char *totals = g_strdup_printf(
        "%s frame%s of %u\u00d7%u, %s points", cli_count(plot->frames).text,
        plot->frames == 1 ? "" : "s", plot->width, plot->height, cli_count(plot->points).text);
    chart_text(cairo, LEFT, 42, CHART_LEFT, 21, shown);
    chart_text(cairo, LEFT, 64, CHART_LEFT, CHART_LABEL_SIZE, totals);
}

static cairo_status_t append_bytes(void *png, const unsigned char *bytes, unsigned size)
{
    g_byte_array_append(png, bytes, size);
    return CAIRO_STATUS_SUCCESS;
}

bool cli_write_png(cairo_surface_t *surface, nzio_output *output, GError **error)
{
    g_autoptr(GByteArray) png = g_byte_array_new();
    cairo_status_t status = cairo_surface_write_to_png_stream(surface, append_bytes, png);
    if (status != CAIRO_STATUS_SUCCESS)
        return NZIO_FAIL(error, NZ_ERROR_MEMORY, "cannot make a PNG: %s",
                         cairo_status_to_string(status));
    return nzio_output_write(output, png->data, png->len, error);
}

bool cli_plot_draw(const cli_plot *plot, const char *title, nzio_output *output, GError **error)
{
    chart map = map_chart(plot);
    cairo_surface_t *surface = cairo_image_surface_create(
        CAIRO_FORMAT_RGB24, PICTURE_WIDTH, (int)(map.top + map.height) + BOTTOM_MARGIN);
    cairo_t *cairo = cairo_create(surface);
    cairo_set_source_rgb(cairo, 1, 1, 1);
    cairo_paint(cairo);
    draw_title(cairo, plot, title);
    draw_counts(cairo, plot);
    draw_map(cairo, plot, &map);

    cairo_status_t status = cairo_status(cairo);
    bool done = status == CAIRO_STATUS_SUCCESS
                    ? cli_write_png(surface, output, error)
                    : NZIO_FAIL(error, NZ_ERROR_MEMORY, "cannot draw the plot: %s",
                                cairo_status_to_string(status));
    cairo_destroy(cairo);
    cairo_surface_destroy(surface);
    return done;
}
