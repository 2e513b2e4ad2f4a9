/* PNG, TIFF, JPEG, PGM and PPM files, with their values as stored. Errors name the file. */
#pragma once

#include "io/file/error.h"

#include <nonzero/image.h>

/** The pages of one file. */
typedef struct nzio_images nzio_images;

/** Enough of a file's start to tell its format. */
#define NZIO_SNIFF_BYTES 16

/** Whether a file that starts with these bytes is an image that can be read here. */
bool nzio_starts_image(const void *bytes, size_t size);

/** The same for a regular file, by its content. False for pipes and devices, which stay unread. */
bool nzio_is_image(const char *path);

nzio_images *nzio_images_open(const char *path, GError **error);

/** Reads from memory, to which it takes a reference. `name` is for messages. */
nzio_images *nzio_images_open_bytes(GBytes *bytes, const char *name, GError **error);

/**
 * Decodes the next page; `*page` is NULL after the last, and there is always a first. The pixels
 * last until the next call. Rows have no padding and the planes lie one after another, so a page
 * is one block of nzio_images_page_bytes(). Pages may differ in size and format.
 */
bool nzio_images_next(nzio_images *images, const nz_image **page, GError **error);

size_t nzio_images_page_bytes(const nzio_images *images);

/** Whether the page just read is the last. */
bool nzio_images_at_end(const nzio_images *images);

/** Accepts NULL. */
void nzio_images_close(nzio_images *images);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nzio_images, nzio_images_close)
