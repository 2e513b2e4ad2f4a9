#include "lib/cpu/shortlist.h"

#include "lib/cpu/grid.h"

#define NO_BAR UINT32_MAX

/* The least and the most weakness among some points. */
typedef struct extremes {
    uint32_t best, worst;
} extremes;

/* Twice the capacity and a tile, in whole words. No frame has more pixels than the limit. */
static uint32_t room_for(uint32_t capacity)
{
    return (2 * nz_least(capacity, 1U << 30) + NZ_SOLO_TILE_BYTES + 63) / 64 * 64;
}

size_t nz_shortlist_bytes(uint32_t capacity, uint32_t type)
{
    return (size_t)room_for(capacity) * (sizeof(uint32_t) + nz_type_size(type));
}

nz_shortlist nz_shortlist_init(void *memory, uint32_t capacity)
{
    uint32_t *coords = memory;
    return (nz_shortlist){coords, (uint8_t *)(coords + room_for(capacity)), NO_BAR, false};
}

NZ_INLINE uint32_t signal_at(nz_shortlist list, size_t index, uint32_t type)
{
    return nz_read(list.signals + index * nz_type_size(type), nz_type_size(type));
}

NZ_INLINE uint32_t count_within(nz_shortlist list, size_t count, uint32_t bar, uint32_t type)
{
    uint32_t within = 0;
    for (size_t i = 0; i < count; i++)
        within += nz_weakness(type, signal_at(list, i, type)) <= bar;
    return within;
}

/* Returns its weakness. */
NZ_INLINE uint32_t move_point(nz_shortlist list, size_t from, size_t to, uint32_t type)
{
    uint32_t signal = signal_at(list, from, type);
    list.coords[to] = list.coords[from];
    nz_write(list.signals, to, nz_type_size(type), signal);
    return nz_weakness(type, signal);
}

NZ_INLINE extremes prune_typed(nz_shortlist list, size_t count, uint32_t wanted, uint32_t type)
{
    uint32_t best = UINT32_MAX, cut = 0, stronger = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t weakness = nz_weakness(type, signal_at(list, i, type));
        best = weakness < best ? weakness : best;
        cut = weakness > cut ? weakness : cut;
    }
    for (uint32_t low = best; low < cut;) {
        uint32_t middle = low + (cut - low) / 2, within = count_within(list, count, middle, type);
        if (within >= wanted) {
            cut = middle;
        } else {
            low = middle + 1;
            stronger = within;
        }
    }
    /* Ties with the cut go to the earliest. */
    size_t next = 0, kept = 0;
    for (uint32_t ties = wanted - stronger; ties > 0; next++) {
        uint32_t weakness = move_point(list, next, kept, type);
        kept += weakness <= cut;
        ties -= weakness == cut;
    }
    for (; kept < wanted; next++)
        kept += move_point(list, next, kept, type) < cut;
    return (extremes){best, cut};
}

/* Leaves the strongest of `count` points, which are at least the job's capacity. */
static extremes prune(nz_shortlist list, size_t count, const nz_job *job)
{
    if (job->rule.type == NZ_U8)
        return prune_typed(list, count, job->capacity, NZ_U8);
    if (job->rule.type == NZ_U16)
        return prune_typed(list, count, job->capacity, NZ_U16);
    if (job->rule.type == NZ_I32)
        return prune_typed(list, count, job->capacity, NZ_I32);
    return prune_typed(list, count, job->capacity, NZ_F32);
}

/* A screen for signals no weaker than `bar`. The key of the float -0 is one below that of 0. */
static nz_range range_within(uint32_t type, uint32_t bar)
{
    uint32_t top = type <= NZ_U16 ? nz_white(type) : INT32_MAX;
    uint32_t span = type <= NZ_U16 ? nz_least(bar, top) : bar + (type == NZ_F32 && bar == top);
    return (nz_range){top - span, span};
}

/* Returns how many points it listed, among which are the strongest of those within `bar`. */
static uint32_t gather(nz_shortlist list, nz_workspace *space, const nz_job *job, uint32_t bar,
                       uint32_t *total)
{
    nz_job signals = *job;
    signals.rule.emits_signal = job->rule.reference != NZ_REFERENCE_NONE;
    signals.coords = list.coords;
    signals.values = list.signals;
    nz_grid tiles = nz_grid_of(job->rule.roi, NZ_SOLO_TILE_BYTES / nz_type_size(job->rule.type));
    uint32_t count = 0, room = room_for(job->capacity);
    bool is_settled = false; /* since nothing is stronger than the cut */
    *total = 0;
    for (uint32_t i = 0; i < tiles.cell_count; i++) {
        *total += nz_tile_mark(space, &signals, nz_grid_cell(&tiles, i));
        if (is_settled)
            continue;
        uint32_t points = nz_tile_screen(space, job, range_within(job->rule.type, bar));
        nz_tile_write(space, &signals, count, room);
        count += points;
        if (count / 2 >= job->capacity) {
            uint32_t cut = prune(list, count, job).worst;
            is_settled = cut == 0;
            bar = nz_least(bar, cut - 1);
            count = job->capacity;
        }
    }
    return count;
}

static void hand_over(nz_shortlist list, const nz_job *job, size_t count)
{
    uint32_t size = nz_type_size(job->rule.type);
    if (job->coords)
        memcpy(job->coords, list.coords, count * sizeof *list.coords);
    if (job->rule.reference == NZ_REFERENCE_NONE || job->rule.emits_signal) {
        memcpy(job->values, list.signals, count * size);
        return;
    }
    for (size_t i = 0; i < count; i++)
        nz_write(
            job->values, i, size,
            nz_sample_at(job, list.coords[i] % job->row_weight, list.coords[i] / job->row_weight));
}

uint32_t nz_compact_strongest(nz_shortlist *list, nz_workspace *space, const nz_job *job)
{
    for (uint32_t bar = list->guess, total;; bar = NO_BAR) {
        uint32_t count = gather(*list, space, job, bar, &total);
        extremes kept = {NO_BAR, NO_BAR};
        if (count >= job->capacity)
            kept = prune(*list, count, job);
        if (kept.worst > bar && count < total)
            continue;
        hand_over(*list, job, nz_least(count, job->capacity));
        uint32_t margin = (kept.worst - kept.best) / 8 + 1;
        list->guess = kept.worst + nz_least(margin, NO_BAR - kept.worst);
        list->overflowed = total > job->capacity;
        return total;
    }
}
