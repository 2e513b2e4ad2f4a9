/* A set of tracks or blobs in the image, which finds the cheapest partner for one of the others. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NZ_NO_SPOT UINT32_MAX
#define NZ_MOST_SPOT_LEVELS 8

/*
 * Two spots can pair if they have one class, and lie within the larger of their reaches. A pair
 * costs its distance plus the difference of its sizes, which is the same from either side.
 */
typedef struct nz_spot {
    float x, y, size, reach;
    int32_t class_number;
    uint32_t name; /* the caller's; among equal costs, the lowest wins */
} nz_spot;

typedef struct nz_spots {
    uint32_t count;
    nz_spot *spots; /* the caller fills these in, in any order */

    struct nz_spot_key *keys;
    struct nz_spot_group *groups;
    uint32_t level_count, level_starts[NZ_MOST_SPOT_LEVELS];
} nz_spots;

uint64_t nz_spots_bytes(uint32_t room);
/* An empty set, in that many bytes of aligned memory. */
nz_spots nz_spots_in(void *memory, uint32_t room);

/* Readies the set for the calls below, which know a spot by its place: from 0 to `count`. */
void nz_spots_arrange(nz_spots *set);

/* NULL if that spot has been removed. */
const nz_spot *nz_spot_at(const nz_spots *set, uint32_t place);
void nz_spots_remove(nz_spots *set, uint32_t place);

/* The place of the cheapest partner, or NZ_NO_SPOT. */
uint32_t nz_spots_cheapest(const nz_spots *set, const nz_spot *seeker);
