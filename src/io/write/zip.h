/* The framing of an uncompressed ZIP64 archive whose members' sizes and CRCs are known in advance.
 * It needs no seeking and no path, which libzip does, so it can go through an nzio_output. */
#pragma once

#include "io/write/output.h"

#include <stdint.h>

typedef struct nzio_zip {
    nzio_output *output;
    GByteArray *directory; /* The caller makes it empty, and frees it. */
    uint64_t offset, members;
} nzio_zip;

/* The caller then writes exactly `size` bytes to the output. */
gboolean nzio_zip_begin_member(nzio_zip *zip, const char *name, uint64_t size, uint32_t crc,
                               GError **error);

gboolean nzio_zip_end(nzio_zip *zip, GError **error);
