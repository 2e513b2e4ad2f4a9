/* nonzero lattice: how many points each matrix maps onto the integer lattice. */
#include "cli/support/progress.h"
#include "cli/support/reduction.h"
#include "io/file/source.h"

#include <nonzero/lattice.h>
#include <string.h>

/* Only so many matrices of a mapped file are in memory at a time. */
#define SLICE_MATRICES 65536
#define CELLS 9

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nz_lattice, nz_lattice_destroy)

static bool read_matrices(const char *path, cli_reals *matrices, GError **error)
{
    if (!cli_reals_read(path, matrices, error))
        return false;
    const size_t axes = matrices->extent.axes;
    const uint64_t *shape = matrices->extent.lengths;
    bool is_square = (axes == 2 || axes == 3) && shape[axes - 1] == 3 && shape[axes - 2] == 3;
    return is_square || (axes == 2 && shape[1] == CELLS) ||
           cli_reals_refuse(path, matrices, "matrices are (N, 3, 3), (N, 9) or one (3, 3)", error);
}

static nz_status score_slices(nz_lattice *lattice, const cli_reals *matrices, double tolerance,
                              uint32_t *scores)
{
    const uint64_t all = matrices->extent.count / CELLS;
    nz_status status = NZ_OK;
    for (uint64_t first = 0; first < all && status == NZ_OK; first += SLICE_MATRICES) {
        uint64_t count = MIN(all - first, SLICE_MATRICES);
        cli_stretch stretch = {(double)first / (double)all, (double)count / (double)all};
        status = nz_lattice_run(lattice, matrices->numbers + first * CELLS * matrices->type,
                                matrices->type, count, tolerance, scores + first,
                                cli_follow_stretch, &stretch);
        nzio_source_release(matrices->source);
    }
    cli_progress_erase();
    /* Given them all, the library refuses at once, and counts the bad matrix from the first. */
    if (status == NZ_ERROR_ARGUMENT)
        return nz_lattice_run(lattice, matrices->numbers, matrices->type, all, tolerance, scores,
                              NULL, NULL);
    return status;
}

static char *describe_scores(const uint32_t *scores, uint64_t count, uint64_t point_count)
{
    if (count == 0)
        return g_strdup("scored no matrices");
    uint64_t best = 0;
    for (uint64_t i = 1; i < count; i++)
        best = scores[i] > scores[best] ? i : best;
    return g_strdup_printf(
        "scored %s matrices by %s points (the best is matrix %" G_GUINT64_FORMAT ", with %s)",
        cli_count(count).text, cli_count(point_count).text, best, cli_count(scores[best]).text);
}

static bool score_matrices(const cli_args *args, nz_lattice *lattice, uint64_t point_count,
                           double tolerance, GError **error)
{
    g_auto(cli_reals) matrices = {0};
    if (!read_matrices(args->inputs[1], &matrices, error))
        return false;
    const uint64_t count = matrices.extent.count / CELLS;
    g_autofree uint32_t *scores = nzio_allocate(count, sizeof *scores, error);
    if (!scores)
        return false;

    gint64 start_us = g_get_monotonic_time();
    cli_catch_interrupts();
    nz_status status = score_slices(lattice, &matrices, tolerance, scores);
    if (status == NZ_ERROR_ARGUMENT)
        return cli_check_file(args->inputs[1], status, error);
    cli_column column = {"matrix", "score", NZIO_CELL_UINT32, scores, count};
    if (!cli_check(status, error) || !cli_column_save(args, args->inputs, &column, error))
        return false;
    g_autofree char *work = describe_scores(scores, count, point_count);
    cli_say_reduced(work, start_us, nz_lattice_backend(lattice), nz_lattice_fallback(lattice),
                    nz_lattice_plan(lattice));
    return true;
}

static bool run_lattice(const cli_args *args, GError **error)
{
    double tolerance = 0;
    if (!cli_number(args, "tolerance", &tolerance, error) ||
        !cli_take_reduction_options(args, error))
        return false;
    if (tolerance <= 0)
        return CLI_WRONG_USAGE(error, "--tolerance is %g but must be above 0", tolerance);
    if (strcmp(args->inputs[0], "-") == 0 && strcmp(args->inputs[1], "-") == 0)
        return CLI_WRONG_USAGE(error, "only one of POINTS and MATRICES can be standard input");

    g_auto(cli_reals) points = {0};
    g_autoptr(nz_lattice) lattice = NULL;
    if (!cli_column_check(args, args->inputs, error) ||
        !cli_reals_read_points(args->inputs[0], &points, error))
        return false;
    const uint64_t *shape = points.extent.lengths;
    return cli_check(nz_lattice_create(shape[0], args->settings, &lattice), error) &&
           cli_check_file(args->inputs[0],
                          nz_lattice_set_points(lattice, points.numbers, points.type, shape[0],
                                                (uint32_t)shape[1], 0),
                          error) &&
           score_matrices(args, lattice, shape[0], tolerance, error);
}

const cli_command cli_lattice = {
    .name = "lattice",
    .summary = "count the points that each matrix maps onto the integer lattice",
    .description = "For each 3x3 matrix M, counts the points p for which M p lies at a Euclidean "
                   "distance under T from an integer vector. The counts are those of float64 "
                   "arithmetic on every back end.\n"
                   "Both inputs are .npy or CSV arrays. POINTS is N x 3, or N x 2 for (x, y, 1), "
                   "or a CSV file with columns headed x, y and perhaps z. "
                   "MATRICES is M x 3 x 3, or M x 9 with each matrix in row-major order.",
    .example = "spots.npy matrices.npy --tolerance 0.01 -o scores.npy",
    .operands = {"POINTS", "MATRICES"},
    .options = {{"tolerance", "T", "How near to an integer vector a point must land",
                 .required = true},
                {"output", "OUT", "A .npy, .csv or .jsonl file, or - for CSV on standard output",
                 'o', .required = true},
                CLI_COLUMN_FORMAT_OPTION,
                CLI_REDUCTION_OPTIONS},
    .run = run_lattice,
};
