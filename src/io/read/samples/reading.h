/* How a file is to be read, and where a reader says what it leaves out. */
#pragma once

#include "io/file/error.h"

typedef struct nzio_reading {
    bool colours; /**< Give what a viewer shows, rather than indices or values of a few bits. */
    bool rounds;  /**< Round to float32 what no sample type holds. */
    bool is_mask;
    bool wants_rgb; /**< The rule goes by colour, so a JPEG gives the RGB that OpenCV would. */
    double minimum; /**< The least stored value that the rule can keep, or 0. */

    /** NULL, or whether a pixel is left out both with its `value` and with `substitute`. */
    bool (*leaves_out)(const struct nzio_reading *reading, uint64_t index, double value,
                       double substitute);
    uint64_t width; /**< Of the page that `index` counts in; 0 for an array. */
    const void *rule;

    /**
     * Takes a line for the user. Lines of one `kind` differ only in their details. With NULL they
     * go to GLib's log, and FFmpeg's log, which the whole process shares, is left alone.
     */
    void (*say)(const char *kind, const char *line);
    const char *name; /**< Of the file being read. Readers set it in their own copy. */
} nzio_reading;

/** A copy of `reading`, which may be NULL for the defaults, for one file. `name` is borrowed. */
nzio_reading nzio_reading_of(const nzio_reading *reading, const char *name);

/** Says a line that starts with the file's name. `format` must be a literal. */
void nzio_note(const nzio_reading *reading, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** Says so if the rule asks for more than `largest`, which is the most that the file can store. */
void nzio_note_depth(const nzio_reading *reading, uint32_t largest);

/**
 * A cut input gives all its whole frames, and then fails with NZ_ERROR_INCOMPLETE. This adds their
 * number to such an error, and leaves any other alone.
 */
void nzio_count_whole_frames(GError **error, uint64_t frames);

/** For a tag that asks a viewer to turn or mirror the picture. */
void nzio_note_rotation(const nzio_reading *reading);
