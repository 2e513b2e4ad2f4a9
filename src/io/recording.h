/* Reads a .nz file or pipe from start to end. */
#ifndef NZ_IO_RECORDING_H
#define NZ_IO_RECORDING_H

#include "io/splitter.h"

typedef struct nz_recording nz_recording;

/* "-" is standard input. A file that is still growing is read as far as it reaches now. */
nz_recording *nz_recording_open(const char *path, uint64_t max_record_bytes, GError **error);
void nz_recording_close(nz_recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(nz_recording, nz_recording_close)

/* It comes back often, with NZ_PIECE_NONE if need be, so that the caller can be interrupted. */
gboolean nz_recording_next(nz_recording *recording, nz_piece *piece, GError **error);

/* How much has been read, from 0 to 1. It is negative for a pipe. */
double nz_recording_progress(const nz_recording *recording);

#endif
