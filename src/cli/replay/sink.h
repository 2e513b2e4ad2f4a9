/* A pad that gives a pipeline's frames to the run's processor, and lends the plan's memory. */
#pragma once

#include "cli/replay/run.h"
#include "plugins/memory/intake.h"
#include "plugins/memory/list_meta.h"

typedef struct replay_sink {
    replay_run *run;
    GstElement *pipeline;
    GstPad *pad;             /**< The caller links it, and frees it. */
    atomic_bool is_busy;     /**< With a frame. */
    _Atomic int64_t time_ns; /**< Of the latest frame. */

    /* The streaming thread's. */
    GstNzIntake intake;
    nz_list *list;
    GstSegment segment;
    GstNzNumbering numbering;
    const char *detour; /**< The latest that has been said. */
    bool has_ended;
} replay_sink;

void replay_sink_init(replay_sink *sink, replay_run *run, GstElement *pipeline);
/** Waits for the frame in hand, and lets go of upstream's buffers while they still exist. */
void replay_sink_stop(replay_sink *sink);

/** Ends the run from any thread: with a copy of `error`, or successfully if that is NULL. */
void replay_sink_end(const replay_sink *sink, const GError *error);
