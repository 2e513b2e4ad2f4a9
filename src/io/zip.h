/* The framing of an uncompressed ZIP64 archive whose members' sizes and CRCs are known in advance.
 * It needs no seeking and no path, which libzip does, so it can go through an nz_output. */
#ifndef NZ_IO_ZIP_H
#define NZ_IO_ZIP_H

#include "io/output.h"

#include <stdint.h>

typedef struct nz_zip {
    nz_output *output;
    GByteArray *directory; /* The caller makes it empty, and frees it. */
    uint64_t offset, members;
} nz_zip;

/* The caller then writes exactly `size` bytes to the output. */
gboolean nz_zip_begin_member(nz_zip *zip, const char *name, uint64_t size, uint32_t crc,
                             GError **error);

gboolean nz_zip_end(nz_zip *zip, GError **error);

#endif
