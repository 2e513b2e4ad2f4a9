/* Writes records, one at a time and in constant memory, in the format that a file's name asks for.
 * docs/reference/outputs.md describes the formats. Each error is one line that names the file. */
#pragma once

#include "io/write/output.h"

#include <nonzero/record.h>
#include <nonzero/settings.h>

typedef struct nzio_writer nzio_writer;

/* Whether there is a `format`, such as "csv", or else `path` is "-" or ends in .nz, .csv, .jsonl,
 * .npz, .npy or .ply. It touches no file. */
gboolean nzio_writer_check_name(const char *path, const char *format, GError **error);

/* What the format of a name that has passed that check can hold beside the records. */
gboolean nzio_writer_holds_geometry(const char *path, const char *format);
gboolean nzio_writer_holds_file_names(const char *path, const char *format);

/* `format_name` may be NULL. `inputs` is as for nzio_output_open(). */
nzio_writer *nzio_writer_open(const char *path, const char *format_name, const char *const *inputs,
                              GError **error);

/* Gives items their bearings or metres, if `settings` ask and the format can. Before any record. */
gboolean nzio_writer_set_geometry(nzio_writer *writer, const nz_settings *settings, GError **error);

/* Names the file of the next records, and borrows `name`. Name the first record's, or none. */
void nzio_writer_name_file(nzio_writer *writer, const char *name);

/* How many items a cloud has left out for having no place in space. */
uint64_t nzio_writer_left_out(const nzio_writer *writer);

/* Borrows `record` and its arrays until it returns. After a failure, abandon the writer. */
gboolean nzio_writer_add(nzio_writer *writer, const nz_record *record, GError **error);

/* As nzio_output_spare_earlier(). */
char *nzio_writer_spare_earlier(nzio_writer *writer);

/* Completes the file and gives it its name. Frees the writer, whatever the result. */
gboolean nzio_writer_close(nzio_writer *writer, GError **error);

/*
 * Ends a failed run, leaves any earlier file as it was, and frees the writer, which may be NULL.
 * The whole records of a .nz file are worth keeping: the result is then the name that they are
 * under, to tell the user and to free. Otherwise it is NULL.
 */
char *nzio_writer_abandon(nzio_writer *writer);
