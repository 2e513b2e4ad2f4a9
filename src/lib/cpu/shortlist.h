/*
 * The strongest points of a frame, in one pass. Points that clear a bar go on a shortlist. When it
 * holds twice the capacity, the strongest stay and the bar rises to them. A frame starts a little
 * below the last one's cut, and is gone over again only if that lets too few through.
 */
#pragma once

#include "lib/cpu/tile.h"

typedef struct nz_shortlist {
    uint32_t *coords;
    uint8_t *signals;
    uint32_t guess;  /* the most weakness that the next frame starts with */
    bool overflowed; /* on the last frame */
} nz_shortlist;

/* For jobs up to that capacity, or with up to twice as many pixels. A multiple of 64. */
size_t nz_shortlist_bytes(uint32_t capacity, uint32_t type);
nz_shortlist nz_shortlist_init(void *memory, uint32_t capacity);

/* Fills the job's list from its roi, on one thread, and returns how many pixels passed. */
uint32_t nz_compact_strongest(nz_shortlist *list, nz_workspace *space, const nz_job *job);
