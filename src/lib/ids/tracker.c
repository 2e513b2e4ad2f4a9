#include "lib/ids/tracker.h"

#include "lib/base/error.h"
#include "lib/settings/settings.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* How much of its miss a prediction puts right in the place, and in the velocity. */
#define PLACE_GAIN 0.5F
#define VELOCITY_GAIN 0.2F
/* So that a low `max-blobs` still remembers a target through a run of others. */
#define FEWEST_LOST_TRACKS 256
#define PAIRED UINT32_MAX

typedef struct nz_track {
    nz_blob_id told;
    float x, y;
    float size, side; /* the root of the area, and the longer side of the box */
    int32_t class_number;
    uint32_t missed; /* frames since it was seen, or PAIRED once a fresh track has taken over */
} track;

static uint32_t most_tracks(uint32_t max_blobs)
{
    return max_blobs + MAX(max_blobs, FEWEST_LOST_TRACKS);
}

uint64_t nz_tracker_bytes(uint32_t max_blobs)
{
    const uint32_t room = most_tracks(max_blobs);
    return room * sizeof(track) + nz_spots_bytes(room) + nz_spots_bytes(max_blobs) +
           max_blobs * (sizeof(track) + sizeof(nz_blob_id) + 2 * sizeof(uint32_t)) +
           sizeof(uint32_t);
}

nz_tracker nz_tracker_in(void *memory, uint32_t max_blobs)
{
    nz_tracker tracker = {.track_room = most_tracks(max_blobs), .tracks = memory};
    tracker.fresh = tracker.tracks + tracker.track_room;
    tracker.ids = (nz_blob_id *)(tracker.fresh + max_blobs);
    tracker.chain = (uint32_t *)(tracker.ids + max_blobs);
    char *rest = (char *)(tracker.chain + 2 * (size_t)max_blobs + 1);
    tracker.sides[0] = nz_spots_in(rest, tracker.track_room);
    tracker.sides[1] = nz_spots_in(rest + nz_spots_bytes(tracker.track_room), max_blobs);
    return tracker;
}

/* Moves the latest of `count` tracks, as many as there is room for, and returns how many. */
static uint32_t keep_latest(track *to, uint32_t room, const track *from, uint32_t count)
{
    const uint32_t kept = MIN(count, room);
    memmove(to, from + count - kept, kept * sizeof *to);
    return kept;
}

void nz_tracker_inherit(nz_tracker *tracker, const nz_tracker *earlier)
{
    tracker->last_frame = earlier->last_frame;
    tracker->track_count =
        keep_latest(tracker->tracks, tracker->track_room, earlier->tracks, earlier->track_count);
}

/* Counts more missed frames, and keeps the tracks that are neither paired nor lost for good. */
static uint32_t miss(track *tracks, uint32_t count, uint64_t frames, uint64_t memory)
{
    uint32_t kept = 0;
    for (const track *old = tracks; old < tracks + count; old++) {
        const uint64_t allowed = old->told.id ? memory : 0;
        if (old->missed == PAIRED || frames > allowed || old->missed + frames > allowed)
            continue;
        tracks[kept] = *old;
        tracks[kept++].missed += (uint32_t)frames;
    }
    return kept;
}

static nz_spot predict(const nz_tracker *tracker, const track *old, uint32_t name)
{
    const float frames = tracker->is_random ? 0 : (float)old->missed + 1;
    return (nz_spot){old->x + old->told.vx * frames,
                     old->y + old->told.vy * frames,
                     tracker->is_random ? 0 : old->size,
                     tracker->max_step < 0 ? old->side : tracker->max_step,
                     old->class_number,
                     name};
}

static void carry_on(const nz_tracker *tracker, const nz_spot *predicted, track *fresh)
{
    track *old = &tracker->tracks[predicted->name];
    const float frames = (float)old->missed + 1;
    const float dx = fresh->x - predicted->x, dy = fresh->y - predicted->y;

    fresh->told.id = old->told.id;
    fresh->told.age = (uint32_t)MIN((uint64_t)old->told.age + old->missed + 1, UINT32_MAX);
    if (tracker->is_random) {
        fresh->told.vx = dx / frames;
        fresh->told.vy = dy / frames;
    } else {
        /* A second sighting gives the first velocity, so there is nothing yet to smooth. */
        const float place_gain = old->told.age ? PLACE_GAIN : 1;
        const float velocity_gain = old->told.age ? VELOCITY_GAIN : 1;
        fresh->x = predicted->x + place_gain * dx;
        fresh->y = predicted->y + place_gain * dy;
        fresh->told.vx = old->told.vx + velocity_gain * dx / frames;
        fresh->told.vy = old->told.vy + velocity_gain * dy / frames;
    }
    old->missed = PAIRED;
}

/*
 * Goes from a track to its cheapest blob, to that blob's cheapest track, and so on, until two are
 * each other's cheapest. Taking the cheapest pair of all, again and again, would pair those too;
 * but this way needs no list of pairs, and only a few searches for each spot.
 */
static void pair_from(nz_tracker *tracker, uint32_t first_track)
{
    uint32_t *chain = tracker->chain, length = 1;
    chain[0] = first_track;
    while (length > 0) {
        const uint32_t side = (length - 1) % 2;
        const uint32_t partner = nz_spots_cheapest(
            &tracker->sides[!side], nz_spot_at(&tracker->sides[side], chain[length - 1]));
        if (partner == NZ_NO_SPOT)
            return; /* It is the first, since any other could pair with the one before it. */
        if (length == 1 || partner != chain[length - 2]) {
            chain[length++] = partner;
            continue;
        }
        const uint32_t of_track = chain[length - 1 - side], of_blob = chain[length - 2 + side];
        carry_on(tracker, nz_spot_at(&tracker->sides[0], of_track),
                 &tracker->fresh[nz_spot_at(&tracker->sides[1], of_blob)->name]);
        nz_spots_remove(&tracker->sides[0], of_track);
        nz_spots_remove(&tracker->sides[1], of_blob);
        length -= 2;
    }
}

static void pair_tracks(nz_tracker *tracker, bool are_confirmed)
{
    nz_spots *predicted = &tracker->sides[0];
    predicted->count = 0;
    for (uint32_t i = 0; i < tracker->track_count; i++)
        if ((tracker->tracks[i].told.id != 0) == are_confirmed)
            predicted->spots[predicted->count++] = predict(tracker, &tracker->tracks[i], i);
    nz_spots_arrange(predicted);
    for (uint32_t place = 0; place < predicted->count; place++)
        if (nz_spot_at(predicted, place))
            pair_from(tracker, place);
}

/* Each blob starts as a track that was never seen before. */
static void see_blobs(nz_tracker *tracker, const nz_blob_list *blobs)
{
    nz_spots *seen = &tracker->sides[1];
    for (uint32_t i = 0; i < blobs->count; i++) {
        const nz_blob *blob = &blobs->items[i];
        const track fresh = {
            .x = (float)blob->x,
            .y = (float)blob->y,
            .size = sqrtf((float)blob->area),
            .side = (float)(MAX(blob->right - blob->left, blob->bottom - blob->top) + 1),
            .class_number = blobs->classes ? blobs->classes[i] : 0,
        };
        tracker->fresh[i] = fresh;
        seen->spots[i] = (nz_spot){
            fresh.x, fresh.y, tracker->is_random ? 0 : fresh.size, 0, fresh.class_number, i};
    }
    seen->count = blobs->count;
    nz_spots_arrange(seen);
}

nz_status nz_tracker_follow(nz_tracker *tracker, const nz_settings *settings, nz_record *record)
{
    const uint64_t frame = record->stamp.frame;
    const uint64_t memory = nz_settings_integer(settings, NZ_KEY_ID_MEMORY, 0);
    const uint64_t confirm = nz_settings_integer(settings, NZ_KEY_ID_CONFIRM, 0);
    const uint32_t blob_count = record->blobs.count;
    track *tracks = tracker->tracks;

    if (blob_count > UINT32_MAX - tracker->last_id)
        return nz_fail(NZ_ERROR_LIMIT,
                       "the stream has used up its %u ids; start another, with a higher min-area "
                       "or id-confirm",
                       UINT32_MAX);
    tracker->max_step = (float)nz_settings_number(settings, NZ_KEY_MAX_STEP);
    tracker->is_random = nz_settings_number(settings, NZ_KEY_ID_MOTION) == NZ_MOTION_RANDOM;
    if (record->flags & NZ_RECORD_RESTART || frame <= tracker->last_frame)
        tracker->track_count = 0;
    tracker->track_count =
        miss(tracks, tracker->track_count, frame - tracker->last_frame - 1, memory);
    tracker->in_a_row = frame > tracker->last_frame + 1 ? 1 : tracker->in_a_row + 1;
    tracker->early_drops =
        tracker->in_a_row < confirm ? tracker->early_drops + (tracker->in_a_row == 1) : 0;
    tracker->last_frame = frame;

    see_blobs(tracker, &record->blobs);
    pair_tracks(tracker, true);
    pair_tracks(tracker, false);

    const uint32_t lost = miss(tracks, tracker->track_count, 1, memory);
    tracker->track_count = keep_latest(tracks, tracker->track_room - blob_count, tracks, lost);
    for (uint32_t i = 0; i < blob_count; i++) {
        track *fresh = &tracker->fresh[i];
        if (!fresh->told.id && fresh->told.age + 1 >= confirm)
            fresh->told.id = ++tracker->last_id;
        tracker->ids[i] = fresh->told;
        tracks[tracker->track_count++] = *fresh;
    }
    record->blobs.ids = tracker->ids;
    return NZ_OK;
}
