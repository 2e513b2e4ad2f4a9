/*
 * Parsers and decoders drop or patch what they cannot read, and say nothing. The signs that they
 * leave can also come from a splice, so they make a warning and not a failure.
 */
#pragma once

#include "cli/replay/job.h"

#include <gst/gst.h>

typedef struct replay_damage {
    uint64_t stored;  /**< Frames that an MP4 means to show; 0 for other containers. */
    uint64_t decoded; /**< Frames. */
    bool ends_early;  /**< So far, the MP4's frames stop short of its stated end. */
    bool starts_late; /**< Its first frame comes after its stated start. */
    GstClockTime stored_until;
    bool is_disturbed;
    uint64_t first_disturbed;
} replay_damage;

/** `decoded` is a pad that every decoded frame passes. */
void replay_damage_watch(replay_damage *damage, GstElement *decodebin, GstPad *decoded);

/** Call it after a run that has succeeded. */
void replay_damage_warn(const replay_damage *damage, const replay_job *job);
