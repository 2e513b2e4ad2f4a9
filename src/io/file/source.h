/* The bytes of a file or a pipe, as every reader takes them. */
#pragma once

#include "io/file/error.h"

#include <stdatomic.h>

/** The most samples that the library compacts at once. */
#define NZIO_MAX_SAMPLES ((uint64_t)INT32_MAX)

/** An endless stream, such as /dev/zero, must not take all the memory there is. */
#define NZIO_MAX_STREAM_BYTES ((size_t)1 << 30)

/** How far behind its latest byte a pipe can still be read, and the most that a peek may want. */
#define NZIO_LOOK_BACK_BYTES ((size_t)1 << 17)

typedef struct nzio_source {
    char *name; /**< For messages. */
    int fd;
    bool is_pipe, is_folder;
    bool has_end;    /**< `size` is final, as a file's is from the start. */
    uint64_t size;   /**< Of a pipe, what has arrived. */
    GError *failure; /**< Once a read has failed, the source seems to end. */
    /** Either of these ends the source, even during a wait. Any thread may set the second. */
    bool (*is_interrupted)(void);
    atomic_bool closing;

    uint8_t *window; /**< The bytes from offset `start` on. */
    uint64_t start;
    size_t filled, capacity;
    GBytes *whole; /**< NULL, or the window's owner, which has all the rest. */
    bool is_mapped;
} nzio_source;

/** "-" is standard input. */
nzio_source *nzio_source_open(const char *path, GError **error);
/** Accepts NULL. */
void nzio_source_close(nzio_source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(nzio_source, nzio_source_close)

/** Waits for `wanted` bytes at `offset`. Returns how many lie at `*bytes` until the next call. */
size_t nzio_source_peek(nzio_source *source, uint64_t offset, size_t wanted, const uint8_t **bytes);

/** Whether the bytes at `offset` are `text`. */
bool nzio_source_has(nzio_source *source, uint64_t offset, const char *text);

/** Copies what has arrived at `offset`, and waits for at least `least` bytes of it. */
size_t nzio_source_read(nzio_source *source, uint64_t offset, void *bytes, size_t least,
                        size_t most);

/**
 * Takes all the rest into memory, which the source owns; a pipe is then as good as a file. A mapped
 * file changes if it is rewritten. NULL on failure.
 */
GBytes *nzio_source_load(nzio_source *source, bool may_map, GError **error);

/** Lets the system take back the memory of a mapped file. Its bytes stay readable. */
void nzio_source_release(const nzio_source *source);

/** False if a read has failed. That replaces any error, since it explains what a reader saw. */
bool nzio_source_check(const nzio_source *source, GError **error);

/** Whether the name ends in `extension`, such as ".png", in any case. */
bool nzio_has_extension(const char *path, const char *extension);

/** Starts the message with the file's name, and keeps it to one line. */
void nzio_name_error(GError **error, const char *name);

/** Takes memory whose size a file decides, so running out is an error and not an abort. */
void *nzio_allocate(uint64_t count, size_t bytes_each, GError **error);

/** Its size less its last zeros, as far back as it can be read. A power failure leaves such. */
uint64_t nzio_source_written_size(nzio_source *source);
