/* nonzero inspect: what an input holds, and where to start with it. */
#include "cli/commands/inspect/survey.h"
#include "cli/preview/preview.h"
#include "cli/replay/sources.h"
#include "cli/support/presets.h"
#include "cli/support/progress.h"

#define USUAL_FRAMES 30

static bool survey_input(const cli_args *args, replay_job *job, GError **error)
{
    g_auto(cli_files) inputs;
    g_auto(cli_preview) preview = {0};
    g_autoptr(cli_survey) survey = cli_survey_new(job);

    cli_files_init(&inputs, args);
    if (!replay_open(job, args, &inputs, error) || !cli_preview_open(&preview, args, job, error) ||
        !replay_read(job, args, &inputs, error) || !cli_preview_finish(&preview, error))
        return false;
    cli_progress_erase();
    cli_survey_print(survey, job, args);
    return true;
}

static bool run_inspect(const cli_args *args, GError **error)
{
    replay_job job = {
        .frame_limit = USUAL_FRAMES, .shows_progress = true, .expects_all_kept = true};
    bool done = replay_configure(&job, args, error) && survey_input(args, &job, error);
    replay_clear(&job);
    return done;
}

const cli_command cli_inspect = {
    .name = "inspect",
    .summary = "describe an input, and suggest settings for it",
    .description = "Reads the first frames of any INPUT that replay takes. It prints what they "
                   "are; their level, noise and histogram; the share that each of a few thresholds "
                   "keeps; and a command to start from. With a reference among the settings, the "
                   "histogram and the thresholds are of the differences.",
    .example = "clip.mp4 --reference previous",
    .operands = {"INPUT"},
    .options = {{"frames", "N",
                 "How many frames to read; " G_STRINGIFY(USUAL_FRAMES) " by default"},
                CLI_PRESET_OPTION,
                {"blobs", NULL, "Draw blobs in the preview too"},
                CLI_PREVIEW_OPTION,
                {"format", "F", "A camera's format, such as GRAY8, Y10 or YUYV"},
                REPLAY_SOURCE_OPTIONS},
    .takes_settings = true,
    .takes_blob_settings = true,
    .run = run_inspect,
};
