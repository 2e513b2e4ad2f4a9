/* A stream through a processor: changes of shape and of settings, counters and hints. */
#include "tests/lib/harness.h"

#include <pthread.h>
#include <stdatomic.h>

static nz_processor *processor_for(nz_record_kind kind, const char *text)
{
    nz_settings *settings = settings_from(text);
    nz_processor *processor;
    assert_ok(nz_processor_create(settings, kind, &processor));
    nz_settings_destroy(settings);
    return processor;
}

static const nz_record *process(nz_processor *processor, nz_image frame)
{
    const nz_record *record;
    assert_ok(nz_process(processor, &frame, NULL, &record));
    return record;
}

#define BYTES(...) image_of("GRAY8", sizeof(uint8_t[]){__VA_ARGS__}, 1, (uint8_t[]){__VA_ARGS__})

static void assert_lists(nz_processor *processor, nz_image frame, const char *expected)
{
    assert_points(&process(processor, frame)->points, expected);
}

static void assert_in_force(nz_processor *processor, const char *name, const char *text)
{
    nz_settings *settings = settings_from("");
    nz_processor_settings(processor, settings);
    assert_string_equal(nz_settings_get(settings, name), text);
    nz_settings_destroy(settings);
}

TEST(each_change_of_shape_restarts_the_reference)
{
    nz_processor *processor = processor_for(NZ_RECORD_POINTS, "reference=previous min=5");
    assert_lists(processor, BYTES(10), "");
    assert_lists(processor, image_of("float32", 1, 1, (float[]){100}), "");
    assert_lists(processor, BYTES(200), "");
    assert_lists(processor, image_of("uint8", 1, 1, (uint8_t[]){7}),
                 "(0,0,7)"); /* the same shape */
    assert_lists(processor, BYTES(90, 90), "");
    assert_lists(processor, BYTES(90, 30), "(1,0,30)");
    nz_processor_restart(processor);
    assert_lists(processor, BYTES(1, 1), "");
    assert_int_equal(nz_processor_list(processor)->stamp.frame, 6);
    assert_int_equal(nz_processor_counter(processor, "frames"), 7);
    assert_int_equal(nz_processor_counter(processor, "points"), 2);
    nz_processor_destroy(processor);
}

TEST(only_a_setting_that_takes_a_new_plan_restarts_it)
{
    nz_processor *processor = processor_for(NZ_RECORD_POINTS, "reference=previous shift=1");
    assert_lists(processor, BYTES(0, 0), "");
    assert_ok(nz_processor_set(processor, "shift", "1.0"));
    assert_ok(nz_processor_set(processor, "polarity", "both"));
    assert_ok(nz_processor_set(processor, "min-area", "9"));
    assert_ok(nz_processor_set(processor, "min", "10"));
    assert_lists(processor, BYTES(8, 40), "(1,0,20)");
    const nz_record *earlier = nz_processor_list(processor);
    assert_ok(nz_processor_set(processor, "shift", "0"));
    assert_points(&earlier->points, "(1,0,20)");
    assert_lists(processor, BYTES(200, 200), "");
    nz_processor_destroy(processor);
}

TEST(a_refused_change_leaves_everything_as_it_was)
{
    static const char *const changes[][2] = {
        {"min=300 max=3", "above max"},   {"min=300 roi=0,0,3,1", "inside the 2x1"},
        {"min=300 shift=9", "at most 7"}, {"min=300 memory-limit=1", "memory-limit"},
        {"min=300 mask=a.png", "a.png"},  {"min=300 min-area=5 max-area=2", "no blob"},
    };
    nz_processor *processor = processor_for(NZ_RECORD_BLOBS, "reference=previous min=1");
    process(processor, BYTES(0, 0));
    for (size_t i = 0; i < LENGTH(changes); i++) {
        nz_settings *settings = settings_from(changes[i][0]);
        assert_ok(nz_settings_set(settings, "reference", "previous"));
        assert_int_not_equal(nz_processor_update(processor, settings), NZ_OK);
        assert_non_null(strstr(nz_last_error(), changes[i][1]));
        nz_settings_destroy(settings);
        assert_in_force(processor, "min", "1");
        assert_int_equal(process(processor, BYTES(0, (uint8_t)(i + 1)))->blobs.count, 1);
    }
    nz_processor_destroy(processor);
}

TEST(tables_change_in_place_and_together)
{
    uint8_t pixels[] = {1, 0};
    nz_image mask = image_of("uint8", 2, 1, pixels), other = BYTES(0, 1);
    nz_processor *processor = processor_for(NZ_RECORD_POINTS, "reference=previous");
    assert_ok(nz_processor_set_table(processor, "mask", &mask));
    assert_lists(processor, BYTES(1, 1), "");

    nz_settings *settings = settings_from("reference=previous roi=0,0,9,9");
    assert_ok(nz_settings_set_table(settings, "mask", &other));
    assert_refused(nz_processor_update(processor, settings), NZ_ERROR_ARGUMENT, "roi");
    nz_settings_destroy(settings);
    assert_lists(processor, BYTES(2, 2), "(0,0,2)");

    pixels[1] = 1;
    assert_ok(nz_processor_set_table(processor, "mask", &mask));
    assert_lists(processor, BYTES(3, 3), "(0,0,3) (1,0,3)");

    const nz_record *record;
    nz_image wider = BYTES(1, 1, 1);
    assert_refused(nz_process(processor, &wider, NULL, &record), NZ_ERROR_ARGUMENT, "3x1");
    assert_ok(nz_processor_set_table(processor, "mask", NULL));
    assert_lists(processor, wider, "");
    nz_processor_destroy(processor);
}

TEST(blobs_of_frames_and_of_their_lists_are_alike_and_counted)
{
    nz_processor *live = processor_for(NZ_RECORD_BLOBS, "max-blobs=2");
    nz_processor *later = processor_for(NZ_RECORD_BLOBS, "max-blobs=2");
    const nz_record *found = process(live, BYTES(1, 0, 2, 2, 0, 3)), *again;
    assert_ok(nz_process_list(later, nz_processor_list(live), &again));
    assert_int_equal(again->blobs.count, 2);
    assert_memory_equal(found->blobs.items, again->blobs.items, 2 * sizeof(nz_blob));
    assert_refused(nz_process_list(later, found, &again), NZ_ERROR_DATA, "already hold blobs");

    assert_ok(nz_processor_set(live, "min-area", "2"));
    assert_int_equal(process(live, BYTES(1, 0, 2, 2, 0, 3))->blobs.total, 1);
    assert_int_equal(nz_processor_counter(live, "blobs"), 3);
    assert_int_equal(nz_processor_counter(live, "blobs-lost"), 1);
    assert_int_equal(nz_processor_counter(live, "blobs-truncated"), 1);
    assert_int_equal(nz_processor_take_hint(live), NZ_HINT_BLOBS_LOST);
    nz_processor_destroy(live);
    nz_processor_destroy(later);
}

TEST(drops_that_let_no_id_be_confirmed_are_told)
{
    for (uint64_t period = 3; period <= 4; period++) {
        nz_processor *processor = processor_for(NZ_RECORD_BLOBS, "ids=true min=1");
        const nz_image frame = BYTES(1, 0);
        const nz_record *record = NULL;
        for (nz_stamp stamp = {1}; stamp.frame < 99; stamp.frame++)
            if (stamp.frame % period)
                assert_ok(nz_process(processor, &frame, &stamp, &record));
        assert_int_equal(record->blobs.ids->id, period == 4);
        assert_int_equal(nz_processor_take_hint(processor),
                         period == 4 ? NZ_HINT_NONE : NZ_HINT_UNCONFIRMED);
        nz_processor_destroy(processor);
    }
}

TEST(a_hint_comes_once_in_a_stream)
{
    nz_processor *processor = processor_for(NZ_RECORD_POINTS, "min=300");
    process(processor, BYTES(1));
    assert_int_equal(nz_processor_take_hint(processor), NZ_HINT_NONE_IN_RANGE);
    process(processor, BYTES(1, 2));
    assert_int_equal(nz_processor_take_hint(processor), NZ_HINT_NONE);
    nz_processor_destroy(processor);
}

TEST(a_list_of_an_earlier_plan_is_sent_back)
{
    nz_image frame = BYTES(0, 4);
    nz_processor *processor = processor_for(NZ_RECORD_POINTS, "");
    const nz_record *record;
    assert_ok(nz_processor_prepare(processor, &frame.shape));
    for (int plan = 0; plan < 2; plan++) {
        nz_compactor *compactor = nz_processor_compactor(processor);
        nz_list *list;
        assert_ok(nz_list_acquire(compactor, &list));
        assert_ok(nz_process_into(processor, &frame, NULL, list, &record));
        assert_points(nz_list_points(list), plan ? "(1,0,2)" : "(1,0,4)");
        assert_ok(nz_processor_set(processor, "shift", plan ? "2" : "1"));
        assert_int_equal(nz_process_into(processor, &frame, NULL, list, &record),
                         NZ_ERROR_NEW_PLAN);
        nz_list_release(list);
        nz_compactor_destroy(compactor);
    }
    nz_processor_destroy(processor);
}

static atomic_bool is_done;

/* Either group keeps one pixel of 4 and 40, and half of one would keep none or both. */
static void *change_by_turns(void *processor)
{
    nz_settings *groups[] = {settings_from("min=1 max=10"), settings_from("min=10 max=30 shift=1")};
    for (int turn = 0; turn < 20; turn++)
        if (nz_processor_update(processor, groups[turn % 2]) != NZ_OK)
            abort();
    nz_settings_destroy(groups[0]);
    nz_settings_destroy(groups[1]);
    is_done = true;
    return NULL;
}

TEST(another_thread_changes_the_settings_between_frames)
{
    nz_processor *processor = processor_for(NZ_RECORD_BLOBS, "min=1 max=10");
    pthread_t thread;
    process(processor, BYTES(4, 0, 40));
    assert_int_equal(pthread_create(&thread, NULL, change_by_turns, processor), 0);
    while (!is_done)
        assert_int_equal(process(processor, BYTES(4, 0, 40))->blobs.count, 1);
    pthread_join(thread, NULL);
    nz_processor_destroy(processor);
}

TEST(a_change_that_would_fail_every_frame_is_refused)
{
    static const char *const changes[][2] = {
        {"coords", "none"}, {"list-slots", "0"}, {"by-value", "true"}};
    nz_processor *processor = processor_for(NZ_RECORD_BLOBS, "");
    float pixels[] = {1, 0, 2};
    process(processor, image_of("float32", 3, 1, pixels));
    for (size_t i = 0; i < LENGTH(changes); i++) {
        assert_refused(nz_processor_set(processor, changes[i][0], changes[i][1]), NZ_ERROR_ARGUMENT,
                       changes[i][0]);
        assert_int_equal(process(processor, image_of("float32", 3, 1, pixels))->blobs.count, 2);
    }
    nz_processor_destroy(processor);
}

TEST(a_restart_by_a_frame_that_did_not_fit_is_flagged)
{
    nz_processor *processor = processor_for(NZ_RECORD_POINTS, "reference=previous roi=0,0,2,1");
    nz_image narrow = BYTES(1);
    const nz_record *record;
    process(processor, BYTES(1, 1));
    assert_refused(nz_process(processor, &narrow, NULL, &record), NZ_ERROR_ARGUMENT, "roi");
    record = process(processor, BYTES(9, 9));
    assert_points(&record->points, "");
    assert_true(record->flags & NZ_RECORD_RESTART);
    nz_processor_destroy(processor);
}

TEST(slots_are_planned_after_a_shape_was_refused)
{
    nz_processor *processor = processor_for(NZ_RECORD_POINTS, "");
    nz_image image = BYTES(1);
    nz_frame *frame;
    process(processor, image);
    assert_refused(nz_processor_prepare(processor, &(nz_shape){"GREY9", 1, 1}), NZ_ERROR_ARGUMENT,
                   "GREY9");
    assert_ok(nz_processor_prepare(processor, &image.shape));
    nz_compactor *compactor = nz_processor_compactor(processor);
    assert_ok(nz_frame_acquire(compactor, &frame));
    nz_frame_release(frame);
    nz_compactor_destroy(compactor);
    nz_processor_destroy(processor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_change_of_shape_restarts_the_reference),
        cmocka_unit_test(only_a_setting_that_takes_a_new_plan_restarts_it),
        cmocka_unit_test(a_refused_change_leaves_everything_as_it_was),
        cmocka_unit_test(tables_change_in_place_and_together),
        cmocka_unit_test(blobs_of_frames_and_of_their_lists_are_alike_and_counted),
        cmocka_unit_test(drops_that_let_no_id_be_confirmed_are_told),
        cmocka_unit_test(a_hint_comes_once_in_a_stream),
        cmocka_unit_test(a_list_of_an_earlier_plan_is_sent_back),
        cmocka_unit_test(another_thread_changes_the_settings_between_frames),
        cmocka_unit_test(a_change_that_would_fail_every_frame_is_refused),
        cmocka_unit_test(a_restart_by_a_frame_that_did_not_fit_is_flagged),
        cmocka_unit_test(slots_are_planned_after_a_shape_was_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
