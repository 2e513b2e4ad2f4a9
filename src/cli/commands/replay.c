/* nonzero replay: the rule on each frame of a recording or a camera. */
#include "cli/plot/plot.h"
#include "cli/preview/preview.h"
#include "cli/replay/sources.h"
#include "cli/support/geometry_flags.h"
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
    if (!cli_check_output_format(args, error) || !cli_check_outputs_differ(args, error) ||
        !cli_check_geometry(args, error))
        return false;
    if (cli_value(args, "file-names") &&
        !(files->list_path && nzio_writer_holds_file_names(files->list_path, args->output_format)))
        return CLI_WRONG_USAGE(error, "--file-names needs an --output in CSV or JSON Lines");
    return !files->plot_path || nzio_has_extension(files->plot_path, ".png") ||
           CLI_WRONG_USAGE(error, "--plot is '%s' but must end in .png", files->plot_path);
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

static void abandon_outputs(replay_run *run, outputs *files, GError *failure)
{
    g_free(nzio_output_abandon(files->picture));
    g_autofree char *kept = nzio_writer_abandon(run->writer);
    if (!kept)
        return;
    g_autofree char *cause = failure->message;
    failure->message = g_strdup_printf("%s; the lists so far are in %s", cause, kept);
}

/* A picture that fails costs no other output, so the lists are closed first. */
static bool close_pictures(const replay_run *run, outputs *files, GError **error)
{
    g_autofree char *title = g_path_get_basename(run->input.name);
    g_autoptr(GError) failure = NULL;
    bool has_preview = cli_preview_finish(&files->preview, error);
    if (!files->plot || (cli_plot_draw(files->plot, title, files->picture, &failure) &&
                         nzio_output_close(g_steal_pointer(&files->picture), &failure)))
        return has_preview;
    if (!has_preview)
        cli_say("%s", failure->message);
    return has_preview && cli_pass_on(failure, error);
}

/* Frees `spared`, which is the file's name if it gave way to an earlier one. */
static void note_place(GString *places, const char *path, char *spared)
{
    if (!g_str_equal(path, "-"))
        g_string_append_printf(places, "%s%s", places->len ? " and " : "", spared ? spared : path);
    g_free(spared);
}

/* After an `early_end`, the frames so far are kept, but not at the price of an earlier output. */
static bool finish(replay_run *run, outputs *files, const GError *early_end, GError **error)
{
    g_autoptr(GString) places = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    if (early_end && run->writer)
        note_place(places, files->list_path, nzio_writer_spare_earlier(run->writer));
    if (early_end && files->plot)
        note_place(places, files->plot_path, nzio_output_spare_earlier(files->picture));
    if (early_end && files->preview.output)
        note_place(places, files->preview.path, nzio_output_spare_earlier(files->preview.output));
    if (run->writer && !cli_close_writer(g_steal_pointer(&run->writer), error))
        return false;
    bool has_pictures = close_pictures(run, files, &failure);
    replay_print_summary(run);
    if (!early_end)
        return has_pictures || cli_pass_on(failure, error);
    if (!has_pictures)
        cli_say("%s", failure->message);
    if (places->len == 0)
        return cli_pass_on(early_end, error);
    return NZIO_FAIL(error, NZ_ERROR_INCOMPLETE, "%s; %s %s kept in %s", early_end->message,
                     cli_count(run->frames).text, run->frames == 1 ? "frame is" : "frames are",
                     places->str);
}

/*
 * Ctrl-C is how a live input ends; for any other it leaves the work undone. What a live input gave
 * cannot be read again, and what lies before a cut is all that there is, so both are kept.
 */
static bool read_and_finish(const cli_args *args, replay_run *run, outputs *files, GError **error)
{
    bool is_live = run->input.kind == REPLAY_PIPE || run->input.kind == REPLAY_CAMERA;
    g_autoptr(GError) early_end = NULL;
    if (!replay_read(run, args, &early_end)) {
        bool is_cut = g_error_matches(early_end, NZIO_ERROR, NZ_ERROR_INCOMPLETE);
        if (run->frames == 0 || run->writer_failed || !(is_live || is_cut))
            return cli_pass_on(early_end, error);
    } else if (cli_interrupted() && !is_live) {
        nzio_set_error(&early_end, NZ_ERROR_CANCELLED, "interrupted after %s frames",
                       cli_count(run->frames).text);
    }
    return finish(run, files, early_end, error);
}

static bool run_replay(const cli_args *args, GError **error)
{
    g_auto(replay_run) run = {.frame_limit = UINT64_MAX, .shows_progress = true};
    outputs files = {.list_path = cli_value(args, "output"), .plot_path = cli_value(args, "plot")};
    bool done = check_names(args, &files, error) && replay_open(&run, args, error) &&
                open_outputs(args, &run, &files, error) &&
                read_and_finish(args, &run, &files, error);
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
    .stages = CLI_COMPACTOR | CLI_BLOBS | CLI_GEOMETRY | CLI_CAMERA,
    .run = run_replay,
};
