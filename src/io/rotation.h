/* A recording spread over numbered files, of which the oldest are deleted to bound disk use. */
#ifndef NZ_IO_ROTATION_H
#define NZ_IO_ROTATION_H

#include <glib.h>
#include <nonzero/record.h>

typedef struct nz_rotation nz_rotation;

/*
 * For "a.nz" the files are a-00000001.nz and so on. Those of earlier runs count towards
 * `total_bytes`, and the numbers go on from theirs. `inputs` is borrowed, as for nz_output_open().
 */
nz_rotation *nz_rotation_open(const char *path, const char *const *inputs, uint64_t file_bytes,
                              uint64_t total_bytes, GError **error);

gboolean nz_rotation_add(nz_rotation *rotation, const nz_record *record, GError **error);

/* Frees the rotation. What was written stays, whatever the result. */
gboolean nz_rotation_close(nz_rotation *rotation, GError **error);

#endif
