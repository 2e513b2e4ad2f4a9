/*
 * Spots are sorted by class, and then along a Z curve through a fine grid, so that neighbours in
 * the order are near in the image. Every 16 form a group, every 16 groups a larger one, and
 * so on. A search enters only groups whose bounds allow a cheaper pair than it has. Unlike cells of
 * one size, groups hold as many spots in a crowd as in the open, and suit any reach.
 */
#include "lib/ids/spots.h"

#include <math.h>
#include <string.h>

#define GROUP 16
#define CELL_PIXELS 4
#define LAST_CELL 0x3fff

typedef struct nz_spot_key {
    uint32_t order[2]; /* the cell, then the class */
    uint32_t spot;
} spot_key;

/* The bounds of each member: a spot at the lowest level, and otherwise a group of the one below. */
typedef struct nz_spot_group {
    float left[GROUP], right[GROUP], top[GROUP], bottom[GROUP];
    float smallest[GROUP], largest[GROUP], reach[GROUP];
    int32_t first_class[GROUP], last_class[GROUP];
    uint32_t present; /* a bit for each member that still holds a spot */
} spot_group;

typedef struct search {
    const nz_spots *set;
    nz_spot seeker;
    float cost;
    uint32_t place;
} search;

static uint64_t most_groups(uint64_t room)
{
    return room / (GROUP - 1) + NZ_MOST_SPOT_LEVELS;
}

uint64_t nz_spots_bytes(uint32_t room)
{
    return room * (sizeof(nz_spot) + 2 * sizeof(spot_key)) + most_groups(room) * sizeof(spot_group);
}

nz_spots nz_spots_in(void *memory, uint32_t room)
{
    nz_spots set = {.groups = memory};
    set.spots = (nz_spot *)(set.groups + most_groups(room));
    set.keys = (spot_key *)(set.spots + room);
    return set;
}

static inline float lesser(float a, float b)
{
    return a < b ? a : b;
}

static inline float greater(float a, float b)
{
    return a > b ? a : b;
}

/* The number of a place's cell along one axis, with a zero between each two bits. */
static uint32_t spread_cell(float place)
{
    uint32_t bits = (uint32_t)lesser(greater(place / CELL_PIXELS, 0), LAST_CELL);
    bits = (bits | bits << 8) & 0x00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f;
    bits = (bits | bits << 2) & 0x33333333;
    return (bits | bits << 1) & 0x55555555;
}

static void sort_by_byte(const spot_key *from, spot_key *to, uint32_t count, int word, int shift)
{
    uint32_t starts[256] = {0};
    for (uint32_t i = 0; i < count; i++)
        starts[from[i].order[word] >> shift & 0xff]++;
    for (uint32_t byte = 0, total = 0; byte < 256; byte++) {
        total += starts[byte];
        starts[byte] = total - starts[byte];
    }
    for (uint32_t i = 0; i < count; i++)
        to[starts[from[i].order[word] >> shift & 0xff]++] = from[i];
}

/* A radix sort, which passes over the bytes that all keys share. */
static void sort(nz_spots *set)
{
    spot_key *keys = set->keys, *spare = keys + set->count;
    uint32_t varying[2] = {0, 0};
    for (uint32_t i = 0; i < set->count; i++) {
        const nz_spot *spot = &set->spots[i];
        keys[i] = (spot_key){
            {spread_cell(spot->x) | spread_cell(spot->y) << 1, (uint32_t)spot->class_number}, i};
        varying[0] |= keys[i].order[0] ^ keys[0].order[0];
        varying[1] |= keys[i].order[1] ^ keys[0].order[1];
    }
    for (int byte = 0; byte < 8; byte++) {
        if (!(varying[byte / 4] >> byte % 4 * 8 & 0xff))
            continue;
        spot_key *sorted = spare;
        sort_by_byte(keys, sorted, set->count, byte / 4, byte % 4 * 8);
        spare = keys;
        keys = sorted;
    }
    memmove(set->keys, keys, set->count * sizeof *keys);
}

static void bound_spot(spot_group *group, uint32_t member, const nz_spot *spot)
{
    group->left[member] = group->right[member] = spot->x;
    group->top[member] = group->bottom[member] = spot->y;
    group->smallest[member] = group->largest[member] = spot->size;
    group->reach[member] = spot->reach;
    group->first_class[member] = group->last_class[member] = spot->class_number;
}

static void bound_group(spot_group *group, uint32_t member, const spot_group *inner)
{
#define BOUND(array, is_beyond)                                                                    \
    group->array[member] = inner->array[0];                                                        \
    for (uint32_t i = 1; inner->present >> i; i++)                                                 \
        group->array[member] = inner->array[i] is_beyond group->array[member]                      \
                                   ? inner->array[i]                                               \
                                   : group->array[member];
    BOUND(left, <)
    BOUND(right, >)
    BOUND(top, <)
    BOUND(bottom, >)
    BOUND(smallest, <)
    BOUND(largest, >)
    BOUND(reach, >)
    BOUND(first_class, <)
    BOUND(last_class, >)
}

void nz_spots_arrange(nz_spots *set)
{
    sort(set);
    uint32_t members = set->count, start = 0, below = 0;
    set->level_count = 0;
    do {
        const uint32_t group_count = members ? (members + GROUP - 1) / GROUP : 1;
        memset(set->groups + start, 0, group_count * sizeof(spot_group));
        for (uint32_t i = 0; i < members; i++) {
            spot_group *group = &set->groups[start + i / GROUP];
            group->present |= 1U << i % GROUP;
            if (set->level_count == 0)
                bound_spot(group, i % GROUP, &set->spots[set->keys[i].spot]);
            else
                bound_group(group, i % GROUP, &set->groups[below + i]);
        }
        below = set->level_starts[set->level_count++] = start;
        start += group_count;
        members = group_count;
    } while (members > 1);
}

const nz_spot *nz_spot_at(const nz_spots *set, uint32_t place)
{
    const bool is_present = set->groups[place / GROUP].present >> place % GROUP & 1;
    return is_present ? &set->spots[set->keys[place].spot] : NULL;
}

void nz_spots_remove(nz_spots *set, uint32_t place)
{
    for (uint32_t level = 0; level < set->level_count; level++, place /= GROUP) {
        spot_group *group = &set->groups[set->level_starts[level] + place / GROUP];
        group->present &= ~(1U << place % GROUP);
        if (group->present)
            break;
    }
}

static inline float distance_to_range(float value, float low, float high)
{
    return greater(greater(low - value, value - high), 0);
}

/*
 * The least that a pair with each member could cost; with a spot, that is just what it does cost.
 * Returns a bit for each member that could match the best so far. The loop is made to be
 * vectorised.
 */
static uint32_t find_costs(const spot_group *restrict group, const search *best,
                           float *restrict costs)
{
    static const uint32_t bits[GROUP] = {0x1,    0x2,    0x4,    0x8,   0x10,  0x20,
                                         0x40,   0x80,   0x100,  0x200, 0x400, 0x800,
                                         0x1000, 0x2000, 0x4000, 0x8000};
    const nz_spot seeker = best->seeker;
    const float to_beat = best->cost;
    uint32_t open = 0;
    for (uint32_t i = 0; i < GROUP; i++) {
        const float dx = distance_to_range(seeker.x, group->left[i], group->right[i]);
        const float dy = distance_to_range(seeker.y, group->top[i], group->bottom[i]);
        const float distance = sqrtf(dx * dx + dy * dy);
        costs[i] = distance + distance_to_range(seeker.size, group->smallest[i], group->largest[i]);
        const uint32_t can_match = (distance <= greater(seeker.reach, group->reach[i])) &
                                   (seeker.class_number >= group->first_class[i]) &
                                   (seeker.class_number <= group->last_class[i]) &
                                   (costs[i] <= to_beat);
        open |= bits[i] & -can_match;
    }
    return open & group->present;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most NZ_MOST_SPOT_LEVELS deep */
static void visit(search *best, uint32_t level, uint32_t index)
{
    const nz_spots *set = best->set;
    const spot_group *group = &set->groups[set->level_starts[level] + index];
    float costs[GROUP];

    for (uint32_t open = find_costs(group, best, costs); open;) {
        uint32_t member = (uint32_t)__builtin_ctz(open);
        for (uint32_t rest = open & (open - 1); rest; rest &= rest - 1)
            member =
                costs[__builtin_ctz(rest)] < costs[member] ? (uint32_t)__builtin_ctz(rest) : member;
        open ^= 1U << member;

        const uint32_t place = index * GROUP + member;
        if (costs[member] > best->cost)
            return;
        if (level > 0) {
            visit(best, level - 1, place);
        } else if (costs[member] < best->cost ||
                   nz_spot_at(set, place)->name < nz_spot_at(set, best->place)->name) {
            best->cost = costs[member];
            best->place = place;
        }
    }
}

uint32_t nz_spots_cheapest(const nz_spots *set, const nz_spot *seeker)
{
    search best = {set, *seeker, INFINITY, NZ_NO_SPOT};
    visit(&best, set->level_count - 1, 0);
    return best.place;
}
