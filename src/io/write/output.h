/* An output file that is safe to fail: it never replaces an input, and it replaces an earlier
 * file only once it is complete. Each error is one line that names the file. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct nzio_output nzio_output;

typedef enum nzio_output_mode {
    /* The file has no name until it is complete. */
    NZIO_OUTPUT_WHOLE,
    /* The file has its name from the first write, and reaches the disk as it grows, so it outlives
     * a crash. An earlier file waits under another name until the end. */
    NZIO_OUTPUT_RECORDING,
} nzio_output_mode;

/*
 * "-" is standard output; it, devices and FIFOs are written in place. `inputs` is NULL, or a
 * NULL-terminated list of the files that the run reads, where "-" is standard input and a folder
 * stands for the images in it.
 */
nzio_output *nzio_output_open(const char *path, const char *const *inputs, nzio_output_mode mode,
                              GError **error);

/*
 * If `path`, which is borrowed for good, is standard output under any name, keeps that stream for
 * the output alone: whatever else prints there, as NVIDIA's libraries do, goes to standard error.
 */
void nzio_reserve_standard_output(const char *path);

/* Whether `path` is standard output, and that is a terminal. */
gboolean nzio_output_is_terminal(const char *path);

/* Whether `path` is one of `inputs`, under any name. */
gboolean nzio_output_is_input(const char *path, const char *const *inputs);

/* Whether a file written as `path` would be a frame of a folder among `inputs`. */
gboolean nzio_output_joins_input(const char *path, const char *const *inputs);

/* Whether two outputs would take the same name. */
gboolean nzio_outputs_collide(const char *one, const char *other);

/* Unbuffered. A recording keeps all of a write or, if it fails, none. */
gboolean nzio_output_write(nzio_output *output, const void *bytes, size_t size, GError **error);

/* Notes that a frame ends after `unwritten` more bytes, which the next write includes. */
void nzio_output_end_frame(nzio_output *output, size_t unwritten);

/* Whether this is a file, and its input a camera or a pipe, which cannot be read again. */
gboolean nzio_output_keeps_frames(const nzio_output *output);

/* Has the disk set aside `bytes` more for such a file. What is not written is given back. */
gboolean nzio_output_reserve(nzio_output *output, off_t bytes, GError **error);

/* After a failed write to such a file, saves the whole frames that were written, and adds their
 * file to `error`. The output must still be abandoned. */
void nzio_output_keep_frames(nzio_output *output, GError **error);

/* Whether a reader may be waiting on each write: standard output, a pipe or a device. */
gboolean nzio_output_is_live(const nzio_output *output);

/* Opens a nameless file on the output's disk, since /tmp may be memory. Returns -1 on failure. */
int nzio_output_open_scratch(const nzio_output *output, GError **error);

/* Reports `errno` as the reason that this output cannot be written, and returns FALSE. A full disk
 * is G_FILE_ERROR_NOSPC. */
gboolean nzio_output_fail(const nzio_output *output, GError **error);

/* Has the disk set aside that part of a file, through signals. Sets `errno` on failure. */
gboolean nzio_reserve(int fd, off_t start, off_t end);

/* Writes all of `bytes`, through signals and short writes. Sets `errno` on failure. */
gboolean nzio_write_all(int fd, const void *bytes, size_t size);

/* Makes an output that would replace an earlier file take a name beside it, such as
 * "a.partial.csv". Returns that name, to free, or NULL if there is no earlier file. */
char *nzio_output_spare_earlier(nzio_output *output);

/* Completes the file. Frees the output, whatever the result. */
gboolean nzio_output_close(nzio_output *output, GError **error);

/*
 * Leaves any earlier file as it was, and frees the output, which may be NULL. Returns the name
 * under which a recording's writes were kept, to free, or NULL.
 */
char *nzio_output_abandon(nzio_output *output);
