/* --blobs and --rows: turns each frame's points into its blobs. */
#pragma once

#include "cli/support/command.h"

#include <nonzero/blobs.h>
#include <nonzero/record.h>

typedef struct replay_blobs {
    bool is_wanted;
    const nz_settings *settings;
    nz_blobs *finder; /**< For frames of the size below. */
    uint32_t width, height;
    uint64_t found, lost, arena_bytes;
} replay_blobs;

/** Reads --blobs, and checks the settings that go with it. */
bool replay_blobs_configure(replay_blobs *blobs, const cli_args *args, GError **error);
void replay_blobs_clear(replay_blobs *blobs);

/** Makes the record of a list's blobs, which is valid until the next call. */
bool replay_blobs_find(replay_blobs *blobs, const nz_record *list, nz_record *found,
                       GError **error);

/** The summary's line. */
void replay_blobs_print(const replay_blobs *blobs, uint64_t frames);
