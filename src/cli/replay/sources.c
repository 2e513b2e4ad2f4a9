#include "cli/replay/sources.h"

#include "cli/replay/camera.h"
#include "cli/replay/dump.h"
#include "cli/replay/feed.h"
#include "cli/replay/pipeline.h"
#include "cli/support/progress.h"

#include <string.h>
#include <unistd.h>

#define TICK_US 110000

static bool choose_video(const cli_args *args, replay_run *run, GError **error)
{
    const char *decoder = cli_value(args, "decoder");
    uint64_t track = 0;
    if (decoder && strcmp(decoder, "ffmpeg") != 0 && strcmp(decoder, "gstreamer") != 0)
        return CLI_WRONG_USAGE(error, "--decoder is '%s' but must be ffmpeg or gstreamer", decoder);
    if (!cli_integer(args, "track", 0, INT16_MAX, &track, error))
        return false;
    run->track = cli_value(args, "track") ? (int)track : -1;
    return true;
}

static bool read_frames(const cli_args *args, replay_run *run, GError **error)
{
    const replay_input *input = &run->input;
    replay_dump dump;
    if (input->kind == REPLAY_LAUNCH)
        return replay_launch(run, error);
    if (!replay_dump_parse(&dump, args, error))
        return false;
    bool is_video = !dump.format && input->kind != REPLAY_CAMERA && input->kind != REPLAY_FOLDER &&
                    !nzio_starts_image(input->source);
    if (is_video)
        return g_strcmp0(cli_value(args, "decoder"), "gstreamer") == 0
                   ? replay_video_by_gstreamer(run, error)
                   : replay_video(run, error);
    if (cli_value(args, "decoder") &&
        (input->kind == REPLAY_CAMERA || input->kind == REPLAY_FOLDER))
        return CLI_WRONG_USAGE(error, "--decoder needs a video, and %s is none", input->name);
    if (run->track > 0)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "%s is no video, and has no track %d for --track",
                         input->name, run->track);
    if (dump.format)
        return replay_dump_frames(run, &dump, error);
    return input->kind == REPLAY_CAMERA ? replay_live(run, args, error) : replay_images(run, error);
}

static bool open_input(replay_input *input, const cli_args *args, GError **error)
{
    const char *launch = cli_value(args, "pipeline");
    *input = (replay_input){REPLAY_LAUNCH, launch, "the pipeline"};
    return launch || replay_input_open(input, args->operands[0], error);
}

bool replay_open(replay_run *run, const cli_args *args, GError **error)
{
    cli_files_init(&run->files, args);
    run->reading = &run->files.reading;
    return cli_integer(args, "frames", 1, INT64_MAX, &run->frame_limit, error) &&
           choose_video(args, run, error) && replay_camera_check(args, error) &&
           replay_dump_parse(&(replay_dump){0}, args, error) &&
           (run->kind || cli_choose_kind(args, &run->kind, error)) &&
           open_input(&run->input, args, error) &&
           cli_files_load_tables(&run->files, NULL, error) &&
           cli_check_settings(nz_processor_create(args->settings, run->kind, &run->processor),
                              error);
}

/* It has a thread of its own, so that it stays true while the input is silent. */
typedef struct progress_bar {
    const replay_run *run;
    GAsyncQueue *stop;
} progress_bar;

static void *draw_progress(void *data)
{
    const progress_bar *bar = data;
    while (!g_async_queue_timeout_pop(bar->stop, TICK_US))
        replay_show_progress(bar->run);
    cli_progress_erase();
    return NULL;
}

bool replay_read(replay_run *run, const cli_args *args, GError **error)
{
    g_autoptr(GAsyncQueue) stop = g_async_queue_new();
    progress_bar bar = {run, stop};
    cli_catch_interrupts();
    run->permille = -1;
    run->started_us = g_get_monotonic_time();
    GThread *drawer = run->shows_progress && isatty(STDERR_FILENO)
                          ? g_thread_try_new("progress", draw_progress, &bar, NULL)
                          : NULL;
    bool read = read_frames(args, run, error);
    run->ended_us = g_get_monotonic_time();
    g_async_queue_push(stop, run);
    if (drawer)
        g_thread_join(drawer);
    if (read && !cli_interrupted()) {
        nz_processor_end_input(run->processor);
        cli_say_hints(run->processor, run->is_first_look);
    }
    if (run->frames > 0)
        return read;
    /* An interrupt ends the input, which a reader may take for a cut. */
    if (cli_interrupted()) {
        g_clear_error(error);
        return NZIO_FAIL(error, NZ_ERROR_CANCELLED, "interrupted before the first frame");
    }
    return read && NZIO_FAIL(error, NZ_ERROR_DATA, "%s holds no frame that can be decoded",
                             run->input.name);
}

void replay_clear(replay_run *run)
{
    nzio_source_close(run->input.source);
    nz_processor_destroy(run->processor);
    cli_files_clear(&run->files);
    g_weak_ref_clear(&run->camera);
    g_free(run->camera_summary);
}
