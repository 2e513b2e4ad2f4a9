/*
 * Decides for `threads=auto` whether a frame is worth waking the workers for. That depends on the
 * frame's content and on what else the machine is doing, so it goes by how long frames took.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts as zeros. */
typedef struct nz_governor {
    uint64_t solo_ns;     /* the latest frame on one thread; 0 before any */
    uint32_t solo_frames; /* still to run on one thread */
    uint32_t team_frames; /* since the latest on one thread */
    uint32_t penalty;     /* the frames that the workers last had to sit out */
} nz_governor;

bool nz_governor_wants_team(const nz_governor *governor);
void nz_governor_record(nz_governor *governor, bool used_team, uint64_t elapsed_ns);
