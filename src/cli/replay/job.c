#include "cli/replay/job.h"

#include "cli/support/progress.h"
#include "cli/support/report.h"

#include <stdio.h>
#include <sys/resource.h>

bool replay_show_frame(replay_job *job, const nz_image *frame, GError **error)
{
    for (replay_viewer *viewer = job->viewers; viewer; viewer = viewer->next)
        if (!viewer->see_frame(viewer, frame, error))
            return false;
    return true;
}

void replay_advise(const replay_job *job, const char *advice)
{
    if (!job->expects_all_kept || !g_str_has_prefix(advice, "nearly every pixel"))
        cli_say("%s", advice);
}

bool replay_take(replay_job *job, const nz_record *record, GError **error)
{
    nz_record result = *record;
    if (job->blobs.is_wanted && !replay_blobs_find(&job->blobs, record, &result, error))
        return false;
    if (job->writer && !nzio_writer_add(job->writer, &result, error))
        return false;
    if (job->observer)
        job->observe(job->observer, record);
    for (replay_viewer *viewer = job->viewers; viewer; viewer = viewer->next)
        if (!viewer->see_result(viewer, record, &result, error))
            return false;

    const nz_points *points = &record->points;
    job->size_changed |=
        job->frames > 0 && (points->width != job->width || points->height != job->height);
    job->width = points->width;
    job->height = points->height;
    job->pixels += (uint64_t)points->width * points->height;
    job->lost_points += points->total - points->count;
    job->truncated_frames += points->total > points->count;
    job->points += points->count;
    if (record->stamp.time_ns != NZ_TIME_NONE)
        job->time_ns = record->stamp.time_ns + MAX(record->stamp.duration_ns, 0);
    job->frames++;
    return true;
}

bool replay_has_enough(const replay_job *job)
{
    return job->frames >= job->frame_limit || cli_interrupted();
}

void replay_add_usage(replay_job *job, const replay_usage *usage)
{
    replay_usage *sum = &job->usage;
    if (!sum->backend) {
        sum->backend = g_strdup(usage->backend);
        sum->fallback = g_strdup(usage->fallback);
    }
    sum->arena_bytes = MAX(sum->arena_bytes, usage->arena_bytes);
    sum->extra_bytes = MAX(sum->extra_bytes, usage->extra_bytes);
    sum->copied += usage->copied;
    sum->uploaded += usage->uploaded;
}

static double elapsed_seconds(const replay_job *job)
{
    gint64 until_us = job->ended_us ? job->ended_us : g_get_monotonic_time();
    return (double)MAX(until_us - job->started_us, 1) / G_USEC_PER_SEC;
}

void replay_show_progress(const replay_job *job, double fraction)
{
    uint64_t frames = job->frames;
    if (job->frame_limit != UINT64_MAX)
        fraction = MAX(fraction, (double)frames / (double)job->frame_limit);
    if (job->shows_progress)
        cli_progress_show(fraction, "%s frames, %.0f frames/s", cli_count(frames).text,
                          (double)frames / elapsed_seconds(job));
}

static void print_counts(const replay_job *job)
{
    fprintf(stderr, "frames     %s%s %ux%u\n", cli_count(job->frames).text,
            job->size_changed ? " of several sizes, the last" : " of", job->width, job->height);
    fprintf(stderr, "points     %s (%.1f a frame)\n", cli_count(job->points).text,
            (double)job->points / (double)job->frames);
    fprintf(stderr, "density    %.3g%%\n",
            100.0 * (double)(job->points + job->lost_points) / (double)MAX(job->pixels, 1));
    if (job->truncated_frames == 0)
        fputs("truncated  none\n", stderr);
    else
        fprintf(stderr, "truncated  %s of the frames, losing %s points; raise --capacity\n",
                cli_count(job->truncated_frames).text, cli_count(job->lost_points).text);
}

/* Most machines have no driver, and the loader's words for that are left to nonzero doctor. */
static void print_fallback(const char *cause)
{
    static const char no_driver[] = "there is no NVIDIA driver";
    fprintf(stderr, "not CUDA   %s\n", g_str_has_prefix(cause, no_driver) ? no_driver : cause);
}

static void print_costs(const replay_job *job)
{
    const replay_usage *usage = &job->usage;
    double seconds = elapsed_seconds(job);
    struct rusage process = {0};
    getrusage(RUSAGE_SELF, &process);

    fprintf(stderr, "back end   %s\n", usage->backend ? usage->backend : "unknown");
    if (usage->fallback)
        print_fallback(cli_cuda_cause(usage->fallback));
    fprintf(stderr, "speed      %.1f frames/s, %.0f Mpixel/s (%.2f s, with decoding and writing)\n",
            (double)job->frames / seconds, (double)job->pixels / seconds / 1e6, seconds);
    fprintf(stderr, "memory     %s planned, %s beyond the plan; the process peaked at %s\n",
            cli_size(usage->arena_bytes).text, cli_size(usage->extra_bytes).text,
            cli_size((uint64_t)process.ru_maxrss * 1024).text);
    if (!usage->backend || !g_str_has_prefix(usage->backend, "cpu"))
        fprintf(stderr, "copies     %s frames staged, %s uploaded\n", cli_count(usage->copied).text,
                cli_count(usage->uploaded).text);
}

void replay_print_summary(const replay_job *job)
{
    cli_progress_erase();
    if (job->camera.summary)
        fprintf(stderr, "camera     %s\n", job->camera.summary);
    print_counts(job);
    if (job->blobs.is_wanted)
        replay_blobs_print(&job->blobs, job->frames);
    print_costs(job);
}
