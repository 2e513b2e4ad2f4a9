/* Compacts frames that GStreamer has no format for, such as float32, with the library itself. */
#pragma once

#include "cli/replay/job.h"
#include "cli/support/compactor.h"

/** Start it zeroed, with `job` set. */
typedef struct replay_direct {
    replay_job *job;
    nz_shape shape;
    cli_compactor worker;
    bool has_left_gpu;
} replay_direct;

/** Hands the frame's record to the job. A frame of a new shape gets a new compactor. */
bool replay_direct_compact(replay_direct *direct, const nz_image *frame, nz_stamp stamp,
                           GError **error);

/** Adds the compactor's usage to the job's, and frees it. */
void replay_direct_stop(replay_direct *direct);

/** Says what the end of the input prompts. */
void replay_direct_end(replay_direct *direct);
