/* The pages of an image, of a folder's images or of a stream of images, as one sequence. */
#pragma once

#include "cli/replay/input.h"

typedef struct replay_pages {
    replay_input *input;
    GPtrArray *paths;    /**< Of the files; NULL for a stream. */
    GByteArray *pending; /**< Of a stream. */
    guint opened;        /**< How many files or streamed images. */
    nzio_images *current;
    char *name; /**< Of the current one. */
} replay_pages;

/** Clear the pages whatever the result. */
bool replay_pages_init(replay_pages *pages, replay_input *input, GError **error);
void replay_pages_clear(replay_pages *pages);

/** As nzio_images_next(). */
bool replay_pages_next(replay_pages *pages, const nz_image **page, GError **error);

/** For the progress bar. */
double replay_pages_fraction(const replay_pages *pages);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(replay_pages, replay_pages_clear)
