/* nonzero inspect: what an input holds, and where to start with it. */
#include "cli/commands/inspect/picking.h"
#include "cli/commands/inspect/survey.h"
#include "cli/preview/preview.h"
#include "cli/replay/sources.h"

#define USUAL_FRAMES 30

static bool run_inspect(const cli_args *args, GError **error)
{
    /* A camera's first frames are seldom well exposed. */
    bool picks = cli_value(args, "pick") != NULL;
    uint64_t frames = picks && !replay_is_camera(args->operands[0]) ? 1 : USUAL_FRAMES;
    g_auto(replay_run) run = {.frame_limit = frames, .shows_progress = true, .is_first_look = true};
    g_auto(cli_picking) picking = {0};
    if ((picks && !cli_picking_open(&picking, args, &run, error)) ||
        !replay_open(&run, args, error))
        return false;
    g_auto(cli_preview) preview = {0};
    g_autoptr(cli_survey) survey = picks ? NULL : cli_survey_new(&run);
    if (!cli_preview_open(&preview, args, &run, error) || !replay_read(&run, args, error) ||
        (picks && !cli_picking_print(&picking, error)))
        return false;
    if (survey)
        cli_survey_print(survey, &run, args);
    return cli_preview_finish(&preview, error);
}

const cli_command cli_inspect = {
    .name = "inspect",
    .summary = "describe an input, and suggest settings for it",
    .description = "Reads the first frames of any INPUT that replay takes. It prints what they "
                   "are; their level, noise and histogram; the share that each of a few thresholds "
                   "keeps; and a command to start from. With a reference among the settings, the "
                   "histogram and the thresholds are of the differences.\n"
                   "With --pick it prints instead, as its first line, a value for --classes.",
    .example = "clip.mp4 --reference previous",
    .operands = {"INPUT"},
    .options = {{"frames", "N",
                 "How many frames to read; " G_STRINGIFY(USUAL_FRAMES) " by default"},
                CLI_PRESET_OPTION,
                {"pick", "X,Y,W,H",
                 "Make a class of the colour in this rectangle of the first frame, or of the last "
                 "of --frames. Repeat it for more classes",
                 .repeats = true},
                {"blobs", NULL, "Count blobs, and draw them in the preview"},
                CLI_PREVIEW_OPTION,
                {"format", "F", "A camera's format, such as GRAY8, Y10 or YUYV"},
                REPLAY_SOURCE_OPTIONS},
    .stages = CLI_COMPACTOR | CLI_BLOBS | CLI_CAMERA,
    .run = run_inspect,
};
