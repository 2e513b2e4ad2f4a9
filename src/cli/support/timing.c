#include "cli/support/timing.h"

#include "cli/support/command.h"
#include "cli/support/noise.h"
#include "cli/support/progress.h"
#include "lib/base/clock.h"
#include "lib/settings/choices.h"

#include <errno.h>
#include <nonzero/compactor.h>
#include <stdlib.h>
#include <string.h>

#define RING_BYTES (128 << 20)
#define LEAST_FRAMES 3
#define USUAL_COLUMN 2
#define NS_PER_S 1000000000

static const double densities[] = {0, 0.001, 0.01, 0.1, 0.5};

#define DENSITIES G_N_ELEMENTS(densities)

/* In the order of the tables. The last two are CPU and CUDA, given frames in ordinary memory. */
typedef enum entrant_id {
    PLAIN_READ,
    SCALAR,
    ONE_THREAD,
    CPU,
    CUDA,
    MANAGED,
    PINNED,
    DEVICE,
    CPU_IN_PLACE,
    CUDA_BY_COPY,
    ENTRANTS
} entrant_id;

static const struct {
    bool uses_gpu;
    const char *name, *value; /**< A further setting, if any. */
} contenders[CPU_IN_PLACE] = {
    [SCALAR] = {false, "simd", "none"},
    [ONE_THREAD] = {false, "threads", "1"},
    [CUDA] = {true},
    [MANAGED] = {true, "memory", "managed"},
    [PINNED] = {true, "memory", "pinned"},
    [DEVICE] = {true, "memory", "device"},
};

typedef struct entrant {
    char *label;             /**< NULL if it is left out. Of a slot's, the settings to paste. */
    nz_compactor *compactor; /**< NULL for the plain read, and for the last two. */
    nz_list *list;
    nz_frame *frame;
    double median_us[DENSITIES];
    double slow_us, cpu_us; /**< The latest column's 99th percentile, and its mean CPU time. */
    size_t count, late;
} entrant;

typedef struct timing {
    cli_pace pace;
    entrant entrants[ENTRANTS];
    const entrant *any; /**< With a compactor. */
    char *no_cuda;      /**< The reason, or NULL. */
    bool auto_copies;   /**< It takes CUDA for frames in ordinary memory too. */
    /* Frames take turns, so that each has left the cache before it is read again. */
    uint8_t *ring;
    size_t frame_bytes, ring_frames;
    double kept[DENSITIES];
} timing;

static void clear_timing(timing *run)
{
    for (entrant *one = run->entrants; one < run->entrants + ENTRANTS; one++) {
        nz_frame_release(one->frame);
        nz_list_release(one->list);
        nz_compactor_destroy(one->compactor);
        g_free(one->label);
    }
    g_free(run->no_cuda);
    g_free(run->ring);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(timing, clear_timing)

/* A contender never overrules the user. The first choice of each is auto. */
static bool is_allowed(entrant_id id, const nz_settings *users)
{
    double backend = nz_settings_get_number(users, "backend");
    bool uses_gpu = contenders[id].uses_gpu;
    if (backend == (uses_gpu ? NZ_BACKEND_CPU : NZ_BACKEND_CUDA))
        return false;
    bool is_narrowed = uses_gpu ? nz_settings_get_number(users, "memory") > 0
                                : nz_settings_get_number(users, "threads") > 0 ||
                                      nz_settings_get_number(users, "simd") > 0;
    return !contenders[id].name || !is_narrowed;
}

static bool start_entrant(timing *run, entrant_id id, const nz_shape *shape,
                          const nz_settings *users, GError **error)
{
    g_autoptr(nz_settings) settings = NULL;
    entrant *one = &run->entrants[id];
    const char *backend = contenders[id].uses_gpu ? "cuda" : "cpu", *name = contenders[id].name;

    if (!cli_check(nz_settings_copy(users, &settings), error) ||
        !cli_check(nz_settings_set(settings, "backend", backend), error) ||
        (name && !cli_check(nz_settings_set(settings, name, contenders[id].value), error)) ||
        !cli_check(nz_compactor_create(shape, settings, &one->compactor), error) ||
        !cli_check(nz_list_acquire(one->compactor, &one->list), error) ||
        !cli_check(nz_frame_acquire(one->compactor, &one->frame), error))
        return false;
    one->label = name ? g_strdup_printf("backend=%s %s=%s", backend, name, contenders[id].value)
                      : g_strdup_printf("backend=%s", backend);
    if (!name)
        run->entrants[id - CPU + CPU_IN_PLACE].label =
            g_strconcat(one->label, ", ordinary memory", NULL);
    run->any = one;
    return true;
}

static bool ask_auto(timing *run, nz_shape shape, const nz_settings *settings, GError **error)
{
    nz_compactor *compactor;
    shape.flags |= NZ_SHAPE_ORDINARY_MEMORY;
    if (!cli_check(nz_compactor_create(&shape, settings, &compactor), error))
        return false;
    run->auto_copies = nz_compactor_uses_gpu(compactor);
    nz_compactor_destroy(compactor);
    return true;
}

static bool add_entrants(timing *run, const nz_shape *shape, const nz_settings *users,
                         GError **error)
{
    g_autoptr(nz_settings) settings = NULL;
    bool is_auto = nz_settings_get_number(users, "backend") == NZ_BACKEND_AUTO;

    if (!cli_check(nz_settings_copy(users, &settings), error) ||
        !cli_check(nz_settings_set(settings, "frame-slots", "1"), error) ||
        !cli_check(nz_settings_set(settings, "list-slots", "1"), error))
        return false;
    run->entrants[PLAIN_READ].label = g_strdup("plain read");
    for (entrant_id id = SCALAR; id < CPU_IN_PLACE; id++) {
        g_autoptr(GError) failure = NULL;
        if (!is_allowed(id, settings) || (contenders[id].uses_gpu && run->no_cuda) ||
            start_entrant(run, id, shape, settings, &failure))
            continue;
        if (!is_auto || failure->code != NZ_ERROR_UNAVAILABLE)
            return NZIO_FAIL(error, failure->code, "%s", failure->message);
        run->no_cuda = g_strdup(failure->message);
    }
    return !is_auto || run->no_cuda || ask_auto(run, *shape, settings, error);
}

/* As a source does: it writes the frame into a slot, or leaves it in memory of its own. */
static nz_image deliver(const timing *run, entrant_id id, const uint8_t *pixels)
{
    const nz_frame *own = run->entrants[id].frame, *slot = own ? own : run->any->frame;
    uint8_t *memory = nz_frame_data(slot, NULL);
    nz_image image = *nz_frame_image(slot);

    if (own)
        memcpy(memory, pixels, run->frame_bytes);
    else
        for (int i = 0; i < NZ_MAX_PLANES && image.planes[i]; i++)
            image.planes[i] = pixels + ((const uint8_t *)image.planes[i] - memory);
    return image;
}

static bool make_record(const timing *run, entrant_id id, const nz_image *image, GError **error)
{
    const entrant *one = &run->entrants[id < CPU_IN_PLACE ? id : id - CPU_IN_PLACE + CPU];
    size_t size = 0;

    /* The C library's search is as fast a read as the machine has. */
    if (!one->compactor)
        return !memchr(image->planes[0], CLI_NOISE_ABSENT, run->frame_bytes) ||
               NZIO_FAIL(error, NZ_ERROR_DATA, "a frame changed in memory");
    return cli_check(nz_compact(one->compactor, image, one->list), error) &&
           cli_check(nz_list_seal(one->list, &(nz_stamp){0}, 0, &size), error);
}

static double spent_us(clockid_t clock)
{
    struct timespec spent;
    clock_gettime(clock, &spent);
    return (double)spent.tv_sec * 1e6 + (double)spent.tv_nsec / 1e3;
}

static void sleep_until(uint64_t time_ns)
{
    struct timespec due = {(time_t)(time_ns / NS_PER_S), (long)(time_ns % NS_PER_S)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR) {
    }
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static bool wants_more(const timing *run, size_t count, uint64_t elapsed_ns)
{
    if (run->pace.frames)
        return count < run->pace.frames;
    return count < LEAST_FRAMES ||
           (count < (run->pace.rate ? CLI_MOST_TIMED_FRAMES : run->ring_frames - 1) &&
            (double)elapsed_ns < run->pace.seconds * NS_PER_S);
}

/* At a rate, writing a frame is the camera's work, and counts in neither latency nor CPU time. */
static bool time_entrant(timing *run, entrant_id id, size_t column, GError **error)
{
    entrant *one = &run->entrants[id];
    uint64_t period_ns = run->pace.rate ? (uint64_t)(NS_PER_S / run->pace.rate) : 0;
    double times_us[CLI_MOST_TIMED_FRAMES];

    /* One frame goes first, untimed, to touch the memory and to fill any reference. */
    nz_image image = deliver(run, id, run->ring);
    if (!make_record(run, id, &image, error))
        return false;
    uint64_t first_ns = nz_clock_ns(), due_ns = first_ns;
    double uncounted_us = spent_us(CLOCK_PROCESS_CPUTIME_ID);
    size_t count = 0;
    for (; wants_more(run, count, nz_clock_ns() - first_ns); count++) {
        double before_us = spent_us(CLOCK_THREAD_CPUTIME_ID);
        uint64_t start_ns = nz_clock_ns();
        image = deliver(run, id, run->ring + (count + 1) % run->ring_frames * run->frame_bytes);
        if (period_ns) {
            uncounted_us += spent_us(CLOCK_THREAD_CPUTIME_ID) - before_us;
            due_ns = MAX(due_ns + period_ns, nz_clock_ns()); /* A camera never catches up. */
            sleep_until(due_ns);
            start_ns = nz_clock_ns();
        }
        if (!make_record(run, id, &image, error))
            return false;
        uint64_t taken_ns = nz_clock_ns() - start_ns;
        times_us[count] = (double)taken_ns / 1e3;
        one->late += taken_ns > period_ns;
    }
    one->cpu_us = (spent_us(CLOCK_PROCESS_CPUTIME_ID) - uncounted_us) / (double)count;
    qsort(times_us, count, sizeof times_us[0], compare_times);
    one->median_us[column] = times_us[count / 2];
    one->slow_us = times_us[count * 99 / 100];
    one->count = count;
    return true;
}

static bool time_column(timing *run, size_t column, GError **error)
{
    for (uint32_t i = 0; i < run->ring_frames; i++)
        cli_fill_noise(run->ring + i * run->frame_bytes, run->frame_bytes, densities[column], i);
    for (entrant_id id = 0; id < ENTRANTS; id++) {
        double done = (double)id / ENTRANTS;
        if (!run->entrants[id].label)
            continue;
        cli_progress_show(run->pace.rate ? done : ((double)column + done) / (double)DENSITIES, "%s",
                          run->entrants[id].label);
        if (!time_entrant(run, id, column, error))
            return false;
    }
    const nz_points *points = nz_list_points(run->any->list);
    run->kept[column] = 100.0 * points->total / points->width / points->height;
    return true;
}

#define LABEL "\n%-30s"

/* Divided by the times of `unit`, if that is not NULL. */
static void add_table(const timing *run, const char *title, const entrant *unit, GString *text)
{
    g_string_append_printf(text, LABEL, title);
    for (size_t column = 0; column < DENSITIES; column++)
        g_string_append_printf(text, " %8.3g%%", run->kept[column]);
    for (const entrant *one = run->entrants; one < run->entrants + ENTRANTS; one++) {
        if (!one->label || one == unit)
            continue;
        g_string_append_printf(text, LABEL, one->label);
        for (size_t column = 0; column < DENSITIES; column++)
            g_string_append_printf(text, " %9.*f", unit ? 2 : 1,
                                   one->median_us[column] / (unit ? unit->median_us[column] : 1));
    }
    g_string_append_c(text, '\n');
}

static void add_tables(const timing *run, GString *text)
{
    const entrant *read = &run->entrants[PLAIN_READ];
    g_string_append(text, "from writing a frame into a slot, or from a frame in ordinary memory, "
                          "to its sealed record; medians, by the share kept\n");
    add_table(run, "microseconds a frame", NULL, text);
    add_table(run, "times a plain read", read, text);
    g_string_append_printf(text, "\nOne thread reads memory at %.1f GB/s.\n",
                           (double)run->frame_bytes / read->median_us[0] / 1e3);
}

static void add_paced_table(const timing *run, GString *text)
{
    g_string_append_printf(text,
                           "at %g frames a second with %.3g%% kept, from a frame's arrival in a "
                           "slot, or in ordinary memory, to its sealed record\n" LABEL
                           " %9s %9s %9s %9s %9s",
                           run->pace.rate, run->kept[USUAL_COLUMN], "microseconds a frame",
                           "median", "99%", "CPU time", "frames", "too slow");
    for (const entrant *one = run->entrants; one < run->entrants + ENTRANTS; one++)
        if (one->label)
            g_string_append_printf(text, LABEL " %9.1f %9.1f %9.1f %9zu %9zu", one->label,
                                   one->median_us[USUAL_COLUMN], one->slow_us, one->cpu_us,
                                   one->count, one->late);
    g_string_append(text, "\n\n");
}

static void add_verdict(const timing *run, const char *place, entrant_id taken, entrant_id other,
                        GString *text)
{
    double taken_us = run->entrants[taken].median_us[USUAL_COLUMN];
    double other_us = run->entrants[other].median_us[USUAL_COLUMN];
    bool uses_gpu = taken != CPU_IN_PLACE;
    g_string_append_printf(text,
                           "For frames in %s, backend=auto takes %s, which was the %s with %.3g%% "
                           "kept: %.1f microseconds against %.1f.\n",
                           place, uses_gpu ? "CUDA" : "the CPU",
                           taken_us <= other_us ? "faster" : "SLOWER", run->kept[USUAL_COLUMN],
                           taken_us, other_us);
}

static void add_fastest(const timing *run, size_t column, GString *text)
{
    const entrant *best = NULL;
    for (const entrant *one = &run->entrants[SCALAR]; one < &run->entrants[CPU_IN_PLACE]; one++)
        if (one->label && (!best || one->median_us[column] < best->median_us[column]))
            best = one;
    if (best)
        g_string_append_printf(text, "Fastest with %.3g%% kept: %s\n", run->kept[column],
                               best->label);
}

static void add_results(const timing *run, const nz_shape *shape, GString *text)
{
    g_string_append_printf(text, "%" G_GUINT64_FORMAT "x%" G_GUINT64_FORMAT " %s, ", shape->width,
                           shape->height, shape->format);
    (run->pace.rate ? add_paced_table : add_tables)(run, text);
    for (const entrant *one = &run->entrants[CPU]; one <= &run->entrants[CUDA]; one++)
        if (one->label)
            g_string_append_printf(text, "%s is %s.\n", one->label,
                                   nz_compactor_backend(one->compactor));
    if (run->no_cuda)
        g_string_append_printf(text, "CUDA was not timed: %s\n", run->no_cuda);
    if (run->entrants[CPU].label && run->entrants[CUDA_BY_COPY].label) {
        add_verdict(run, "slots", CUDA, CPU, text);
        add_verdict(run, "ordinary memory", run->auto_copies ? CUDA_BY_COPY : CPU_IN_PLACE,
                    run->auto_copies ? CPU_IN_PLACE : CUDA_BY_COPY, text);
    }
    if (!run->pace.rate)
        add_fastest(run, DENSITIES - 1, text);
    add_fastest(run, USUAL_COLUMN, text);
}

bool cli_time_backends(const nz_shape *shape, const nz_settings *settings, cli_pace pace,
                       GString *text, GError **error)
{
    g_auto(timing) run = {pace};

    if (!add_entrants(&run, shape, settings, error))
        return false;
    nz_frame_data(run.any->frame, &run.frame_bytes);
    run.ring_frames = 1 + MIN(MAX(RING_BYTES / run.frame_bytes, LEAST_FRAMES),
                              pace.frames ? pace.frames : CLI_MOST_TIMED_FRAMES);
    run.ring = g_try_malloc_n(run.ring_frames, run.frame_bytes);
    if (!run.ring)
        return NZIO_FAIL(error, NZ_ERROR_MEMORY, "out of memory for %zu frames; lower --frames",
                         run.ring_frames);
    for (size_t column = 0; column < DENSITIES; column++)
        if ((!pace.rate || column == USUAL_COLUMN) && !time_column(&run, column, error))
            return false;
    cli_progress_erase();
    add_results(&run, shape, text);
    return true;
}
