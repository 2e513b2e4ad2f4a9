/* replay --blobs: turns each frame's points into its blobs. */
#ifndef NZ_CLI_REPLAY_BLOBS_H
#define NZ_CLI_REPLAY_BLOBS_H

#include "cli/support/command.h"

#include <nonzero/blobs.h>
#include <nonzero/record.h>

// clang-format off
#define REPLAY_BLOB_OPTIONS                                                                        \
    {"blobs", NULL, "Write each frame's connected groups of points, in place of the points"},      \
    {"connectivity", "N", "With --blobs: 8 (the default) joins pixels at corners, 4 does not"},    \
    {"min-area", "PIXELS", "With --blobs: leave out smaller blobs"},                               \
    {"max-area", "PIXELS", "With --blobs: leave out larger blobs"},                                \
    {"max-blobs", "N", "With --blobs: the most that a frame keeps; " G_STRINGIFY(NZ_USUAL_MAX_BLOBS) " by default"}
// clang-format on

typedef struct replay_blobs {
    bool is_wanted;
    uint64_t connectivity, min_area, max_area, max_blobs;
    const nz_settings *settings;
    nz_blobs *finder; /**< For frames of the size below. */
    uint32_t width, height;
    uint64_t found, lost, arena_bytes;
} replay_blobs;

/** Reads the options above. */
bool replay_blobs_configure(replay_blobs *blobs, const cli_args *args, GError **error);
void replay_blobs_clear(replay_blobs *blobs);

/** Makes the record of a list's blobs, which is valid until the next call. */
bool replay_blobs_find(replay_blobs *blobs, const nz_record *list, nz_record *found,
                       GError **error);

/** The summary's line. */
void replay_blobs_print(const replay_blobs *blobs, uint64_t frames);

#endif
