/* A TIFF file, opened so that libtiff reports to us and prints nothing. */
#pragma once

#include "io/file/source.h"

#include <tiffio.h>

typedef struct nzio_tiff_file {
    TIFF *tiff;
    nzio_source *source;
    uint64_t start, size; /**< Of the TIFF within it. */
    uint64_t offset;
    uint64_t shift; /**< Added to every offset, to reach a plane that no directory lists. */
    bool read_past_end;
    char fault[200]; /**< The first that libtiff reported, or empty. */
} nzio_tiff_file;

/** Sends what libtiff reports on this thread to `file`, or with NULL to the application again. */
void nzio_tiff_listen(nzio_tiff_file *file);

/** Opens the TIFF at `start`, and reads its first directory. */
bool nzio_tiff_open(nzio_tiff_file *file, GError **error);

/** Turns what has been reported into an error, and returns false. */
bool nzio_tiff_fail(const nzio_tiff_file *file, GError **error);

/** A field of the current directory, or its default, or 0. */
uint16_t nzio_tiff_short(TIFF *tiff, uint32_t tag);
uint32_t nzio_tiff_long(TIFF *tiff, uint32_t tag);
