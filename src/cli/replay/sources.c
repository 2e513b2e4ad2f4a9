#include "cli/replay/sources.h"

#include "cli/support/progress.h"

#include <string.h>

static bool choose_video(const cli_args *args, replay_job *job, GError **error)
{
    const char *decoder = cli_value(args, "decoder");
    uint64_t track = 0;
    if (decoder && strcmp(decoder, "ffmpeg") != 0 && strcmp(decoder, "gstreamer") != 0)
        return CLI_WRONG_USAGE(error, "--decoder is '%s' but must be ffmpeg or gstreamer", decoder);
    if (!cli_integer(args, "track", 0, INT16_MAX, &track, error))
        return false;
    job->track = cli_value(args, "track") ? (int)track : -1;
    return true;
}

static bool read_frames(const cli_args *args, replay_job *job, GError **error)
{
    const replay_input *input = &job->input;
    bool is_video = input->kind != REPLAY_CAMERA && input->kind != REPLAY_FOLDER &&
                    !nzio_starts_image(input->source);
    if (is_video)
        return g_strcmp0(cli_value(args, "decoder"), "gstreamer") == 0
                   ? replay_video_by_gstreamer(job, error)
                   : replay_video(job, error);
    if (job->track > 0)
        return NZIO_FAIL(error, NZ_ERROR_DATA, "%s is no video, and has no track %d for --track",
                         input->name, job->track);
    return input->kind == REPLAY_CAMERA ? replay_live(job, error) : replay_images(job, error);
}

bool replay_configure(replay_job *job, const cli_args *args, GError **error)
{
    job->settings = args->settings;
    return cli_integer(args, "frames", 1, INT64_MAX, &job->frame_limit, error) &&
           choose_video(args, job, error) && replay_camera_parse(&job->camera, args, error) &&
           replay_blobs_configure(&job->blobs, args, error);
}

bool replay_open(replay_job *job, const cli_args *args, cli_files *inputs, GError **error)
{
    return replay_input_open(&job->input, args->operands[0], error) &&
           cli_files_load_tables(inputs, NULL, error);
}

bool replay_read(replay_job *job, const cli_args *args, const cli_files *inputs, GError **error)
{
    cli_catch_interrupts();
    job->reading = &inputs->reading;
    bool read = read_frames(args, job, error);
    job->reading = NULL;
    job->ended_us = g_get_monotonic_time();
    if (job->frames > 0)
        return read;
    /* An interrupt ends the input, which a reader may take for a cut. */
    if (cli_interrupted()) {
        g_clear_error(error);
        return NZIO_FAIL(error, NZ_ERROR_CANCELLED, "interrupted before the first frame");
    }
    return read && NZIO_FAIL(error, NZ_ERROR_DATA, "%s holds no frame that can be decoded",
                             job->input.name);
}

void replay_clear(replay_job *job)
{
    nzio_source_close(job->input.source);
    replay_blobs_clear(&job->blobs);
    g_free(job->camera.summary);
    g_free(job->usage.backend);
    g_free(job->usage.fallback);
}
