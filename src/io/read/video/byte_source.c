#include "io/read/video/byte_source.h"

#include <errno.h>
#include <libavformat/version.h>
#include <libavutil/error.h>
#include <libavutil/mem.h>
#include <string.h>

#define BUFFER_BYTES (1 << 15)

static void remember(nzio_byte_source *source, const uint8_t *bytes, size_t size)
{
    if (source->position < NZIO_HEAD_BYTES)
        memcpy(source->head + source->position, bytes,
               MIN(size, NZIO_HEAD_BYTES - source->position));
    for (size_t done = size - MIN(size, NZIO_TAIL_BYTES); source->tail && done < size;) {
        size_t place = (source->position + done) % NZIO_TAIL_BYTES;
        size_t count = MIN(size - done, NZIO_TAIL_BYTES - place);
        memcpy(source->tail + place, bytes + done, count);
        done += count;
    }
}

static int read_bytes(void *opaque, uint8_t *bytes, int capacity)
{
    nzio_byte_source *source = opaque;
    size_t size = 0;
    if (source->failure || !source->stream.read(source->stream.source, source->position, bytes,
                                                (size_t)capacity, &size, &source->failure))
        return AVERROR(EIO);
    remember(source, bytes, size);
    source->position += size;
    if (size == 0 && source->tail)
        source->size = source->position;
    /* FFmpeg 3 would keep AVERROR_EOF as an error, and 5 would retry a 0 for ever. */
    return size || LIBAVFORMAT_VERSION_MAJOR < 58 ? (int)size : AVERROR_EOF;
}

static int64_t seek_bytes(void *opaque, int64_t offset, int whence)
{
    nzio_byte_source *source = opaque;
    if (whence == AVSEEK_SIZE)
        return (int64_t)source->size;
    if (whence != SEEK_SET || offset < 0)
        return AVERROR(EINVAL);
    source->position = (uint64_t)offset;
    return offset;
}

bool nzio_byte_source_init(nzio_byte_source *source, const nzio_stream *stream, GError **error)
{
    bool is_pipe = stream->size == 0;
    *source = (nzio_byte_source){.stream = *stream,
                                 .size = stream->size,
                                 .tail = is_pipe ? g_malloc(NZIO_TAIL_BYTES) : NULL};
    uint8_t *buffer = av_malloc(BUFFER_BYTES);
    if (buffer)
        source->io = avio_alloc_context(buffer, BUFFER_BYTES, 0, source, read_bytes, NULL,
                                        is_pipe ? NULL : seek_bytes);
    if (!source->io)
        av_free(buffer);
    return source->io || NZIO_FAIL(error, NZ_ERROR_MEMORY, "no memory to start FFmpeg");
}

void nzio_byte_source_clear(nzio_byte_source *source)
{
    if (source->io)
        av_free(source->io->buffer);
    avio_context_free(&source->io);
    g_clear_error(&source->failure);
    g_free(source->tail);
}

GBytes *nzio_byte_source_tail(const nzio_byte_source *source)
{
    size_t size = MIN(source->size, NZIO_TAIL_BYTES);
    uint64_t start = source->size - size;
    uint8_t *bytes = g_malloc(size);
    for (size_t i = 0; source->tail && i < size; i++)
        bytes[i] = source->tail[(start + i) % NZIO_TAIL_BYTES];
    if (!source->tail &&
        !source->stream.read(source->stream.source, start, bytes, size, &size, NULL))
        size = 0;
    return g_bytes_new_take(bytes, size);
}
