/* The weighted centre of each row. */
#include "lib/base/error.h"
#include "lib/blobs/runs.h"

#include <nonzero/blobs.h>

#define BATCH_RUNS 256

typedef struct row_totals {
    nz_run span; /* from the row's first point to its last */
    uint32_t count;
    double sum, moment, plain_moment;
} row_totals;

static void write_row(const row_totals *row, double *centroids, double *sums)
{
    if (row->count == 0)
        return;
    double mean = row->moment / row->sum;
    bool is_sound = nz_is_on_pixels(mean, row->span.left, row->span.right);
    centroids[row->span.y] = is_sound ? mean : row->plain_moment / row->count;
    if (sums)
        sums[row->span.y] = row->sum;
}

static void add_to_row(row_totals *row, const nz_run_reader *reader, nz_run run, uint32_t before)
{
    const uint8_t *values = nz_run_values(reader, run, before);
    for (uint32_t x = run.left; x <= run.right; x++) {
        double value =
            nz_value_at(values + (x - run.left) * reader->step, reader->list.sample_type);
        row->sum += value;
        row->moment += value * x;
        row->plain_moment += x;
    }
    row->count += run.right - run.left + 1;
    row->span.right = run.right;
}

static nz_status measure_rows(nz_run_reader *reader, double *centroids, double *sums)
{
    for (uint32_t y = 0; y < reader->list.height; y++) {
        centroids[y] = NAN;
        if (sums)
            sums[y] = 0;
    }
    row_totals row = {.count = 0};
    uint32_t points = 0, count;
    do {
        nz_run runs[BATCH_RUNS];
        NZ_TRY(nz_runs_read(reader, runs, BATCH_RUNS, &count));
        for (const nz_run *run = runs; run < runs + count; run++) {
            if (row.count == 0 || run->y != row.span.y) {
                write_row(&row, centroids, sums);
                row = (row_totals){*run};
            }
            add_to_row(&row, reader, *run, points);
            points += run->right - run->left + 1;
        }
    } while (count);
    write_row(&row, centroids, sums);
    return NZ_OK;
}

nz_status nz_row_centroids(const nz_points *list, double *centroids, double *sums)
{
    NZ_REQUIRE(list);
    NZ_REQUIRE(centroids);
    nz_run_reader reader;
    NZ_TRY(nz_runs_of_list(list, &reader));
    return measure_rows(&reader, centroids, sums);
}

nz_status nz_row_centroids_in_image(const nz_image *image, double *centroids, double *sums)
{
    NZ_REQUIRE(image);
    NZ_REQUIRE(centroids);
    nz_run_reader reader;
    NZ_TRY(nz_runs_of_image(image, &reader));
    return measure_rows(&reader, centroids, sums);
}
