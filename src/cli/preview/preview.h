/* --preview: a .png of the last frame, or a video of them all. */
#pragma once

#include "cli/preview/film.h"
#include "cli/preview/picture.h"
#include "cli/replay/run.h"

// clang-format off
#define CLI_PREVIEW_OPTION \
    {"preview", "FILE", "Draw the kept pixels and blobs on the picture: a .png of the last frame, or a video as " CLI_FILM_EXTENSIONS}
// clang-format on

/** Start it zeroed, and clear it whatever the result. Without the flag, its calls do nothing. */
typedef struct cli_preview {
    replay_viewer viewer;
    const char *path;
    nzio_output *output;
    cli_picture picture;
    cli_film *film;
    bool is_first_look;
    GError *failure; /**< It ends the preview, and not the run. */
} cli_preview;

/** Reads the flag, and joins the run's viewers. */
bool cli_preview_open(cli_preview *preview, const cli_args *args, replay_run *run, GError **error);

/** There must have been a frame. It reports a failure at any of them. */
bool cli_preview_finish(cli_preview *preview, GError **error);
void cli_preview_clear(cli_preview *preview);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cli_preview, cli_preview_clear)
