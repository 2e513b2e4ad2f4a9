/* Ids: worked cases, and random scenes against a tracker that tries every pair. */
#include "lib/ids/tracker.h"
#include "tests/lib/samples.h"

#include <stdio.h>

#define MOST_BLOBS 160
#define MOST_TRACKS (8 * MOST_BLOBS)

typedef struct stream {
    nz_tracker tracker;
    nz_settings *settings;
    nz_blob blobs[MOST_BLOBS];
    int32_t classes[MOST_BLOBS];
    nz_record record;
} stream;

static stream *open_stream(const char *settings, uint32_t max_blobs)
{
    stream *s = calloc(1, sizeof *s);
    s->settings = settings_from(settings);
    s->record = (nz_record){NZ_RECORD_BLOBS, .blobs = {s->classes, s->blobs}};
    s->tracker = nz_tracker_in(test_malloc(nz_tracker_bytes(max_blobs)), max_blobs);
    return s;
}

static void close_stream(stream *s)
{
    test_free(s->tracker.tracks);
    nz_settings_destroy(s->settings);
    free(s);
}

static void add_square(stream *s, double x, double y, uint16_t side, int32_t class_number)
{
    const uint32_t i = s->record.blobs.count++;
    s->blobs[i] = (nz_blob){x, y, .area = side * side, .right = side - 1, .bottom = side - 1};
    s->classes[i] = class_number;
}

static const nz_blob_id *follow(stream *s, uint64_t frame)
{
    s->record.stamp.frame = frame;
    assert_ok(nz_tracker_follow(&s->tracker, s->settings, &s->record));
    s->record.blobs.count = 0;
    return s->record.blobs.ids;
}

/* The id of a square of 10 pixels a side that is alone in its frame. */
static uint32_t id_at(stream *s, uint64_t frame, double x)
{
    add_square(s, x, 50, 10, 0);
    return follow(s, frame)->id;
}

TEST(an_id_takes_frames_in_a_row_and_outlasts_missed_ones)
{
    const uint64_t frames[] = {0, 1, 3, 4, 5, 16, 28, 29, 30, UINT64_MAX};
    const uint32_t ids[] = {0, 0, 0, 0, 1, 1, 0, 0, 2, 0}, ages[] = {0, 1, 0, 1, 2, 13, 0, 1, 2, 0};
    for (int has_empty_frames = 0; has_empty_frames < 2; has_empty_frames++) {
        stream *s = open_stream("", 4);
        for (size_t i = 0; i < LENGTH(frames); i++) {
            while (has_empty_frames && frames[i] < 99 && s->record.stamp.frame + 1 < frames[i])
                follow(s, s->record.stamp.frame + 1);
            assert_int_equal(id_at(s, frames[i], 50), ids[i]);
            assert_int_equal(s->record.blobs.ids->age, ages[i]);
        }
        close_stream(s);
    }
}

TEST(steady_motion_is_followed_across_a_gap)
{
    stream *s = open_stream("id-confirm=1", 4);
    for (uint64_t frame = 0; frame < 60; frame++)
        assert_int_equal(id_at(s, frame, 4.0 * (double)frame), 1);
    assert_true(fabsf(s->record.blobs.ids->vx - 4) < 1e-3 && s->record.blobs.ids->vy == 0);
    assert_int_equal(id_at(s, 68, 4 * 68), 1);
    assert_int_equal(id_at(s, 69, 4 * 69 + 10.5), 2);
    close_stream(s);
}

TEST(a_target_may_move_a_whole_step_from_its_first_frame)
{
    const char *settings[] = {"", "max-step=40"};
    const float speeds[] = {10, 40};
    for (size_t i = 0; i < LENGTH(speeds); i++) {
        stream *s = open_stream(settings[i], 4);
        for (uint64_t frame = 0; frame < 9; frame++) {
            assert_int_equal(id_at(s, frame, speeds[i] * (double)frame), frame >= 2);
            assert_true(s->record.blobs.ids->vx == (frame ? speeds[i] : 0));
        }
        close_stream(s);
    }
}

TEST(a_restart_ends_tracks_and_ids_go_on)
{
    stream *s = open_stream("id-confirm=1", 4);
    assert_int_equal(id_at(s, 5, 50), 1);
    assert_int_equal(id_at(s, 5, 50), 2);
    s->record.flags = NZ_RECORD_RESTART;
    assert_int_equal(id_at(s, 6, 50), 3);
    s->record.flags = 0;
    assert_int_equal(id_at(s, 7, 50), 3);

    s->tracker.last_id = UINT32_MAX - 1;
    assert_int_equal(id_at(s, 9, 500), UINT32_MAX);
    add_square(s, 900, 50, 10, 0);
    assert_refused(nz_tracker_follow(&s->tracker, s->settings, &s->record), NZ_ERROR_LIMIT,
                   "used up");
    close_stream(s);
}

TEST(a_full_plan_forgets_the_longest_missing)
{
    stream *s = open_stream("id-confirm=1 id-memory=1000", 1);
    uint64_t frame = 0;
    for (; frame < 300; frame++)
        assert_int_equal(id_at(s, frame, 20.0 * (double)frame), frame + 1);
    assert_int_equal(id_at(s, frame++, 20 * 43), 44);
    assert_int_equal(id_at(s, frame, 20 * 42), 301);
    close_stream(s);
}

typedef struct plain_track {
    nz_blob_id told;
    float x, y, side;
    int32_t class_number;
    uint64_t seen_at;
} plain_track;

typedef struct plain_tracker {
    float max_step;
    bool is_random;
    uint32_t confirm, memory;
    uint32_t count, last_id;
    plain_track tracks[MOST_TRACKS];
} plain_tracker;

/* `old` moved on to where `seen` is; and the cost of that, or infinity. */
static float try_pair(const plain_tracker *p, plain_track old, plain_track *seen)
{
    const float frames = (float)(seen->seen_at - old.seen_at), ahead = p->is_random ? 0 : frames;
    const float x = old.x + old.told.vx * ahead, y = old.y + old.told.vy * ahead;
    const float dx = seen->x - x, dy = seen->y - y, distance = sqrtf(dx * dx + dy * dy);
    seen->told =
        (nz_blob_id){old.told.id, old.told.age + (uint32_t)frames, dx / frames, dy / frames};
    if (!p->is_random) {
        const float gain = old.told.age ? 0.2F : 1, parts = old.told.age ? 2 : 1;
        seen->told.vx = old.told.vx + gain * dx / frames;
        seen->told.vy = old.told.vy + gain * dy / frames;
        seen->x = x + dx / parts;
        seen->y = y + dy / parts;
    }
    if (old.class_number != seen->class_number ||
        distance > (p->max_step < 0 ? old.side : p->max_step))
        return INFINITY;
    return distance + (p->is_random ? 0 : fabsf(old.side - seen->side));
}

static bool take_cheapest_pair(plain_tracker *p, plain_track *seen, uint32_t count, bool confirmed)
{
    float least = INFINITY;
    uint32_t of_track = 0, of_blob = 0;
    for (uint32_t i = 0; i < p->count; i++) {
        for (uint32_t j = 0; (p->tracks[i].told.id != 0) == confirmed && j < count; j++) {
            plain_track trial = seen[j];
            float cost = trial.told.age ? INFINITY : try_pair(p, p->tracks[i], &trial);
            if (cost < least) {
                least = cost;
                of_track = i;
                of_blob = j;
            }
        }
    }
    if (isinf(least))
        return false;
    try_pair(p, p->tracks[of_track], &seen[of_blob]);
    memmove(&p->tracks[of_track], &p->tracks[of_track + 1], (--p->count - of_track) * sizeof *seen);
    return true;
}

static const plain_track *follow_plainly(plain_tracker *p, const nz_blob_list *blobs,
                                         uint64_t frame)
{
    static plain_track seen[MOST_BLOBS];
    uint32_t kept = 0;
    for (uint32_t i = 0; i < p->count; i++)
        if (frame - p->tracks[i].seen_at - 1 <= (p->tracks[i].told.id ? p->memory : 0))
            p->tracks[kept++] = p->tracks[i];
    p->count = kept;
    for (uint32_t j = 0; j < blobs->count; j++) {
        const nz_blob *blob = &blobs->items[j];
        seen[j] = (plain_track){
            {0}, (float)blob->x, (float)blob->y, (float)blob->right + 1, blobs->classes[j], frame};
    }
    for (int confirmed = 1; confirmed >= 0;)
        confirmed -= !take_cheapest_pair(p, seen, blobs->count, confirmed);
    for (uint32_t j = 0; j < blobs->count; j++) {
        if (!seen[j].told.id && seen[j].told.age + 1 >= p->confirm)
            seen[j].told.id = ++p->last_id;
        p->tracks[p->count++] = seen[j];
    }
    return p->tracks + p->count - blobs->count;
}

/* Targets that drift and flicker: sparse or crowded, alike or unequal, and on whole pixels for
 * ties. */
static void add_scene(stream *s, int trial, const double *targets, uint32_t count, uint64_t frame)
{
    const double extent = trial % 3 == 0 ? 12 : trial % 3 == 1 ? 150 : 65000;
    for (const double *t = targets; t < targets + 4 * (size_t)count; t += 4) {
        double x = extent * t[0] + 3 * t[2] * (double)frame + 2 * uniform();
        double y = extent * t[1] + 2 * uniform();
        uint16_t side = trial % 4 == 0 ? 3 : t[3] < 0.1 ? 300 : 1 + (int)(8 * t[3] + 2 * uniform());
        if (uniform() < 0.85)
            add_square(s, trial % 2 ? x : floor(x), trial % 2 ? y : floor(y), side,
                       trial % 5 < 2 ? (int32_t)(3 * t[2]) * 70000 - 70000 : 0);
    }
}

TEST(random_scenes_match_the_cheapest_pairs_of_all)
{
    static plain_tracker plain;
    uint32_t carried = 0;
    for (int trial = 0; trial < 120; trial++) {
        const float steps[] = {-1, 0, 2.5F, -1, 5, 65535, -1};
        const uint32_t count = trial % 11 ? (uint32_t)(40 * uniform()) : MOST_BLOBS;
        plain = (plain_tracker){steps[trial % 7], uniform() < 0.3, 1 + (uint32_t)(3 * uniform()),
                                (uint32_t)(4 * uniform())};
        char words[100];
        (void)snprintf(words, sizeof words, "max-step=%g id-motion=%s id-confirm=%u id-memory=%u",
                       plain.max_step, plain.is_random ? "random" : "steady", plain.confirm,
                       plain.memory);
        stream *s = open_stream(words, MOST_TRACKS / 2);
        double *targets = uniforms(4 * (size_t)MOST_BLOBS, 0, 1);
        for (uint64_t frame = 0; frame < 10; frame += uniform() < 0.85 ? 1 : 3) {
            add_scene(s, trial, targets, count, frame);
            const uint32_t seen = s->record.blobs.count;
            const plain_track *expected = follow_plainly(&plain, &s->record.blobs, frame);
            const nz_blob_id *found = follow(s, frame);
            for (uint32_t i = 0; i < seen; i++) {
                assert_memory_equal(&found[i], &expected[i].told, sizeof *found);
                carried += found[i].age > 0;
            }
        }
        free(targets);
        close_stream(s);
    }
    assert_true(carried > 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_id_takes_frames_in_a_row_and_outlasts_missed_ones),
        cmocka_unit_test(steady_motion_is_followed_across_a_gap),
        cmocka_unit_test(a_target_may_move_a_whole_step_from_its_first_frame),
        cmocka_unit_test(a_restart_ends_tracks_and_ids_go_on),
        cmocka_unit_test(a_full_plan_forgets_the_longest_missing),
        cmocka_unit_test(random_scenes_match_the_cheapest_pairs_of_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
