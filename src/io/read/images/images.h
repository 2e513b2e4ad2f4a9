/* Pictures and stacks of them, with their values as stored. Errors name the file. */
#pragma once

#include "io/read/samples/reading.h"

#include <nonzero/image.h>

/** The pages of one file. */
typedef struct nzio_images nzio_images;

/** Enough of a file's start to tell its format. */
#define NZIO_SNIFF_BYTES 16

/** Whether a file that starts with these bytes is a PNG, TIFF, JPEG, FITS or Netpbm image. */
bool nzio_starts_image(const void *bytes, size_t size);

/** Whether a whole file is one of those, or any other picture that FFmpeg knows. */
bool nzio_is_image(GBytes *bytes, const char *name);

/** `reading` may be NULL. */
nzio_images *nzio_images_open(const char *path, const nzio_reading *reading, GError **error);

/** Reads from memory, to which it takes a reference. `name` is for messages. */
nzio_images *nzio_images_open_bytes(GBytes *bytes, const char *name, const nzio_reading *reading,
                                    GError **error);

/**
 * Decodes the next page; `*page` is NULL after the last, and there is always a first. The pixels
 * last until the next call. Pages may differ in size and format.
 */
bool nzio_images_next(nzio_images *images, const nz_image **page, GError **error);

/** The size of the one block that holds the page, with no padding; 0 for a page of FFmpeg's. */
size_t nzio_images_page_bytes(const nzio_images *images);

/** Whether the page just read is the last. */
bool nzio_images_at_end(const nzio_images *images);

/** Accepts NULL. */
void nzio_images_close(nzio_images *images);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nzio_images, nzio_images_close)
