/* nonzero pairsum: a sum over all pairs of points. */
#include "cli/support/progress.h"
#include "cli/support/reduction.h"
#include "io/file/source.h"
#include "io/write/decimal.h"

#include <nonzero/pairsum.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nz_pairsum, nz_pairsum_destroy)

typedef struct question {
    double scale, offset, power;
} question;

static bool sum_pairs(const cli_args *args, question q, nz_pairsum *pairsum, uint64_t count,
                      GError **error)
{
    const char *output = cli_value(args, "output");
    g_autofree double *sums = output ? nzio_allocate(count, sizeof *sums, error) : NULL;
    if (output && !sums)
        return false;

    double sum = 0;
    gint64 start_us = g_get_monotonic_time();
    cli_catch_interrupts();
    nz_status status = nz_pairsum_run(pairsum, q.scale, q.offset, q.power, &sum, sums,
                                      cli_follow_stretch, &(cli_stretch){0, 1});
    cli_progress_erase();
    cli_column column = {"point", "sum", NZIO_CELL_FLOAT64, sums, count};
    if (!cli_check(status, error) ||
        (output && !cli_column_save(args, args->inputs, &column, error)))
        return false;

    char text[NZIO_DECIMAL_BYTES + 1];
    *nzio_put_double(text, sum, 1) = '\0';
    if (g_strcmp0(output, "-") != 0)
        puts(text);
    g_autofree char *work = g_strdup_printf("summed %s pairs", cli_count(count * count).text);
    cli_say_reduced(work, start_us, nz_pairsum_backend(pairsum), nz_pairsum_fallback(pairsum),
                    nz_pairsum_plan(pairsum));
    return true;
}

static bool run_pairsum(const cli_args *args, GError **error)
{
    const char *path = args->operands[0];
    question q = {0};
    if (!cli_number(args, "scale", &q.scale, error) ||
        !cli_number(args, "offset", &q.offset, error) ||
        !cli_number(args, "power", &q.power, error) || !cli_take_reduction_options(args, error) ||
        !cli_column_check(args, args->inputs, error))
        return false;

    g_auto(cli_reals) points = {0};
    g_autoptr(nz_pairsum) pairsum = NULL;
    if (!cli_reals_read_points(path, &points, error))
        return false;
    const uint64_t *shape = points.extent.lengths;
    return cli_check(nz_pairsum_create(shape[0], args->settings, &pairsum), error) &&
           cli_check_file(path,
                          nz_pairsum_set_points(pairsum, points.numbers, points.type, shape[0],
                                                (uint32_t)shape[1], 0),
                          error) &&
           sum_pairs(args, q, pairsum, shape[0], error);
}

const cli_command cli_pairsum = {
    .name = "pairsum",
    .summary = "sum a power of distance over all pairs of points",
    .description =
        "Prints the sum of A / (B + distance)^P over all ordered pairs of POINTS, each "
        "point with itself included. POINTS is a .npy or CSV array of N rows and 2 or 3 "
        "columns, or a CSV file with columns headed x, y and perhaps z. The result is within 1e-6 "
        "of float64 arithmetic, and no matrix of "
        "distances is built.",
    .example = "points.npy --scale 1 --offset 0.5 --power 1.5",
    .operands = {"POINTS"},
    .options = {{"scale", "A", "The numerator", .required = true},
                {"offset", "B", "Added to each distance", .required = true},
                {"power", "P", "Any real number", .required = true},
                {"output", "OUT",
                 "Also write each point's own sum to a .npy, .csv or .jsonl file; - prints them as "
                 "CSV in place of the total",
                 'o'},
                CLI_COLUMN_FORMAT_OPTION,
                CLI_REDUCTION_OPTIONS},
    .run = run_pairsum,
};
