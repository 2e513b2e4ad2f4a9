/* Gives the processor the frames that we decode ourselves. */
#pragma once

#include "cli/replay/run.h"

/** Gives the next frame, whose pixels must last until the next call. */
typedef bool (*replay_next_frame)(void *source, nzio_frame *frame, GError **error);

/** Runs until the source ends or the run has enough. */
bool replay_feed(replay_run *run, replay_next_frame next, void *source, GError **error);

/* The sources of recorded frames, each of which runs as long. */
bool replay_video(replay_run *run, GError **error);
bool replay_video_by_gstreamer(replay_run *run, GError **error);
bool replay_images(replay_run *run, GError **error);
