/* What replay reads, opened once: a pipe cannot be sniffed and then opened again. */
#pragma once

#include "io/read/images/images.h"

typedef enum replay_input_kind {
    REPLAY_FILE,
    REPLAY_FOLDER,
    REPLAY_PIPE,
    REPLAY_CAMERA, /**< Left for nzv4l2src to open. */
    REPLAY_LAUNCH, /**< The path is a GStreamer source, as gst-launch-1.0 takes it. */
} replay_input_kind;

typedef struct replay_input {
    replay_input_kind kind;
    const char *path;
    const char *name; /**< For messages. */
    bool is_stdin;
    nzio_source *source; /**< NULL for those two. */
} replay_input;

/** Whether the path names a V4L2 device, or would if the camera were plugged in. */
bool replay_is_camera(const char *path);

/** "-" is standard input. Close its source whatever the result. */
bool replay_input_open(replay_input *input, const char *path, GError **error);
