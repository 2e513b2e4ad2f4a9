/* Sends frames that we decode ourselves through nzcompact. */
#pragma once

#include "cli/replay/job.h"

/** Gives the next frame, whose pixels must last until the next call. */
typedef bool (*replay_next_frame)(void *source, nzio_frame *frame, GError **error);

/** Runs until the source ends or the job has enough. `next` is called from another thread. */
bool replay_feed(replay_job *job, replay_next_frame next, void *source, GError **error);
