/* nonzero inspect: what an input holds, and where to start with it. */
#include "cli/commands/inspect/survey.h"
#include "cli/preview/preview.h"
#include "cli/replay/sources.h"

#define USUAL_FRAMES 30

static bool run_inspect(const cli_args *args, GError **error)
{
    g_auto(replay_run)
        run = {.frame_limit = USUAL_FRAMES, .shows_progress = true, .is_first_look = true};
    if (!replay_open(&run, args, error))
        return false;
    g_auto(cli_preview) preview = {0};
    g_autoptr(cli_survey) survey = cli_survey_new(&run);
    if (!cli_preview_open(&preview, args, &run, error) || !replay_read(&run, args, error))
        return false;
    cli_survey_print(survey, &run, args);
    return cli_preview_finish(&preview, error);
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
    .stages = CLI_COMPACTOR | CLI_BLOBS | CLI_CAMERA,
    .run = run_inspect,
};
