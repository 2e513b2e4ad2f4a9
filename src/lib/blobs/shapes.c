#include "lib/blobs/shapes.h"

#include "lib/blobs/runs.h"

#define EXTREMES 8

__extension__ typedef __int128 wide;

static const struct {
    int x, y;
} outwards[EXTREMES] = {{-1, 0}, {-1, -1}, {0, -1}, {1, -1}, {1, 0}, {1, 1}, {0, 1}, {-1, 1}};

/* 0 + 1 + 4 + ..., for the whole numbers below `end`. */
static uint64_t squares_below(uint64_t end)
{
    return end * (end - 1) * (2 * end - 1) / 6;
}

static void add_moments(nz_moments *sums, nz_run run)
{
    const uint64_t length = run.right - run.left + 1, y = run.y;
    const uint64_t x = length * ((uint64_t)run.left + run.right) / 2;
    sums->count += length;
    sums->x += x;
    sums->y += length * y;
    sums->xx += squares_below(run.right + 1U) - squares_below(run.left);
    sums->xy += x * y;
    sums->yy += length * y * y;
}

static void push_extremes(nz_xy *extremes, nz_run run, bool is_first)
{
    for (int i = 0; i < EXTREMES; i++) {
        nz_xy end = {(uint16_t)(outwards[i].x > 0 ? run.right : run.left), (uint16_t)run.y};
        if (is_first ||
            outwards[i].x * (end.x - extremes[i].x) + outwards[i].y * (end.y - extremes[i].y) > 0)
            extremes[i] = end;
    }
}

/* The covariance, times the count squared, is exact: where a blob lies cannot change its shape. */
static void find_axes(nz_blob_shape *shape, const nz_moments *sums)
{
    const wide count = sums->count, x = sums->x, y = sums->y;
    const wide xx = count * sums->xx - x * x, yy = count * sums->yy - y * y;
    const double across = (double)(2 * (count * sums->xy - x * y)), along = (double)(xx - yy);
    const double trace = (double)(xx + yy), gap = hypot(along, across);
    const double angle = atan2(across, along) / M_PI * 90;

    shape->angle = fmod(angle < 0 ? angle + 180 : angle, 180);
    shape->major = 4 * sqrt((trace + gap) / 2) / (double)sums->count;
    shape->minor = 4 * sqrt(fmax(trace - gap, 0) / 2) / (double)sums->count;
    shape->reserved = 0;
}

void nz_measure_shapes(nz_nodes nodes, nz_moments *moments, nz_blob_shape *shapes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        moments[i] = (nz_moments){0};
    for (uint32_t i = 0; i < nodes.count; i++) {
        const uint32_t slot = nodes.slots[i];
        if (slot >= count)
            continue;
        push_extremes(shapes[slot].extremes, nz_run_between(nodes.runs[i]),
                      moments[slot].count == 0);
        add_moments(&moments[slot], nz_run_between(nodes.runs[i]));
    }
    for (uint32_t i = 0; i < count; i++)
        find_axes(&shapes[i], &moments[i]);
}
