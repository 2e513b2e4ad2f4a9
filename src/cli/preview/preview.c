#include "cli/preview/preview.h"

#include "cli/plot/plot.h"
#include "io/file/source.h"

static bool draw(cli_preview *preview, const nz_image *frame, const nz_record *list,
                 const nz_record *result, GError **error)
{
    const nz_points *points = &list->points;
    if (!cli_picture_show(&preview->picture, frame, error))
        return false;
    /* A first look, with no rule, would be one solid colour. */
    if (!preview->is_first_look || points->total < (uint64_t)points->width * points->height / 2)
        cli_picture_mark(&preview->picture, points, result);
    cairo_surface_mark_dirty(preview->picture.surface);
    return !preview->film ||
           cli_film_add(preview->film, preview->picture.surface, list->stamp.duration_ns, error);
}

static void give_up(cli_preview *preview)
{
    g_clear_pointer(&preview->film, cli_film_free);
    g_free(nzio_output_abandon(g_steal_pointer(&preview->output)));
    cli_picture_clear(&preview->picture);
}

static bool see(replay_viewer *viewer, const nz_image *frame, const nz_record *list,
                const nz_record *result, G_GNUC_UNUSED GError **error)
{
    cli_preview *preview = (cli_preview *)viewer;
    if (!preview->failure && !draw(preview, frame, list, result, &preview->failure)) {
        cli_say("going on without the preview: %s", preview->failure->message);
        give_up(preview);
    }
    return true;
}

bool cli_preview_open(cli_preview *preview, const cli_args *args, replay_run *run, GError **error)
{
    const char *path = preview->path = cli_value(args, "preview");
    if (!path)
        return true;
    if (!nzio_has_extension(path, ".png") && !cli_film_knows(path))
        return CLI_WRONG_USAGE(error, "--preview is '%s' but must end in .png, %s", path,
                               CLI_FILM_EXTENSIONS);
    preview->output = nzio_output_open(path, args->inputs, NZIO_OUTPUT_WHOLE, error);
    if (!preview->output ||
        (cli_film_knows(path) && !(preview->film = cli_film_start(path, preview->output, error))))
        return false;
    preview->picture.settings = args->settings;
    preview->is_first_look = run->is_first_look && !nz_settings_get(args->settings, "classes");
    replay_add_viewer(run, &preview->viewer, see);
    return true;
}

bool cli_preview_finish(cli_preview *preview, GError **error)
{
    if (!preview->output)
        return !preview->failure || cli_pass_on(preview->failure, error);
    return (preview->film ? cli_film_finish(preview->film, error)
                          : cli_write_png(preview->picture.surface, preview->output, error)) &&
           nzio_output_close(g_steal_pointer(&preview->output), error);
}

void cli_preview_clear(cli_preview *preview)
{
    give_up(preview);
    g_clear_error(&preview->failure);
}
