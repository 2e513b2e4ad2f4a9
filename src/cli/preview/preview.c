#include "cli/preview/preview.h"

#include "cli/plot/plot.h"
#include "io/file/source.h"

static bool see_frame(replay_viewer *viewer, const nz_image *frame, GError **error)
{
    return cli_picture_show(&((cli_preview *)viewer)->picture, frame, error);
}

static bool see_result(replay_viewer *viewer, const nz_record *list, const nz_record *result,
                       GError **error)
{
    cli_preview *preview = (cli_preview *)viewer;
    cli_picture_mark(&preview->picture, &list->points, result);
    return !preview->film ||
           cli_film_add(preview->film, preview->picture.surface, list->stamp.duration_ns, error);
}

bool cli_preview_open(cli_preview *preview, const cli_args *args, replay_job *job, GError **error)
{
    const char *path = cli_value(args, "preview");
    if (!path)
        return true;
    if (!nzio_has_extension(path, ".png") && !cli_film_knows(path))
        return CLI_WRONG_USAGE(error, "--preview is '%s' but must end in .png, %s", path,
                               CLI_FILM_EXTENSIONS);
    if (g_strcmp0(nz_settings_get(args->settings, "coords"), "none") == 0)
        return CLI_WRONG_USAGE(error, "--preview shows where points fall; leave out --coords none");
    if (g_strcmp0(path, cli_value(args, "plot")) == 0)
        return CLI_WRONG_USAGE(error, "--preview and --plot are both '%s'", path);

    g_autoptr(GPtrArray) inputs = cli_input_files(args);
    preview->output =
        nzio_output_open(path, (const char *const *)inputs->pdata, NZIO_OUTPUT_WHOLE, error);
    if (!preview->output ||
        (cli_film_knows(path) && !(preview->film = cli_film_start(path, preview->output, error))))
        return false;
    preview->picture.shows_rows = nz_settings_get_number(args->settings, "rows") != 0;
    preview->viewer = (replay_viewer){see_frame, see_result, job->viewers};
    job->viewers = &preview->viewer;
    return true;
}

bool cli_preview_finish(cli_preview *preview, GError **error)
{
    if (!preview->output)
        return true;
    return (preview->film ? cli_film_finish(preview->film, error)
                          : cli_write_png(preview->picture.surface, preview->output, error)) &&
           nzio_output_close(g_steal_pointer(&preview->output), error);
}

void cli_preview_clear(cli_preview *preview)
{
    g_clear_pointer(&preview->film, cli_film_free);
    g_free(nzio_output_abandon(g_steal_pointer(&preview->output)));
    cli_picture_clear(&preview->picture);
}
