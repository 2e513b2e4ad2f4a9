/* An nzio_stream as FFmpeg's input, which remembers how the bytes began and ended. */
#pragma once

#include "io/read/video/movie.h"

#include <libavformat/avio.h>

#define NZIO_HEAD_BYTES 128
/** More than the longest Ogg page or MPEG packet. */
#define NZIO_TAIL_BYTES (1 << 17)

typedef struct nzio_byte_source {
    nzio_stream stream;
    AVIOContext *io;
    uint64_t position;
    uint64_t size; /**< Of a pipe, 0 until it has ended. */
    GError *failure;
    char head[NZIO_HEAD_BYTES + 1];
    uint8_t *tail; /**< A pipe's latest bytes, each at its offset modulo NZIO_TAIL_BYTES. */
} nzio_byte_source;

/** The source must stay where it is. Clear it whatever the result. */
bool nzio_byte_source_init(nzio_byte_source *source, const nzio_stream *stream, GError **error);
void nzio_byte_source_clear(nzio_byte_source *source);

/** The last NZIO_TAIL_BYTES or fewer, of a source whose size is known. */
GBytes *nzio_byte_source_tail(const nzio_byte_source *source);
