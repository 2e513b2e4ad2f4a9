/* Writes records, one at a time and in constant memory, in the format that a file's name asks for.
 * docs/outputs.md describes the formats. Each error is one line that names the file. */
#ifndef NZ_IO_WRITER_H
#define NZ_IO_WRITER_H

#include "io/output.h"

#include <nonzero/record.h>

typedef struct nz_writer nz_writer;

/* Whether `path` is "-" or ends in .nz, .csv, .jsonl, .npz or .npy. It touches no file. */
gboolean nz_writer_check_name(const char *path, GError **error);

/*
 * `inputs` is as for nz_output_open(). Of `expected`, only the kind and the two types are read:
 * they choose the columns if no record ever comes. NULL means uint8 points with x and y.
 */
nz_writer *nz_writer_open(const char *path, const char *const *inputs, const nz_record *expected,
                          GError **error);

/* Borrows `record` and its arrays until it returns. After a failure, abandon the writer. */
gboolean nz_writer_add(nz_writer *writer, const nz_record *record, GError **error);

/* As nz_output_spare_earlier(). */
char *nz_writer_spare_earlier(nz_writer *writer);

/* Completes the file and gives it its name. Frees the writer, whatever the result. */
gboolean nz_writer_close(nz_writer *writer, GError **error);

/*
 * Ends a failed run, leaves any earlier file as it was, and frees the writer, which may be NULL.
 * The whole records of a .nz file are worth keeping: the result is then the name that they are
 * under, to tell the user and to free. Otherwise it is NULL.
 */
char *nz_writer_abandon(nz_writer *writer);

/*
 * Saves one C-ordered array as .npy. `descr` is NumPy's name for the type, such as "<u4" or "<f8",
 * and `shape` has `rank` sizes.
 */
gboolean nz_npy_save(const char *path, const char *const *inputs, const char *descr,
                     const uint64_t *shape, size_t rank, const void *data, GError **error);

#endif
