/* Takes a job from its flags to its last frame, by the source that its input calls for. */
#pragma once

#include "cli/replay/job.h"
#include "cli/support/file_flags.h"

// clang-format off
#define REPLAY_SOURCE_OPTIONS \
    {"width", "W", "A camera's width in pixels"}, \
    {"height", "H", "A camera's height in pixels"}, \
    {"rate", "FPS", "A camera's frames a second"}, \
    {"reconnect", NULL, "Wait for a camera that is absent or unplugged"}, \
    {"track", "N", "Read this video track, counted from 0"}, \
    {"decoder", "NAME", "ffmpeg, the default, or gstreamer, which may use a hardware decoder"}, \
    CLI_READING_OPTIONS
// clang-format on

/** Reads those flags, --frames and --blobs. Clear the job whatever the result. */
bool replay_configure(replay_job *job, const cli_args *args, GError **error);

/** Opens the input, and loads the tables. */
bool replay_open(replay_job *job, const cli_args *args, cli_files *inputs, GError **error);

/** Fails if there is no frame. An interrupt after the first is no failure here. */
bool replay_read(replay_job *job, const cli_args *args, const cli_files *inputs, GError **error);

void replay_clear(replay_job *job);
