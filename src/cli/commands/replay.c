/* nonzero replay: the rule on each frame of a recording or a camera. */
#include "cli/plot/plot.h"
#include "cli/preview/preview.h"
#include "cli/replay/sources.h"
#include "cli/support/geometry_flags.h"
#include "cli/support/presets.h"
#include "cli/support/progress.h"
#include "io/file/source.h"

/** The files that a run writes. Whatever is still open at the end has failed. */
typedef struct outputs {
    replay_viewer plotter;
    const char *list_path, *plot_path;
    nzio_output *picture;
    cli_plot *plot;
    cli_preview preview;
} outputs;

static bool check_names(const cli_args *args, const outputs *files, GError **error)
{
    if (!cli_check_output_format(args, error) || !cli_check_geometry(args, error))
        return false;
    if (cli_value(args, "file-names") &&
        !(files->list_path && nzio_writer_holds_file_names(files->list_path, args->output_format)))
        return CLI_WRONG_USAGE(error, "--file-names needs an --output in CSV or JSON Lines");
    if (!files->plot_path)
        return true;
    if (!nzio_has_extension(files->plot_path, ".png"))
        return CLI_WRONG_USAGE(error, "--plot is '%s' but must end in .png", files->plot_path);
    return !cli_setting_is(args->settings, "coords", "none") ||
           CLI_WRONG_USAGE(error, "--plot shows where points fall; leave out --coords none");
}

static bool add_to_plot(replay_viewer *plotter, G_GNUC_UNUSED const nz_image *frame,
                        const nz_record *list, G_GNUC_UNUSED const nz_record *result,
                        G_GNUC_UNUSED GError **error)
{
    cli_plot_add(((outputs *)plotter)->plot, list);
    return true;
}

static bool open_outputs(const cli_args *args, replay_run *run, outputs *files, GError **error)
{
    run->names_files = cli_value(args, "file-names") != NULL;
    if (run->names_files && run->input.kind != REPLAY_FOLDER)
        return CLI_WRONG_USAGE(error, "--file-names needs a folder, and %s is none",
                               run->input.name);

    if (files->plot_path) {
        files->picture = nzio_output_open(files->plot_path, args->inputs, NZIO_OUTPUT_WHOLE, error);
        if (!files->picture)
            return false;
        files->plot = g_new0(cli_plot, 1);
        files->plotter.see = add_to_plot;
        run->viewers = &files->plotter;
    }
    if (!cli_preview_open(&files->preview, args, run, error))
        return false;
    if (!files->list_path)
        return true;
    run->shows_progress = !nzio_output_is_terminal(files->list_path);
    run->writer = cli_open_writer(args, error);
    return run->writer != NULL;
}

static bool close_outputs(replay_run *run, outputs *files, GError **error)
{
    g_autofree char *title = g_path_get_basename(run->input.name);
    if (files->plot && !cli_plot_draw(files->plot, title, files->picture, error))
        return false;
    return (!run->writer || cli_close_writer(g_steal_pointer(&run->writer), error)) &&
           cli_preview_finish(&files->preview, error) &&
           (!files->picture || nzio_output_close(g_steal_pointer(&files->picture), error));
}

static void abandon_outputs(replay_run *run, outputs *files, GError *failure)
{
    g_free(nzio_output_abandon(files->picture));
    g_autofree char *kept = nzio_writer_abandon(run->writer);
    if (!kept)
        return;
    g_autofree char *cause = failure->message;
    failure->message = g_strdup_printf("%s; the lists so far are in %s", cause, kept);
}

/*
 * Ctrl-C is how a live input ends. For any other it leaves the work undone, which is a failure:
 * the frames so far are kept, but not at the price of an earlier output.
 */
static bool finish(replay_run *run, outputs *files, GError **error)
{
    bool undone =
        cli_interrupted() && run->input.kind != REPLAY_PIPE && run->input.kind != REPLAY_CAMERA;
    g_autofree char *lists = undone && run->writer ? nzio_writer_spare_earlier(run->writer) : NULL;
    g_autofree char *plot =
        undone && files->plot ? nzio_output_spare_earlier(files->picture) : NULL;
    if (undone && files->preview.output)
        g_free(nzio_output_spare_earlier(files->preview.output));
    if (!close_outputs(run, files, error))
        return false;
    replay_print_summary(run);
    if (lists || plot)
        return NZIO_FAIL(error, NZ_ERROR_CANCELLED,
                         "interrupted after %s frames; to keep earlier files, they are in %s%s%s",
                         cli_count(run->frames).text, lists ? lists : "",
                         lists && plot ? " and " : "", plot ? plot : "");
    return !undone || NZIO_FAIL(error, NZ_ERROR_CANCELLED, "interrupted after %s frames",
                                cli_count(run->frames).text);
}

static bool run_replay(const cli_args *args, GError **error)
{
    g_auto(replay_run) run = {.frame_limit = UINT64_MAX, .shows_progress = true};
    outputs files = {.list_path = cli_value(args, "output"), .plot_path = cli_value(args, "plot")};
    bool done = check_names(args, &files, error) && replay_open(&run, args, error) &&
                open_outputs(args, &run, &files, error) && replay_read(&run, args, error) &&
                finish(&run, &files, error);
    if (!done)
        abandon_outputs(&run, &files, *error);
    cli_preview_clear(&files.preview);
    g_free(files.plot);
    return done;
}

const cli_command cli_replay = {
    .name = "replay",
    .summary = "turn a video, an image, a folder of images or a camera into lists",
    .description =
        "Applies the rule to every frame of INPUT, in order and with its values as stored, "
        "and prints a summary on standard error.\n"
        "INPUT is a video or a picture that FFmpeg reads; a TIFF or FITS stack; a folder of "
        "pictures, taken in natural order; - for a video or pictures on standard input; or a "
        "camera such as /dev/video0, which runs until --frames or Ctrl-C.",
    .example = "clip.mp4 --min 200 -o points.csv --plot points.png",
    .operands = {"INPUT"},
    .options = {{"output", "OUT",
                 "Write the points as .nz, .csv, .jsonl, .npz, .npy or .ply, or with - as CSV on "
                 "standard output",
                 'o'},
                {"frames", "N", "Stop after this many frames"},
                {"blobs", NULL,
                 "Write each frame's connected groups of points, in place of the points"},
                {"file-names", NULL,
                 "For a folder, add the name of each frame's file to CSV or JSON Lines"},
                {"plot", "FILE", "Draw the points a frame, and a heat map of them, as a .png"},
                CLI_PREVIEW_OPTION,
                CLI_PRESET_OPTION,
                {"format", "F",
                 "The output's format, csv, jsonl or nz; or a camera's, such as GRAY8, Y10 or "
                 "YUYV. Give it twice for both",
                 .names_output_format = true, .takes_other_formats = true},
                REPLAY_SOURCE_OPTIONS},
    .stages = CLI_COMPACTOR | CLI_BLOBS | CLI_GEOMETRY,
    .run = run_replay,
};
