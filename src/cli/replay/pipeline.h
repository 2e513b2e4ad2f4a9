/* Plays a camera or a GStreamer decoder into the run. */
#pragma once

#include "cli/replay/sink.h"
#include "cli/support/gstreamer.h"

typedef struct replay_pipeline {
    GstBin *bin; /**< A source adds its elements here. */
    replay_sink sink;
    bool watched;
    _Atomic uint64_t blocks_read;
} replay_pipeline;

replay_pipeline *replay_pipeline_new(replay_run *run, GError **error);
void replay_pipeline_free(replay_pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(replay_pipeline, replay_pipeline_free)

/** Plays what `last` gives until it ends, fails or the run has enough, and then stops it. */
bool replay_pipeline_run(replay_pipeline *pipeline, GstElement *last, GError **error);

/**
 * Makes the run fail if `source` goes unread for long while no frame is being worked on. Some
 * demuxers never end a stream, which only a source that is never idle can show.
 */
void replay_pipeline_watch(replay_pipeline *pipeline, GstElement *source);

/** Plays an input of the kind REPLAY_LAUNCH, at the pace of its own times. */
bool replay_launch(replay_run *run, GError **error);
