/* Takes a run from its flags to its last frame, by the source that its input calls for. */
#pragma once

#include "cli/replay/run.h"

// clang-format off
#define REPLAY_INPUT_OPTIONS \
    {"width", "W", "The width in pixels, for a camera or frames with no header"}, \
    {"height", "H", "Their height in pixels"}, \
    {"stride", "BYTES", "From one row to the next, if frames with no header are padded"}, \
    {"rate", "FPS", "Frames a second, for a camera or frames with no header"}, \
    {"reconnect", NULL, "Wait for a camera that is absent or unplugged"}, \
    {"track", "N", "Read this video track, counted from 0"}, \
    CLI_READING_OPTIONS
#define REPLAY_SOURCE_OPTIONS REPLAY_INPUT_OPTIONS, \
    {"decoder", "NAME", "ffmpeg, the default, or gstreamer, which may use a hardware decoder"}
// clang-format on

/** Reads those flags, --frames and --blobs, and opens the input. Clear `run` whatever the result.
 */
bool replay_open(replay_run *run, const cli_args *args, GError **error);

/** Fails if there is no frame. An interrupt after the first is no failure here. */
bool replay_read(replay_run *run, const cli_args *args, GError **error);

void replay_clear(replay_run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(replay_run, replay_clear)
