/* Gives blobs ids that they keep from frame to frame. docs/reference/analyses.md has the rules. */
#pragma once

#include "lib/ids/spots.h"

#include <nonzero/record.h>
#include <nonzero/settings.h>

typedef struct nz_tracker {
    uint32_t last_id;
    uint64_t last_frame;
    uint64_t in_a_row;    /* frames since the last that was dropped */
    uint64_t early_drops; /* breaks since enough frames came in a row to confirm an id */
    uint32_t track_count, track_room;
    struct nz_track *tracks; /* in the order in which they were last seen */

    /* One frame's work. */
    struct nz_track *fresh; /* one for each blob */
    nz_blob_id *ids;
    nz_spots sides[2]; /* the tracks' predicted places, and the blobs */
    uint32_t *chain;
    float max_step; /* below 0 for auto */
    bool is_random;
} nz_tracker;

uint64_t nz_tracker_bytes(uint32_t max_blobs);
/* A tracker with no tracks, in that many bytes of aligned memory. */
nz_tracker nz_tracker_in(void *memory, uint32_t max_blobs);

/* Takes over the latest of another's tracks, as many as fit. */
void nz_tracker_inherit(nz_tracker *tracker, const nz_tracker *earlier);

/* Sets the `ids` of a record of blobs, which last until the next call. */
nz_status nz_tracker_follow(nz_tracker *tracker, const nz_settings *settings, nz_record *record);
