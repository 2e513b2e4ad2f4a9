/* nonzero bench: each back end on this machine, beside the speed of its memory. */
#include "cli/support/command.h"
#include "cli/support/compactor.h"
#include "cli/support/noise.h"
#include "cli/support/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    DEFAULT_RING_BYTES = 128 << 20,
    MOST_FRAMES = 1024,
};

static const double densities[] = {0, 0.001, 0.01, 0.1, 0.5};

static const char *const contenders[] = {
    "backend=cpu simd=none",
    "backend=cpu threads=1",
    "backend=cpu",
    "backend=cuda",
};

#define DENSITIES G_N_ELEMENTS(densities)
#define CONTENDERS G_N_ELEMENTS(contenders)

typedef struct bench_row {
    cli_compactor worker; /**< Not started for the row of the plain read. */
    const char *name;
    double median_us[DENSITIES];
} bench_row;

typedef struct bench {
    nz_shape shape;
    bench_row rows[1 + CONTENDERS]; /**< The plain read comes first. */
    size_t row_count;
    char *no_cuda; /**< The reason, or NULL. */
    /* Frames take turns, so that each has left the cache before it is read again. */
    nz_frame *ring[MOST_FRAMES];
    uint64_t frames;
} bench;

static void clear_bench(bench *run)
{
    for (size_t i = 0; i < MOST_FRAMES; i++)
        nz_frame_release(run->ring[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(run->rows); i++)
        cli_compactor_stop(&run->rows[i].worker);
    g_free(run->no_cuda);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bench, clear_bench)

static bool add_row(bench *run, const char *settings, GError **error)
{
    bench_row *row = &run->rows[run->row_count];
    g_autoptr(GError) failure = NULL;
    if (!cli_compactor_start_with(&row->worker, &run->shape, settings, &failure)) {
        if (failure->code != NZ_ERROR_UNAVAILABLE)
            return NZIO_FAIL(error, failure->code, "%s", failure->message);
        run->no_cuda = g_strdup(failure->message);
        return true;
    }
    row->name = nz_compactor_backend(row->worker.compactor);
    /* With one core or a small frame, threads=auto is the row before. */
    if (strcmp(row->name, row[-1].name) == 0)
        cli_compactor_stop(&row->worker);
    else
        run->row_count++;
    return true;
}

static size_t frame_bytes(const bench *run)
{
    return run->shape.width * run->shape.height;
}

/* Gives a back end frames in its own memory, as a pipeline does. */
static bool fill_ring(bench *run, const bench_row *owner, double density, GError **error)
{
    for (uint32_t i = 0; i < run->frames; i++) {
        nz_frame_release(g_steal_pointer(&run->ring[i]));
        if (!cli_check(nz_frame_allocate(owner->worker.compactor, frame_bytes(run), &run->ring[i]),
                       error))
            return false;
        cli_fill_noise(nz_frame_data(run->ring[i], NULL), frame_bytes(run), density, i);
    }
    return true;
}

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static bool run_frame(const bench *run, bench_row *row, const nz_frame *frame, GError **error)
{
    if (row->worker.compactor)
        return cli_compactor_run(&row->worker, nz_frame_image(frame), error) != NULL;
    /* The C library's search is as fast a read as the machine has. */
    return !memchr(nz_frame_data(frame, NULL), CLI_NOISE_ABSENT, frame_bytes(run)) ||
           NZIO_FAIL(error, NZ_ERROR_DATA, "a frame changed in memory");
}

static bool time_row(const bench *run, bench_row *row, size_t column, GError **error)
{
    double times_us[MOST_FRAMES];
    for (size_t i = 0; i < run->frames; i++) {
        double start_us = now_us();
        if (!run_frame(run, row, run->ring[i], error))
            return false;
        times_us[i] = now_us() - start_us;
    }
    qsort(times_us, run->frames, sizeof times_us[0], compare_times);
    row->median_us[column] = times_us[run->frames / 2];
    return true;
}

static bool time_column(bench *run, size_t column, GError **error)
{
    for (size_t i = 0; i < run->row_count; i++) {
        bench_row *row = &run->rows[i];
        cli_progress_show((double)(column * run->row_count + i) /
                              (double)(DENSITIES * run->row_count),
                          "%s", row->name);
        /* The plain read and the CPU's rows share one ring. */
        bool is_cuda = !run->no_cuda && i == run->row_count - 1;
        if ((i == 0 || is_cuda) &&
            !fill_ring(run, is_cuda ? row : &run->rows[1], densities[column], error))
            return false;
        if (!time_row(run, row, column, error))
            return false;
    }
    return true;
}

/* Divided by the times of `unit`, if that is not NULL. */
static void print_table(const bench *run, const char *title, const bench_row *unit)
{
    int width = (int)strlen(title);
    for (size_t i = 0; i < run->row_count; i++)
        width = MAX(width, (int)strlen(run->rows[i].name));
    printf("\n%-*s", width, title);
    for (size_t column = 0; column < DENSITIES; column++)
        printf(" %8g%%", densities[column] * 100);
    for (size_t i = unit ? 1 : 0; i < run->row_count; i++) {
        printf("\n%-*s", width, run->rows[i].name);
        for (size_t column = 0; column < DENSITIES; column++)
            printf(" %9.*f", unit ? 2 : 1,
                   run->rows[i].median_us[column] / (unit ? unit->median_us[column] : 1));
    }
    putchar('\n');
}

static void print_results(const bench *run)
{
    cli_progress_erase();
    printf("%" G_GUINT64_FORMAT "x%" G_GUINT64_FORMAT
           " GRAY8 to x, y and value, by density; the median of %s frames (%s)\n",
           run->shape.width, run->shape.height, cli_count(run->frames).text,
           cli_size(run->frames * frame_bytes(run)).text);
    print_table(run, "microseconds a frame", NULL);
    print_table(run, "times a plain read", &run->rows[0]);
    printf("\nOne thread reads memory at %.1f GB/s.\n",
           (double)frame_bytes(run) / run->rows[0].median_us[0] / 1e3);
    if (run->no_cuda)
        printf("CUDA was not timed: %s\n", run->no_cuda);
}

static bool run_bench(const cli_args *args, GError **error)
{
    g_auto(bench)
        run = {.shape = {"GRAY8", 1920, 1080}, .rows = {{.name = "plain read"}}, .row_count = 1};
    if (!cli_integer(args, "width", 1, UINT16_MAX, &run.shape.width, error) ||
        !cli_integer(args, "height", 1, UINT16_MAX, &run.shape.height, error))
        return false;
    run.frames = CLAMP(DEFAULT_RING_BYTES / frame_bytes(&run), 3, MOST_FRAMES);
    if (!cli_integer(args, "frames", 1, MOST_FRAMES, &run.frames, error))
        return false;

    for (size_t i = 0; i < CONTENDERS; i++)
        if (!add_row(&run, contenders[i], error))
            return false;
    for (size_t column = 0; column < DENSITIES; column++)
        if (!time_column(&run, column, error))
            return false;
    print_results(&run);
    return true;
}

const cli_command cli_bench = {
    .name = "bench",
    .summary = "time the back ends on this machine",
    .description = "Times each back end on grey frames of several densities, from the call to the "
                   "finished list, beside the time that one thread takes merely to read a frame.",
    .example = "--width 1280 --height 720",
    .options = {{"width", "W", "Pixels in a row; 1920 by default"},
                {"height", "H", "Rows in a frame; 1080 by default"},
                {"frames", "N",
                 "How many frames to time; by default 128 MiB of them, to outgrow the cache"}},
    .run = run_bench,
};
