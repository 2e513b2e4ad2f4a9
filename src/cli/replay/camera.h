/* Replay's live source: nzv4l2src, in the mode that the flags ask for. */
#pragma once

#include "camera/formats.h"
#include "cli/support/command.h"

typedef struct replay_camera {
    /* What was asked for; 0 or NULL leaves the choice to the camera. */
    const nz_camera_format *format;
    bool by_code; /**< The format was named by its V4L2 code, so no other of its name will do. */
    uint64_t width, height;
    double rate;
    bool reconnect;

    char *summary; /**< The mode and the counters, after a run. */
} replay_camera;

/** Whether the path names a V4L2 device, or would if the camera were plugged in. */
bool replay_is_camera(const char *path);

/** Reads the camera's flags, which any other input must not have. */
bool replay_camera_parse(replay_camera *camera, const cli_args *args, GError **error);
