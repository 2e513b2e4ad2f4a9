#include "cli/support/timing.h"

#include "cli/support/command.h"
#include "cli/support/noise.h"
#include "cli/support/progress.h"
#include "lib/base/clock.h"

#include <nonzero/compactor.h>
#include <stdlib.h>
#include <string.h>

#define RING_BYTES (128 << 20)
#define CELL_US 250e3
#define USUAL_COLUMN 2

static const double densities[] = {0, 0.001, 0.01, 0.1, 0.5};

/* The settings of each. */
static const char *const contenders[][2][2] = {
    {{"backend", "cpu"}, {"simd", "none"}},      {{"backend", "cpu"}, {"threads", "1"}},
    {{"backend", "cpu"}, {"threads", "auto"}},   {{"backend", "cuda"}, {"memory", "managed"}},
    {{"backend", "cuda"}, {"memory", "pinned"}}, {{"backend", "cuda"}, {"memory", "device"}},
};

#define DENSITIES G_N_ELEMENTS(densities)

typedef struct entrant {
    nz_compactor *compactor; /**< NULL for the plain read. */
    nz_list *list;
    nz_frame *frame;
    const char *name;
    char *settings;
    double median_us[DENSITIES];
} entrant;

typedef struct timing {
    entrant entrants[1 + G_N_ELEMENTS(contenders)]; /**< The plain read comes first. */
    size_t count;
    char *no_cuda; /**< The reason, or NULL. */
    /* Frames take turns, so that each has left the cache before it is read again. */
    uint8_t *ring;
    size_t frame_bytes, frames;
    bool is_hurried;
    double kept[DENSITIES];
} timing;

static void clear_entrant(entrant *one)
{
    nz_frame_release(one->frame);
    nz_list_release(one->list);
    nz_compactor_destroy(one->compactor);
    g_free(one->settings);
    *one = (entrant){0};
}

static void clear_timing(timing *run)
{
    for (size_t i = 0; i < G_N_ELEMENTS(run->entrants); i++)
        clear_entrant(&run->entrants[i]);
    g_free(run->no_cuda);
    g_free(run->ring);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(timing, clear_timing)

static bool is_auto(const nz_settings *settings, const char *name)
{
    return strcmp(nz_settings_get(settings, name), "auto") == 0;
}

static bool start_entrant(entrant *one, const nz_shape *shape, const nz_settings *users,
                          const char *const choice[2][2], GError **error)
{
    g_autoptr(nz_settings) settings = NULL;
    const char *name = choice[1][0];
    const char *value = is_auto(users, name) ? choice[1][1] : nz_settings_get(users, name);

    one->settings = g_strdup_printf("backend=%s %s=%s", choice[0][1], name, value);
    return cli_check(nz_settings_copy(users, &settings), error) &&
           cli_check(nz_settings_set(settings, "backend", choice[0][1]), error) &&
           cli_check(nz_settings_set(settings, name, value), error) &&
           cli_check(nz_settings_set(settings, "frame-slots", "1"), error) &&
           cli_check(nz_settings_set(settings, "list-slots", "1"), error) &&
           cli_check(nz_compactor_create(shape, settings, &one->compactor), error) &&
           cli_check(nz_list_acquire(one->compactor, &one->list), error) &&
           cli_check(nz_frame_acquire(one->compactor, &one->frame), error);
}

static bool add_entrants(timing *run, const nz_shape *shape, const nz_settings *settings,
                         GError **error)
{
    bool any_backend = is_auto(settings, "backend");

    for (size_t i = 0; i < G_N_ELEMENTS(contenders) && !run->no_cuda; i++) {
        entrant *one = &run->entrants[run->count];
        g_autoptr(GError) failure = NULL;
        if (!any_backend && strcmp(nz_settings_get(settings, "backend"), contenders[i][0][1]) != 0)
            continue;
        if (start_entrant(one, shape, settings, contenders[i], &failure))
            one->name = nz_compactor_backend(one->compactor);
        else if (any_backend && failure->code == NZ_ERROR_UNAVAILABLE)
            run->no_cuda = g_strdup(failure->message);
        else
            return NZIO_FAIL(error, failure->code, "%s", failure->message);
        /* With one core, a small frame or a choice of the user's, it may be the one before. */
        if (one->name && strcmp(one->name, one[-1].name) != 0)
            run->count++;
        else
            clear_entrant(one);
    }
    return true;
}

/* As in a pipeline: a source writes the frame into a slot, and the list is sealed as a record. */
static bool run_frame(const timing *run, entrant *one, const uint8_t *pixels, GError **error)
{
    size_t size = 0;

    /* The C library's search is as fast a read as the machine has. */
    if (!one->frame)
        return !memchr(pixels, CLI_NOISE_ABSENT, run->frame_bytes) ||
               NZIO_FAIL(error, NZ_ERROR_DATA, "a frame changed in memory");
    memcpy(nz_frame_data(one->frame, NULL), pixels, run->frame_bytes);
    return cli_check(nz_compact(one->compactor, nz_frame_image(one->frame), one->list), error) &&
           cli_check(nz_list_seal(one->list, &(nz_stamp){0}, 0, &size), error);
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The ring's last frame goes first, untimed, to touch the memory and to fill any reference. */
static bool time_entrant(const timing *run, entrant *one, size_t column, GError **error)
{
    double times_us[CLI_MOST_TIMED_FRAMES], spent_us = 0;
    size_t count = 0;

    if (!run_frame(run, one, run->ring + run->frames * run->frame_bytes, error))
        return false;
    for (; count < run->frames && !(run->is_hurried && spent_us > CELL_US); count++) {
        uint64_t start_ns = nz_clock_ns();
        if (!run_frame(run, one, run->ring + count * run->frame_bytes, error))
            return false;
        spent_us += times_us[count] = (double)(nz_clock_ns() - start_ns) / 1e3;
    }
    qsort(times_us, count, sizeof times_us[0], compare_times);
    one->median_us[column] = times_us[count / 2];
    return true;
}

static bool time_column(timing *run, size_t column, GError **error)
{
    for (uint32_t i = 0; i <= run->frames; i++)
        cli_fill_noise(run->ring + i * run->frame_bytes, run->frame_bytes, densities[column], i);
    for (size_t i = 0; i < run->count; i++) {
        cli_progress_show((double)(column * run->count + i) / (double)(DENSITIES * run->count),
                          "%s", run->entrants[i].name);
        if (!time_entrant(run, &run->entrants[i], column, error))
            return false;
    }
    const nz_points *points = nz_list_points(run->entrants[1].list);
    run->kept[column] = 100.0 * points->total / points->width / points->height;
    return true;
}

/* Divided by the times of `unit`, if that is not NULL. */
static void add_table(const timing *run, const char *title, const entrant *unit, GString *text)
{
    int width = (int)strlen(title);
    for (size_t i = 0; i < run->count; i++)
        width = MAX(width, (int)strlen(run->entrants[i].name));
    g_string_append_printf(text, "\n%-*s", width, title);
    for (size_t column = 0; column < DENSITIES; column++)
        g_string_append_printf(text, " %8.3g%%", run->kept[column]);
    for (size_t i = unit ? 1 : 0; i < run->count; i++) {
        g_string_append_printf(text, "\n%-*s", width, run->entrants[i].name);
        for (size_t column = 0; column < DENSITIES; column++)
            g_string_append_printf(text, " %9.*f", unit ? 2 : 1,
                                   run->entrants[i].median_us[column] /
                                       (unit ? unit->median_us[column] : 1));
    }
    g_string_append_c(text, '\n');
}

static void add_fastest(const timing *run, size_t column, GString *text)
{
    const entrant *best = &run->entrants[1];
    for (const entrant *one = best; one < run->entrants + run->count; one++)
        if (one->median_us[column] < best->median_us[column])
            best = one;
    g_string_append_printf(text, "Fastest with %.3g%% kept: %s\n", run->kept[column],
                           best->settings);
}

static void add_results(const timing *run, const nz_shape *shape, GString *text)
{
    g_string_append_printf(text,
                           "%" G_GUINT64_FORMAT "x%" G_GUINT64_FORMAT
                           " %s, from writing a frame to "
                           "its sealed record; medians, by the share kept\n",
                           shape->width, shape->height, shape->format);
    add_table(run, "microseconds a frame", NULL, text);
    add_table(run, "times a plain read", &run->entrants[0], text);
    g_string_append_printf(text, "\nOne thread reads memory at %.1f GB/s.\n",
                           (double)run->frame_bytes / run->entrants[0].median_us[0] / 1e3);
    if (run->no_cuda)
        g_string_append_printf(text, "CUDA was not timed: %s\n", run->no_cuda);
    add_fastest(run, DENSITIES - 1, text);
    add_fastest(run, USUAL_COLUMN, text);
}

bool cli_time_backends(const nz_shape *shape, const nz_settings *settings, unsigned frames,
                       GString *text, GError **error)
{
    g_auto(timing) run = {.entrants = {{.name = "plain read"}}, .count = 1, .is_hurried = !frames};

    if (!add_entrants(&run, shape, settings, error))
        return false;
    nz_frame_data(run.entrants[1].frame, &run.frame_bytes);
    run.frames = frames ? frames : CLAMP(RING_BYTES / run.frame_bytes, 3, CLI_MOST_TIMED_FRAMES);
    run.ring = g_try_malloc_n(run.frames + 1, run.frame_bytes);
    if (!run.ring)
        return NZIO_FAIL(error, NZ_ERROR_MEMORY, "out of memory for %zu frames; lower --frames",
                         run.frames);
    for (size_t column = 0; column < DENSITIES; column++)
        if (!time_column(&run, column, error))
            return false;
    cli_progress_erase();
    add_results(&run, shape, text);
    return true;
}
