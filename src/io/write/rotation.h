/* A recording spread over numbered files, of which the oldest are deleted to bound disk use. */
#pragma once

#include <glib.h>
#include <nonzero/record.h>

typedef struct nzio_rotation nzio_rotation;

/*
 * For "a.nz" the files are a-00000001.nz and so on. Those of earlier runs count towards
 * `total_bytes`, and the numbers go on from theirs. None of them may be among `inputs`, which
 * are as for nzio_output_open().
 */
nzio_rotation *nzio_rotation_open(const char *path, const char *const *inputs, uint64_t file_bytes,
                                  uint64_t total_bytes, GError **error);

/* On a full disk it deletes its oldest files, and goes on in a new one. */
gboolean nzio_rotation_add(nzio_rotation *rotation, const nz_record *record, GError **error);

/* How many files a full disk has cost. */
uint64_t nzio_rotation_sacrificed(const nzio_rotation *rotation);

/* Frees the rotation. What was written stays, whatever the result. */
gboolean nzio_rotation_close(nzio_rotation *rotation, GError **error);
