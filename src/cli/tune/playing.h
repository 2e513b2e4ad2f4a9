/* The stream's side of tuning: it plays the input, and leaves a copy of its latest frame. */
#pragma once

#include "cli/replay/sources.h"

/** A frame, and what was made of it. */
typedef struct tune_shot {
    nz_image image;
    GByteArray *pixels, *list, *blobs; /**< The last two are records. */
    uint64_t serial;                   /**< From 1. */
    uint64_t number, drops;
    gint64 arrived_us;
    double rate, milliseconds;
} tune_shot;

typedef struct tune_player {
    replay_viewer viewer;
    replay_run *run;

    /* The stream's. */
    tune_shot *filling;
    tune_shot last; /**< Its pixels last until another shot has been left. */
    uint64_t next_number, counted_frames;
    gint64 due_us, counted_us;

    /* The lock is never held for more than a few assignments. */
    GMutex lock;
    GCond woken;
    tune_shot *latest;
    bool is_paused, wants_step, is_stale, has_ended, wants_rgb;
    char *failure; /**< Why it has ended, if not by running out. Set once. */

    tune_shot *taken; /**< The server's. */
    tune_shot shots[3];
} tune_player;

void tune_player_init(tune_player *player, replay_run *run);
void tune_player_clear(tune_player *player);

/**
 * Plays until an interrupt, looping what can be read again. After the input's end or failure it
 * holds the last frame, so that the settings can still be saved.
 */
bool tune_play(tune_player *player, const cli_args *args, GError **error);

/* The rest is for the server's thread. */

/** The latest shot, which lasts until the next call. Its serial is 0 before the first frame. */
const tune_shot *tune_player_take(tune_player *player);

/** Live sources cannot wait. */
bool tune_player_can_pause(const tune_player *player);
void tune_player_pause(tune_player *player, bool pauses, bool steps);

/** Has a frame that is being held processed again, after a change to `settings`. */
void tune_player_refresh(tune_player *player, const nz_settings *settings);

/** Adds the members `playing` and `failure`. */
void tune_player_describe(tune_player *player, GString *json);
