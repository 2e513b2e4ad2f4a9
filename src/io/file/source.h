/* A file's bytes, as the readers take them. */
#pragma once

#include "io/file/error.h"

/** The most samples that the library compacts at once. */
#define NZIO_MAX_SAMPLES ((uint64_t)INT32_MAX)

/** An endless stream, such as /dev/zero, must not take all the memory there is. */
#define NZIO_MAX_STREAM_BYTES ((size_t)1 << 30)

/** Bytes from a stream. Unlike a GByteArray, it does not abort when memory runs out. */
typedef struct nzio_gathered {
    uint8_t *data; /**< For g_free(). */
    size_t size, capacity;
} nzio_gathered;

/** Makes room for more bytes, up to NZIO_MAX_STREAM_BYTES in all. */
bool nzio_gathered_grow(nzio_gathered *bytes, GError **error);

/** Maps a regular file, or reads a pipe to its end; "-" is standard input. `mapped` may be NULL. */
GBytes *nzio_source_read(const char *path, bool *mapped, GError **error);

/** Whether the name ends in `extension`, such as ".png", in any case. */
bool nzio_has_extension(const char *path, const char *extension);

/** Starts the message with the file's name, and keeps it to one line. */
void nzio_name_error(GError **error, const char *name);

/** Takes memory whose size a file decides, so running out is an error and not an abort. */
void *nzio_allocate(uint64_t count, size_t bytes_each, GError **error);
