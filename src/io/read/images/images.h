/* Pictures and stacks of them, with their values as stored. Errors name the file. */
#pragma once

#include "io/read/video/movie.h"

/** The pages of one source. */
typedef struct nzio_images nzio_images;

/** Whether a source starts with a PNG, TIFF, JPEG, FITS, SER or Netpbm image. */
bool nzio_starts_image(nzio_source *source);

/** Whether a file is one of those, or any other picture that FFmpeg knows. */
bool nzio_is_image(nzio_source *source);

/** The source is borrowed. `reading` may be NULL. */
nzio_images *nzio_images_open(nzio_source *source, const nzio_reading *reading, GError **error);

/**
 * Decodes the next page, which has no times; its `image` is NULL after the last, and there is
 * always a first. The pixels last until another page is decoded. Pages may differ in size and
 * format.
 */
bool nzio_images_next(nzio_images *images, nzio_frame *frame, GError **error);

/** Accepts NULL. */
void nzio_images_close(nzio_images *images);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nzio_images, nzio_images_close)
