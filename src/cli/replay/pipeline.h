/* The end that every source shares: nzcompact, and a sink that hands its records to the job. */
#pragma once

#include "cli/replay/job.h"
#include "cli/support/gstreamer.h"

#include <gst/video/video.h>

typedef struct replay_pipeline {
    replay_job *job;
    GstBin *bin;         /**< A source adds its elements here, */
    GstElement *compact; /**< and links the last of them to this. */
    /** NULL, or the stamp of the one frame in flight, in place of GStreamer's. */
    const nz_stamp *stamp;
    /** The part done, in thousandths, if the source knows it; otherwise the duration tells. */
    atomic_int permille;
    bool ended; /**< The sink has taken its last record. */
    bool watched;
    _Atomic uint64_t blocks_read, frames_begun; /**< Signs of life. */
} replay_pipeline;

replay_pipeline *replay_pipeline_new(replay_job *job, GError **error);
void replay_pipeline_free(replay_pipeline *pipeline);

/** Plays until the stream ends, fails or the job has enough. Its threads have ended on return. */
bool replay_pipeline_run(replay_pipeline *pipeline, GError **error);

/**
 * Makes the run fail if `source` goes unread for long while no frame is being worked on. Some
 * demuxers never end a stream, which only a source that is never idle can show.
 */
void replay_pipeline_watch(replay_pipeline *pipeline, GstElement *source);

/** Ends the run from any thread: with a copy of `error`, or successfully if that is NULL. */
void replay_pipeline_end(replay_pipeline *pipeline, const GError *error);

/** Whether nzcompact reads such frames as they are. */
bool replay_pipeline_accepts(const replay_pipeline *pipeline, const GstCaps *caps);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(replay_pipeline, replay_pipeline_free)

/** In frame_probe.c. `data` is the pipeline. */
GstPadProbeReturn replay_probe_frame(GstPad *pad, GstPadProbeInfo *info, gpointer data);
