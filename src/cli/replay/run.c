#include "cli/replay/run.h"

#include "cli/support/progress.h"
#include "lib/record/items.h"

#include <sys/resource.h>

void replay_add_viewer(replay_run *run, replay_viewer *viewer, replay_see *see)
{
    *viewer = (replay_viewer){see, run->viewers};
    run->viewers = viewer;
    run->shows_pixels = true;
}

/* Asking for the list behind blobs costs the time to write it. */
static void count_targets(replay_run *run, const nz_record *record)
{
    const nz_blob_list *blobs = record->kind == NZ_RECORD_BLOBS ? &record->blobs : NULL;
    bool has_classes = (blobs ? blobs->flags : record->points.flags) & NZ_POINTS_CLASSES;
    const nz_points *points = has_classes ? &nz_processor_list(run->processor)->points : NULL;
    for (uint32_t i = 0; points && i < points->count; i++)
        run->class_points[(size_t)nz_list_value(points, i)]++;
    for (uint32_t i = 0; blobs && i < blobs->count; i++) {
        if (has_classes && blobs->classes)
            run->class_blobs[blobs->classes[i]]++;
        if (blobs->ids)
            run->last_id = MAX(run->last_id, blobs->ids[i].id);
    }
}

bool replay_take(replay_run *run, const nz_image *frame, const nz_record *record, GError **error)
{
    cli_say_hints(run->processor, run->is_first_look);
    run->writer_failed = run->writer && !nzio_writer_add(run->writer, record, error);
    if (run->writer_failed)
        return false;

    bool has_blobs = record->kind == NZ_RECORD_BLOBS;
    uint32_t width = has_blobs ? record->blobs.width : record->points.width;
    uint32_t height = has_blobs ? record->blobs.height : record->points.height;
    count_targets(run, record);
    run->size_changed |= run->frames > 0 && (width != run->width || height != run->height);
    run->width = width;
    run->height = height;
    run->pixels += (uint64_t)width * height;

    /* These come last, since one may process a frame again, which ends the records' life. */
    for (replay_viewer *viewer = run->viewers; viewer; viewer = viewer->next)
        if (!viewer->see(viewer, frame, nz_processor_list(run->processor), record, error))
            return false;
    run->frames++;
    return true;
}

bool replay_has_enough(const replay_run *run)
{
    return run->frames >= run->frame_limit ||
           (run->whole_frames && run->frames >= run->whole_frames) || cli_interrupted();
}

static double seconds_until(const replay_run *run, gint64 until_us)
{
    return (double)MAX(until_us - run->started_us, 1) / G_USEC_PER_SEC;
}

void replay_show_progress(const replay_run *run)
{
    uint64_t frames = run->frames;
    double fraction = run->permille / 1000.0;
    if (run->frame_limit != UINT64_MAX)
        fraction = MAX(fraction, (double)frames / (double)run->frame_limit);
    cli_progress_show(fraction, "%s frames, %.0f frames/s", cli_count(frames).text,
                      (double)frames / seconds_until(run, g_get_monotonic_time()));
}

static uint64_t counter(const replay_run *run, const char *name)
{
    return nz_processor_counter(run->processor, name);
}

static void print_counts(const replay_run *run)
{
    uint64_t points = counter(run, "points"), lost = counter(run, "points-lost");
    fprintf(stderr, "frames     %s%s %ux%u\n", cli_count(run->frames).text,
            run->size_changed ? " of several sizes, the last" : " of", run->width, run->height);
    fprintf(stderr, "points     %s (%.1f a frame)\n", cli_count(points).text,
            (double)points / (double)run->frames);
    fprintf(stderr, "density    %.3g%%\n", 100.0 * (double)(points + lost) / (double)run->pixels);
    if (lost == 0)
        fputs("truncated  none\n", stderr);
    else if (cli_setting_is(run->files.settings, "overflow", "strongest"))
        fprintf(stderr, "truncated  %s of the frames, leaving out %s weaker points\n",
                cli_count(counter(run, "truncated")).text, cli_count(lost).text);
    else
        fprintf(stderr, "truncated  %s of the frames, losing %s points; raise --capacity\n",
                cli_count(counter(run, "truncated")).text, cli_count(lost).text);
}

void replay_print_targets(const replay_run *run, FILE *stream)
{
    const nz_settings *settings = run->files.settings;
    const double frames = (double)run->frames;
    bool has_blobs = run->kind == NZ_RECORD_BLOBS;
    nz_class classes[NZ_MAX_CLASSES];
    size_t count = nz_settings_get_classes(settings, classes);
    if (has_blobs)
        cli_print_blobs(run->processor, run->frames, stream);
    if (has_blobs && nz_settings_get_number(settings, "ids") != 0)
        fprintf(stream, "ids        %s given\n", cli_count(run->last_id).text);
    for (size_t number = 1; number <= count; number++) {
        const char *name = classes[number - 1].name;
        fprintf(stream, "class %zu    %.1f points", number,
                (double)run->class_points[number] / frames);
        if (has_blobs && !cli_setting_is(settings, "by-value", "false"))
            fprintf(stream, " and %.1f blobs", (double)run->class_blobs[number] / frames);
        fprintf(stream, " a frame%s%s\n", *name ? ": " : "", name);
    }
}

static void print_costs(const replay_run *run)
{
    double seconds = seconds_until(run, run->ended_us);
    uint64_t fallbacks = counter(run, "gpu-fallbacks");
    nz_backend_report backend;
    struct rusage process = {0};
    nz_processor_backend(run->processor, &backend);
    getrusage(RUSAGE_SELF, &process);

    fprintf(stderr, "back end   %s\n", backend.name);
    /* Most machines have no driver, and the loader's words for that are left to nonzero doctor. */
    if (backend.fallback != NZ_FALLBACK_NONE)
        fprintf(stderr, "not CUDA   %s\n",
                backend.fallback == NZ_FALLBACK_NO_DRIVER ? "there is no NVIDIA driver"
                                                          : cli_cuda_cause(backend.cause));
    if (fallbacks > 0)
        fprintf(stderr, "fallbacks  %s from the GPU to the CPU\n", cli_count(fallbacks).text);
    fprintf(stderr, "speed      %.1f frames/s, %.0f Mpixel/s (%.2f s, with decoding and writing)\n",
            (double)run->frames / seconds, (double)run->pixels / seconds / 1e6, seconds);
    fprintf(stderr, "memory     %s planned, %s beyond the plan; the process peaked at %s\n",
            cli_size(counter(run, "arena-bytes")).text, cli_size(counter(run, "extra-bytes")).text,
            cli_size((uint64_t)process.ru_maxrss * 1024).text);
    if (backend.uses_gpu || fallbacks > 0)
        fprintf(stderr, "copies     %s frames staged, %s uploaded\n",
                cli_count(counter(run, "frames-copied")).text,
                cli_count(counter(run, "frames-uploaded")).text);
}

void replay_print_summary(const replay_run *run)
{
    if (run->camera_summary)
        fprintf(stderr, "camera     %s\n", run->camera_summary);
    print_counts(run);
    replay_print_targets(run, stderr);
    print_costs(run);
}
