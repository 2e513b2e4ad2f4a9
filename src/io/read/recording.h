/* Reads a .nz file or pipe from start to end. */
#pragma once

#include <glib.h>
#include <nonzero/splitter.h>

typedef struct nzio_recording nzio_recording;

/* "-" is standard input. A file that is still growing is read as far as it reaches now. */
nzio_recording *nzio_recording_open(const char *path, uint64_t max_record_bytes, GError **error);
void nzio_recording_close(nzio_recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(nzio_recording, nzio_recording_close)

/* It comes back often, with NZ_PIECE_NONE if need be, so that the caller can be interrupted. */
gboolean nzio_recording_next(nzio_recording *recording, nz_piece *piece, GError **error);

/* How much has been read, from 0 to 1. It is negative for a pipe. */
double nzio_recording_progress(const nzio_recording *recording);

/* One line for the user, to free. */
char *nzio_describe_gap(const nz_gap *gap);
