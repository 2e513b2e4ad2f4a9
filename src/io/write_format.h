/* What writer.c needs from each output format. */
#ifndef NZ_IO_WRITE_FORMAT_H
#define NZ_IO_WRITE_FORMAT_H

#include "io/output.h"

#include <nonzero/record.h>

typedef struct nz_write_format {
    const char *extension;
    nz_output_mode mode;
    gboolean fixed_columns; /* Every record must have the first one's columns. */
    size_t state_size;      /* The state starts zeroed. */

    /* `begin` sees the first record, or the expected one if there is none. NULL hooks do nothing.
     */
    gboolean (*begin)(void *state, nz_output *output, const nz_record *record, GError **error);
    gboolean (*add)(void *state, nz_output *output, const nz_record *record, GError **error);
    gboolean (*end)(void *state, nz_output *output, GError **error);
    void (*clear)(void *state);
} nz_write_format;

extern const nz_write_format nz_format_nz, nz_format_csv, nz_format_jsonl, nz_format_npz,
    nz_format_npy;

#endif
