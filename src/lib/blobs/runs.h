/* Reads a list, or an image's non-zero samples, as runs: points side by side in one row. */
#pragma once

#include "lib/record/items.h"
#include "lib/rule/run_list.h"

#include <math.h>

typedef struct nz_run {
    uint32_t y, left, right; /* inclusive */
} nz_run;

NZ_INLINE nz_run nz_run_between(nz_run_ends ends)
{
    return (nz_run){nz_row_of(ends.first), nz_column_of(ends.first), nz_column_of(ends.last)};
}

typedef struct nz_run_reader {
    nz_points list; /* of an image: its size and type, with `values` at its first sample */
    bool is_image;
    bool is_by_value;       /* a run then ends where the value changes; set it before reading */
    ptrdiff_t stride, step; /* in bytes; a list has no stride */
    uint32_t next;          /* the list's next point, or the image's next column */
    uint32_t row;           /* the image's current one */
    uint64_t least_key;     /* the earliest place that the list's next point may have */
    uint32_t scanned;       /* how many of its points have been searched for the ends of runs */
    uint64_t ends;          /* a bit for each of the last 64 of those that ends a run yet to come */
} nz_run_reader;

/* Refuses a list with no coordinates, or with types that are unknown. */
nz_status nz_list_check(const nz_points *list);

nz_status nz_runs_of_list(const nz_points *list, nz_run_reader *reader);
nz_status nz_runs_of_image(const nz_image *image, nz_run_reader *reader);

/* Reads up to `room` runs; a count of 0 is the end. Refuses points out of order or of the frame. */
nz_status nz_runs_read(nz_run_reader *reader, nz_run *runs, uint32_t room, uint32_t *count);

/* The first value of `run`, before which there are `points_before` points. */
NZ_INLINE const uint8_t *nz_run_values(const nz_run_reader *reader, nz_run run,
                                       uint32_t points_before)
{
    const uint8_t *values = reader->list.values;
    if (reader->is_image)
        return values + run.y * reader->stride + run.left * reader->step;
    return values + points_before * reader->step;
}

/* Whether a weighted mean lies on the pixels that made it. NaN does not. */
NZ_INLINE bool nz_is_on_pixels(double mean, uint32_t first, uint32_t last)
{
    return mean >= first - 0.5 && mean <= last + 0.5;
}
