/* What replay reads, opened once: a pipe cannot be sniffed and then opened again. */
#pragma once

#include "io/read/images/images.h"
#include "io/read/video/movie.h"

#include <stdatomic.h>

typedef enum replay_input_kind {
    REPLAY_FILE,
    REPLAY_FOLDER,
    REPLAY_PIPE,
    REPLAY_CAMERA, /**< Left for nzv4l2src to open. */
} replay_input_kind;

typedef struct replay_input {
    replay_input_kind kind;
    const char *path;
    const char *name; /**< For messages. */
    bool is_stdin;
    int fd;
    uint64_t size; /**< Of a file. */
    uint8_t head[NZIO_SNIFF_BYTES];
    size_t head_size;
    uint64_t position;
    atomic_bool closing; /**< Set from any thread, it ends a read that is waiting. */
} replay_input;

/** "-" is standard input. Close the input whatever the result. */
bool replay_input_open(replay_input *input, const char *path, GError **error);
void replay_input_close(replay_input *input);

/** Reads the next bytes, the head included. `*size` is 0 at the end and after an interrupt. */
bool replay_input_read(replay_input *input, void *bytes, size_t capacity, size_t *size,
                       GError **error);

/** How much of a file has been read, for the progress bar. */
double replay_input_fraction(const replay_input *input);

/** A file or a pipe, for FFmpeg. A file is read at any offset, without moving `position`. */
nzio_stream replay_input_stream(replay_input *input);
