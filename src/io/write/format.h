/* The output formats, and what writer.c needs from each. */
#pragma once

#include "io/write/columns.h"
#include "io/write/output.h"

typedef struct nzio_write_format {
    const char *extension;
    nzio_output_mode mode;
    gboolean fixed_columns; /* Every record must have the first one's columns. */
    gboolean holds_geometry, holds_file_names;
    gboolean is_cloud; /* Items always get an nz_xyz, and those where it is NaN are left out. */
    size_t state_size; /* The state starts zeroed. */

    /* `begin` sees the first record, or a plain one if there is none. NULL hooks do nothing. */
    gboolean (*begin)(void *state, nzio_output *output, const nzio_entry *entry, GError **error);
    /* For a format that is written at the end: takes the disk's room for one more entry. */
    gboolean (*reserve)(void *state, const nzio_entry *entry, GError **error);
    gboolean (*add)(void *state, nzio_output *output, const nzio_entry *entry, GError **error);
    gboolean (*end)(void *state, nzio_output *output, GError **error);
    void (*clear)(void *state);
} nzio_write_format;

extern const nzio_write_format nzio_format_nz, nzio_format_csv, nzio_format_jsonl, nzio_format_npz,
    nzio_format_npy, nzio_format_ply;

/* Writes one plain array as .npy. */
gboolean nzio_npy_write(nzio_output *output, nzio_cell_type type, const void *cells, uint64_t count,
                        GError **error);
