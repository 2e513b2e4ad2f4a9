/* inspect --pick: a class for each rectangle of the last frame read. */
#pragma once

#include "cli/replay/run.h"
#include "cli/support/pick.h"

/** Start it zeroed, and clear it whatever the result. */
typedef struct cli_picking {
    replay_viewer viewer;
    const nz_settings *settings;
    cli_rectangle areas[NZ_MAX_CLASSES];
    size_t count;
    cli_channels frame;
} cli_picking;

/** Reads the flags, and joins the run's viewers. */
bool cli_picking_open(cli_picking *picking, const cli_args *args, replay_run *run, GError **error);
bool cli_picking_print(const cli_picking *picking, GError **error);
void cli_picking_clear(cli_picking *picking);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cli_picking, cli_picking_clear)
