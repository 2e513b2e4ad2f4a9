/* Frames and lists: who may touch them, and how long they live. */
#include "tests/lib/harness.h"

#include <pthread.h>

enum {
    WIDTH = 96,
    HEIGHT = 64,
    PIXELS = WIDTH * HEIGHT
};
static const nz_shape shape = {"GRAY8", WIDTH, HEIGHT};

static nz_frame *frame_with_one_pixel(rig r, uint8_t value)
{
    nz_frame *frame;
    assert_ok(nz_frame_acquire(r.compactor, &frame));
    uint8_t *pixels = nz_frame_data(frame, NULL);
    memset(pixels, 0, PIXELS);
    pixels[WIDTH + 2] = value;
    return frame;
}

TEST(slots_run_out_and_extras_are_counted)
{
    rig r = rig_for(shape, "frame-slots=1 list-slots=1");
    nz_frame *frame = frame_with_one_pixel(r, 1), *extra_frame;
    nz_list *extra_list;
    assert_refused(nz_frame_acquire(r.compactor, &extra_frame), NZ_ERROR_BUSY, "raise frame-slots");
    assert_refused(nz_list_acquire(r.compactor, &extra_list), NZ_ERROR_BUSY, "raise list-slots");

    size_t list_bytes;
    assert_ok(nz_frame_allocate(r.compactor, 100000, &extra_frame));
    assert_ok(nz_list_allocate(r.compactor, &extra_list));
    nz_list_data(extra_list, &list_bytes);
    assert_int_equal(rig_counter(r, "extra-bytes"), 100000 + list_bytes);

    /* Rows far apart: more than a planned slot, or a device frame, could hold. */
    nz_image wide = {shape, {memset(nz_frame_data(extra_frame, NULL), 0, 100000)}, {1024}};
    ((uint8_t *)nz_frame_data(extra_frame, NULL))[63 * 1024 + 5] = 8;
    assert_ok(nz_compact(r.compactor, &wide, extra_list));
    assert_points(nz_list_points(extra_list), "(5,63,8)");

    nz_list_release(extra_list);
    nz_frame_release(extra_frame);
    assert_int_equal(rig_counter(r, "extra-bytes"), 0);
    nz_frame_release(frame);
    assert_ok(nz_frame_acquire(r.compactor, &frame));
    nz_frame_release(frame);
    rig_close(r);
}

TEST(slots_are_read_in_place_and_copies_are_counted)
{
    static const uint8_t foreign[PIXELS] = {4};
    const char *const kinds[] = {"memory=auto", "memory=managed", "memory=pinned", "memory=device"};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        rig r = rig_for(shape, kinds[i]);
        nz_frame *frame = frame_with_one_pixel(r, 7);
        assert_points(rig_run(r, nz_frame_image(frame)), "(2,1,7)");
        assert_int_equal(rig_counter(r, "frames-copied"), 0);
        assert_points(rig_run(r, &(nz_image){shape, {foreign}}), "(0,0,4)");
        assert_int_equal(rig_counter(r, "frames-copied"), on_cuda());
        assert_int_equal(rig_counter(r, "frames-direct"), 2 - on_cuda());
        bool uploads = strcmp(nz_compactor_plan(r.compactor)->memory, "device") == 0;
        assert_int_equal(rig_counter(r, "frames-uploaded"), uploads ? 2 : 0);
        assert_int_equal(rig_counter(r, "points"), 2);
        nz_frame_release(frame);
        rig_close(r);
    }
}

TEST(one_list_is_read_while_other_work_is_in_flight)
{
    rig r = rig_for(shape, ""), neighbour = rig_for(shape, "");
    nz_frame *first = frame_with_one_pixel(r, 1), *theirs = frame_with_one_pixel(neighbour, 3);
    nz_list *next;
    assert_ok(nz_list_acquire(r.compactor, &next));
    assert_ok(nz_submit(r.compactor, nz_frame_image(first), r.list));
    nz_frame *second = frame_with_one_pixel(r, 2);
    assert_ok(nz_submit(r.compactor, nz_frame_image(second), next));
    assert_ok(nz_submit(neighbour.compactor, nz_frame_image(theirs), neighbour.list));

    assert_ok(nz_wait(r.list));
    assert_points(nz_list_points(r.list), "(2,1,1)");
    memset(nz_frame_data(first, NULL), 9, PIXELS);
    assert_ok(nz_wait(next));
    assert_points(nz_list_points(next), "(2,1,2)");

    nz_frame_release(theirs); /* still in flight */
    assert_ok(nz_wait(neighbour.list));
    assert_points(nz_list_points(neighbour.list), "(2,1,3)");
    nz_list_release(next);
    nz_frame_release(first);
    nz_frame_release(second);
    rig_close(r);
    rig_close(neighbour);
}

TEST(a_shared_frame_stays_readable_in_flight)
{
    rig r = rig_for(shape, "");
    nz_frame *frame = frame_with_one_pixel(r, 5);
    nz_image image = *nz_frame_image(frame);
    image.flags = NZ_IMAGE_SHARED;
    assert_ok(nz_submit(r.compactor, &image, r.list));
    assert_int_equal(((const volatile uint8_t *)image.planes[0])[WIDTH + 2], 5);
    assert_ok(nz_wait(r.list));
    assert_points(nz_list_points(r.list), "(2,1,5)");
    nz_frame_release(frame);
    rig_close(r);
}

TEST(a_list_outlives_its_compactor_and_becomes_a_record)
{
    rig r = rig_for(shape, "");
    nz_frame *frame = frame_with_one_pixel(r, 6);
    assert_ok(nz_submit(r.compactor, nz_frame_image(frame), r.list));
    nz_compactor_destroy(r.compactor);
    nz_frame_release(frame);

    size_t size;
    nz_record record;
    assert_ok(nz_list_seal(r.list, &(nz_stamp){41, 33, NZ_TIME_NONE, NZ_TIME_NONE}, 0, &size));
    assert_in_range(size, NZ_RECORD_HEADER_BYTES + 5, NZ_RECORD_HEADER_BYTES + 32);
    assert_ok(nz_record_read(nz_list_data(r.list, NULL), size, &record));
    assert_int_equal(record.stamp.frame, 41);
    assert_points(&record.points, "(2,1,6)");
    assert_points(nz_list_points(r.list), "(2,1,6)");
    nz_list_release(r.list);
}

TEST(misuse_is_refused_and_leaves_no_stale_points)
{
    static const uint8_t pixels[PIXELS] = {1};
    rig r = rig_for(shape, ""), other = rig_for(shape, "");
    nz_image image = {shape, {pixels}};
    assert_refused(nz_wait(r.list), NZ_ERROR_ARGUMENT, "not been filled");
    assert_refused(nz_compact(r.compactor, &image, other.list), NZ_ERROR_ARGUMENT, "another");
    assert_refused(nz_compact(r.compactor, NULL, r.list), NZ_ERROR_ARGUMENT, "image is NULL");

    const struct {
        nz_image image;
        const char *words;
    } cases[] = {
        {{shape, {pixels}, {WIDTH - 1}}, "stride is 95 bytes but a row needs 96"},
        {{shape, {NULL}}, "plane 0"},
        {{{"GRAY8", HEIGHT, WIDTH}, {pixels}}, "is 64x96 GRAY8"},
        {{{"NV12", WIDTH, HEIGHT}, {pixels}}, "NV12"},
        {{shape, {pixels}, .flags = 64}, "unknown flags"},
        {{shape, {pixels}, .reserved = {0, 0, 0, 1}}, "reserved words"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_int_equal(rig_run(r, &image)->count, 1);
        assert_refused(nz_compact(r.compactor, &cases[i].image, r.list), NZ_ERROR_ARGUMENT,
                       cases[i].words);
        assert_int_equal(nz_list_points(r.list)->count, 0);
    }
    rig_close(r);
    rig_close(other);
}

typedef struct worker {
    pthread_t thread;
    nz_compactor *compactor;
    uint8_t value;
    int right;
} worker;

enum {
    ROUNDS = 20
};

static void *compact_own_value(void *argument)
{
    worker *self = argument;
    for (int round = 0; round < ROUNDS; round++) {
        nz_frame *frame = NULL;
        nz_list *list = NULL;
        if (nz_frame_acquire(self->compactor, &frame) == NZ_OK &&
            nz_list_acquire(self->compactor, &list) == NZ_OK) {
            memset(nz_frame_data(frame, NULL), self->value, PIXELS);
            self->right += nz_compact(self->compactor, nz_frame_image(frame), list) == NZ_OK &&
                           nz_list_points(list)->count == PIXELS &&
                           value_at(nz_list_points(list), PIXELS - 1) == self->value;
        }
        nz_list_release(list);
        nz_frame_release(frame);
    }
    return NULL;
}

TEST(threads_share_compactors_and_run_several_at_once)
{
    rig rigs[] = {rig_for(shape, "threads=2"), rig_for(shape, "threads=2")};
    worker workers[4];
    for (int i = 0; i < 4; i++) {
        workers[i] = (worker){.compactor = rigs[i % 2].compactor, .value = (uint8_t)(i + 1)};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, compact_own_value, &workers[i]),
                         0);
    }
    for (int i = 0; i < 4; i++) {
        rig_update(rigs[i % 2], "min=1");
        pthread_join(workers[i].thread, NULL);
        assert_int_equal(workers[i].right, ROUNDS);
    }
    assert_int_equal(rig_counter(rigs[0], "frames"), 2 * ROUNDS);
    rig_close(rigs[0]);
    rig_close(rigs[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots_run_out_and_extras_are_counted),
        cmocka_unit_test(slots_are_read_in_place_and_copies_are_counted),
        cmocka_unit_test(one_list_is_read_while_other_work_is_in_flight),
        cmocka_unit_test(a_shared_frame_stays_readable_in_flight),
        cmocka_unit_test(a_list_outlives_its_compactor_and_becomes_a_record),
        cmocka_unit_test(misuse_is_refused_and_leaves_no_stale_points),
        cmocka_unit_test(threads_share_compactors_and_run_several_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
