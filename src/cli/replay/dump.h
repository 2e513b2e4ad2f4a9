/* Frames with no header, as v4l2-ctl --stream-to and GStreamer's filesink write them. */
#pragma once

#include "cli/replay/run.h"

typedef struct replay_dump {
    const char *format; /**< The library's name; NULL unless the input is a dump. */
    bool is_v4l2;       /**< It was named by a code that only V4L2 has. */
    uint64_t width, height;
    uint64_t stride; /**< Of the first plane, or 0. */
    double rate;     /**< Or 0, for frames with no times. */
} replay_dump;

/** Reads --format, --width, --height, --stride and --rate, unless they are a camera's. */
bool replay_dump_parse(replay_dump *dump, const cli_args *args, GError **error);

/** Runs as replay_feed() does. */
bool replay_dump_frames(replay_run *run, const replay_dump *dump, GError **error);
