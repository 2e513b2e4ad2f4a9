/* Replay's live source: nzv4l2src, in the mode that the flags ask for. */
#pragma once

#include "cli/replay/run.h"

/** Checks the camera's flags, which any other input must not have. */
bool replay_camera_check(const cli_args *args, GError **error);

/** Runs until the run has enough. */
bool replay_live(replay_run *run, const cli_args *args, GError **error);
