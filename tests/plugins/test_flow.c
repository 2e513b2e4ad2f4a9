/* Who holds which memory: pools, full stores, slow readers, seeks, and buffers that live on. */
#include "support.h"

#define ROW RAW(GRAY8, 4, 1)
#define TWO_RECORDS "nzcompact list-slots=2 record-reserve=0 "

static void expect_frame_number(GstBuffer *list, guint64 number)
{
    assert_int_equal(read_record(list).stamp.frame, number);
    gst_buffer_unref(list);
}

TEST(spilling_loses_nothing_and_warns_once)
{
    GstHarness *harness = harness_new(TWO_RECORDS "spill-wait=1", ROW);

    for (guint i = 0; i < 5; i++)
        push(harness, frame_filled(i, 4));
    assert_int_equal(counter(harness->element, "spilled"), 4);
    expect_message(harness->element, GST_MESSAGE_WARNING, "heap");
    for (guint i = 0; i < 5; i++)
        expect_frame_number(gst_harness_try_pull(harness), i);
    expect_list(harness, frame_of(BYTES(0, 0, 0, 7)), "(3,0,7)");
    assert_int_equal(counter(harness->element, "spilled"), 4);
    harness_free(harness);
}

TEST(drops_are_counted_and_marked)
{
    GstHarness *harness = harness_new(TWO_RECORDS "when-full=drop", ROW);

    for (guint i = 0; i < 5; i++)
        push(harness, frame_filled(1, 4));
    assert_int_equal(counter(harness->element, "dropped"), 3);
    expect_frame_number(gst_harness_try_pull(harness), 0);
    expect_frame_number(gst_harness_try_pull(harness), 1);
    for (guint i = 5; i < 7; i++) {
        GstBuffer *list = gst_harness_push_and_pull(harness, frame_filled(1, 4));

        assert_int_equal(GST_BUFFER_IS_DISCONT(list), i == 5);
        expect_frame_number(list, i);
    }
    harness_free(harness);
}

static _Thread_local gboolean is_pusher;
static gint pusher_has_stopped; /* Atomic. It is waiting for room, or has finished. */

/* The linker sends the plugin's waits through these two. */
void __real_g_cond_wait(GCond *cond, GMutex *mutex);
NZ_API void __wrap_g_cond_wait(GCond *cond, GMutex *mutex);
void __wrap_g_cond_wait(GCond *cond, GMutex *mutex)
{
    g_atomic_int_add(&pusher_has_stopped, is_pusher);
    __real_g_cond_wait(cond, mutex);
}

gboolean __real_g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 deadline);
NZ_API gboolean __wrap_g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 deadline);
gboolean __wrap_g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 deadline)
{
    g_atomic_int_add(&pusher_has_stopped, is_pusher);
    return __real_g_cond_wait_until(cond, mutex, deadline);
}

static void await(const gint *flag)
{
    gint64 deadline = g_get_monotonic_time() + GST_TIME_AS_USECONDS(PATIENCE);

    while (!g_atomic_int_get(flag)) {
        assert_true(g_get_monotonic_time() < deadline);
        g_usleep(100);
    }
}

static gpointer push_one(gpointer harness)
{
    is_pusher = TRUE;
    GstFlowReturn flow = gst_harness_push(harness, frame_filled(1, 4));
    g_atomic_int_inc(&pusher_has_stopped);
    return GINT_TO_POINTER(flow);
}

/* Pushes a frame on another thread, and returns once the element has made that thread wait. */
static GThread *push_until_blocked(GstHarness *harness)
{
    guint received = gst_harness_buffers_received(harness);

    g_atomic_int_set(&pusher_has_stopped, 0);
    GThread *pusher = g_thread_new("push", push_one, harness);
    await(&pusher_has_stopped);
    assert_int_equal(gst_harness_buffers_received(harness), received);
    return pusher;
}

static void take_a_list(GstHarness *harness)
{
    gst_buffer_unref(gst_harness_pull(harness));
}

static void start_a_flush(GstHarness *harness)
{
    gst_harness_push_event(harness, gst_event_new_flush_start());
}

static void stop_the_element(GstHarness *harness)
{
    gst_element_set_state(harness->element, GST_STATE_NULL);
}

static void expect_release(const char *element, void (*release)(GstHarness *), GstFlowReturn flow)
{
    GstHarness *harness = harness_new(element, ROW);

    push(harness, frame_filled(1, 4));
    push(harness, frame_filled(1, 4));
    GThread *blocked = push_until_blocked(harness);
    assert_int_equal(gst_harness_buffers_received(harness), 2);
    release(harness);
    assert_int_equal(GPOINTER_TO_INT(g_thread_join(blocked)), flow);
    assert_int_equal(counter(harness->element, "spilled"), 0);
    harness_free(harness);
}

TEST(a_wait_ends_with_room_a_flush_or_a_stop)
{
    static const char *const elements[] = {
        TWO_RECORDS "when-full=block",
        "nzcompact list-slots=3 record-reserve=0 spill-wait=100000000"};

    for (guint i = 0; i < G_N_ELEMENTS(elements); i++) {
        expect_release(elements[i], take_a_list, GST_FLOW_OK);
        expect_release(elements[i], start_a_flush, GST_FLOW_FLUSHING);
        expect_release(elements[i], stop_the_element, GST_FLOW_FLUSHING);
    }
}

/* An element that has just spilled its second record, and whose next wait would have no end. */
static GstHarness *after_one_spill(gboolean live)
{
    GstHarness *harness = harness_new(TWO_RECORDS "spill-wait=1", ROW);

    pretend_live(harness, live);
    push(harness, frame_filled(1, 4));
    push(harness, frame_filled(1, 4));
    g_object_set(harness->element, "spill-wait", G_MAXUINT, NULL);
    return harness;
}

static void expect_wait(GstHarness *harness, guint64 spilled)
{
    GThread *blocked = push_until_blocked(harness);

    take_a_list(harness);
    assert_int_equal(GPOINTER_TO_INT(g_thread_join(blocked)), GST_FLOW_OK);
    assert_int_equal(counter(harness->element, "spilled"), spilled);
    harness_free(harness);
}

TEST(a_live_source_waits_once_until_there_is_room_again)
{
    GstHarness *harness = after_one_spill(TRUE);

    push(harness, frame_filled(1, 4));
    push(harness, frame_filled(1, 4));
    for (guint i = 0; i < 4; i++)
        take_a_list(harness);
    push(harness, frame_filled(1, 4));
    expect_wait(harness, 3);
    expect_wait(after_one_spill(FALSE), 1);
}

static GstBuffer *first_pixels_lit(guint count, guint8 value)
{
    GstBuffer *frame = frame_filled(0, 64);

    gst_buffer_memset(frame, 0, value, count);
    return frame;
}

TEST(records_are_let_go_in_any_order)
{
    GstHarness *harness = harness_new("nzcompact record-reserve=8K", RAW(GRAY8, 64, 1));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GstBuffer *held[8] = {0};
    guint counts[G_N_ELEMENTS(held)] = {0};

    for (guint8 value = 1; value < 200; value++) {
        gint i = g_rand_int_range(random, 0, G_N_ELEMENTS(held));

        if (held[i]) {
            assert_int_equal(read_record(held[i]).points.count, counts[i]);
            gst_buffer_unref(held[i]);
        }
        counts[i] = g_rand_int_range(random, 0, 65);
        held[i] = gst_harness_push_and_pull(harness, first_pixels_lit(counts[i], value));
    }
    assert_int_equal(counter(harness->element, "spilled"), 0);
    for (guint i = 0; i < G_N_ELEMENTS(held); i++)
        gst_buffer_unref(held[i]);
    harness_free(harness);
}

static GstBuffer *frame_from_pool(GstHarness *harness, guint8 value)
{
    GstBuffer *frame = gst_harness_create_buffer(harness, 4);

    assert_non_null(frame->pool);
    gst_buffer_memset(frame, 0, value, 4);
    return frame;
}

TEST(buffers_and_their_copies_outlive_the_element)
{
    static const char *const elements[] = {"nzcompact", "nzcompact record-reserve=0 list-slots=4"};

    for (guint i = 0; i < G_N_ELEMENTS(elements); i++) {
        GstHarness *harness = harness_new(elements[i], ROW);
        GstBuffer *list = gst_harness_push_and_pull(harness, frame_of(BYTES(0, 3, 0, 0)));
        g_autoptr(GstBuffer) copy = gst_buffer_copy(list);
        g_autoptr(GstBuffer) deep_copy = gst_buffer_copy_deep(list);
        g_autoptr(GstBuffer) tail = gst_buffer_copy_region(list, GST_BUFFER_COPY_MEMORY, 8, 16);
        g_autoptr(GstBuffer) frame = frame_from_pool(harness, 8);
        guint8 expected_tail[16];

        gst_buffer_extract(list, 8, expected_tail, sizeof expected_tail);
        gst_buffer_unref(list);
        for (guint j = 0; j < 4; j++)
            expect_list(harness, frame_of(BYTES(0, 0, 0, 1)), "(3,0,1)");
        harness_free(harness);
        nz_record record = read_record(copy);
        expect_points(&record.points, "(1,0,3)");
        assert_int_equal(read_record(deep_copy).points.count, 1);
        assert_int_equal(gst_buffer_memcmp(tail, 0, expected_tail, sizeof expected_tail), 0);
        assert_int_equal(gst_buffer_memcmp(frame, 0, BYTES(8, 8, 8, 8)), 0);
    }
}

TEST(upstream_may_hold_more_frames_than_the_plan)
{
    GstHarness *harness = harness_new("nzcompact frame-slots=2 roi=0,0,1,1", ROW);
    GstBuffer *frames[6];

    for (guint i = 0; i < G_N_ELEMENTS(frames); i++)
        frames[i] = frame_from_pool(harness, 1);
    for (guint i = 0; i < G_N_ELEMENTS(frames); i++)
        expect_list(harness, frames[i], "(0,0,1)");
    assert_int_equal(counter(harness->element, "frames-direct"), 6);
    assert_true(counter(harness->element, "extra-bytes") > 0);
    expect_list(harness, frame_filled(2, 4), "(0,0,2)");
    assert_int_equal(counter(harness->element, "frames-copied"), on_cuda());
    harness_free(harness);
}

typedef struct {
    GstBuffer *frame;
    gint stop;
} Reader;

static gpointer read_until_stopped(gpointer data)
{
    Reader *reader = data;
    gint differences = 0;

    while (!g_atomic_int_get(&reader->stop)) {
        differences |= gst_buffer_memcmp(reader->frame, 0, BYTES(6, 6, 6, 6));
        g_thread_yield();
    }
    return GINT_TO_POINTER(differences);
}

TEST(another_thread_may_read_a_frame_while_it_is_compacted)
{
    GstHarness *harness = harness_new("nzcompact roi=0,0,1,1", ROW);
    Reader reader = {frame_from_pool(harness, 6)};
    GThread *thread = g_thread_new("reader", read_until_stopped, &reader);
    g_autofree char *backend = NULL;

    for (guint i = 0; i < 20; i++)
        expect_list(harness, i % 2 ? gst_buffer_copy(reader.frame) : gst_buffer_ref(reader.frame),
                    "(0,0,6)");
    g_atomic_int_set(&reader.stop, TRUE);
    assert_null(g_thread_join(thread));
    g_object_get(harness->element, "backend-in-use", &backend, NULL);
    if (g_strrstr(backend, "managed"))
        assert_int_equal(counter(harness->element, "frames-copied"), 20);
    gst_buffer_unref(reader.frame);
    harness_free(harness);
}

static gint pool_was_offered; /* Atomic. */

/* Ends when the element has stopped, and so has nothing to offer. */
static gpointer ask_for_pools(gpointer sinkpad)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(ROW);

    for (;;) {
        g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);

        if (!gst_pad_query(sinkpad, query))
            return NULL;
        assert_int_equal(gst_query_get_n_allocation_params(query), 1);
        g_atomic_int_set(&pool_was_offered, TRUE);
        g_thread_yield();
    }
}

TEST(upstream_may_ask_for_a_pool_during_a_stop)
{
    for (guint i = 0; i < (on_cuda() ? 3 : 100); i++) {
        GstHarness *harness = harness_new("nzcompact", ROW);

        g_atomic_int_set(&pool_was_offered, FALSE);
        GThread *asker = g_thread_new("asker", ask_for_pools, harness->element->sinkpads->data);
        await(&pool_was_offered);
        stop_the_element(harness);
        g_thread_join(asker);
        harness_free(harness);
    }
}

static void send_segment(GstHarness *harness)
{
    GstSegment segment;

    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(harness, gst_event_new_segment(&segment));
}

TEST(seeks_and_new_sizes_restart_the_reference)
{
    GstHarness *harness = harness_new("nzcompact reference=previous roi=0,0,1,1", ROW);

    expect_list(harness, frame_filled(1, 4), "");
    send_segment(harness);
    gst_harness_set_src_caps_str(harness,
                                 "video/x-raw,format=GRAY8,width=4,height=1,framerate=5/1");
    expect_list(harness, frame_filled(2, 4), "(0,0,2)");

    start_a_flush(harness);
    gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE));
    send_segment(harness);
    expect_list(harness, frame_filled(3, 4), "");
    expect_list(harness, frame_filled(4, 4), "(0,0,4)");

    gst_harness_push_upstream_event(
        harness, gst_event_new_seek(1, GST_FORMAT_TIME, GST_SEEK_FLAG_NONE, GST_SEEK_TYPE_SET, 0,
                                    GST_SEEK_TYPE_NONE, 0));
    send_segment(harness);
    expect_list(harness, frame_filled(5, 4), "");

    gst_harness_set_src_caps_str(harness, RAW(GRAY8, 8, 1));
    expect_list(harness, frame_filled(6, 8), "");
    expect_frame_number(gst_harness_push_and_pull(harness, frame_filled(7, 8)), 6);
    harness_free(harness);
}

static GstSample *pull(GstElement *pipeline)
{
    GstSample *sample = NULL;

    g_signal_emit_by_name(child(pipeline, "sink"), "try-pull-sample", (GstClockTime)PATIENCE,
                          &sample);
    return sample;
}

static void wait_for_frames(GstElement *element, guint64 frames)
{
    while (counter(element, "frames") + counter(element, "dropped") < frames)
        g_usleep(1000);
}

/* Reads one list for about every six frames. Returns the last frame that it saw. */
static guint64 read_slowly(const char *tail, const char *loss_counter)
{
    const guint64 captured = 60;
    GstElement *pipeline =
        pipeline_new("videotestsrc is-live=true num-buffers=60 ! video/x-raw,format=GRAY8,width=16,"
                     "height=16,framerate=300/1 ! nzcompact name=nz %s name=sink sync=false",
                     tail);
    g_autoptr(GstElement) element = gst_object_ref(child(pipeline, "nz"));
    guint64 delivered = 0;
    guint64 last = 0;

    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (GstSample *sample; (sample = pull(pipeline)); gst_sample_unref(sample)) {
        last = read_record(gst_sample_get_buffer(sample)).stamp.frame;
        delivered++;
        wait_for_frames(element, MIN(delivered * 6, captured));
    }
    pipeline_free(pipeline);
    assert_true(delivered < captured / 3);
    assert_int_equal(delivered + counter(element, loss_counter), captured);
    assert_int_equal(counter(element, "spilled") + counter(element, "extra-bytes"), 0);
    return last;
}

TEST(a_slow_reader_gets_the_newest_lists_and_the_rest_are_counted)
{
    assert_int_equal(read_slowly("! appsink max-buffers=1 drop=true", "unread"), 59);
    assert_int_equal(
        read_slowly("! queue leaky=downstream max-size-buffers=1 ! appsink max-buffers=1",
                    "unread"),
        59);
    read_slowly("when-full=drop record-reserve=0 ! appsink", "dropped");
}

TEST(stock_sinks_neither_hang_nor_spill)
{
    static const char *const tails[] = {
        "min=256 ! filesink location=/dev/null",
        "min=256 when-full=block ! filesink location=/dev/null",
        "when-full=block ! queue ! filesink location=/dev/null",
        "when-full=block record-reserve=0 list-slots=2 ! fakesink",
    };

    for (guint i = 0; i < G_N_ELEMENTS(tails); i++) {
        guint frames = i < 2 ? 600 : 80;
        GstElement *pipeline = pipeline_new(
            "videotestsrc num-buffers=%u ! " RAW(GRAY8, 16, 16) " ! nzcompact name=nz %s", frames,
            tails[i]);

        play_to_end(pipeline);
        assert_int_equal(counter(child(pipeline, "nz"), "frames-direct"), frames);
        assert_int_equal(counter(child(pipeline, "nz"), "spilled"), 0);
        pipeline_free(pipeline);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spilling_loses_nothing_and_warns_once),
        cmocka_unit_test(drops_are_counted_and_marked),
        cmocka_unit_test(a_wait_ends_with_room_a_flush_or_a_stop),
        cmocka_unit_test(a_live_source_waits_once_until_there_is_room_again),
        cmocka_unit_test(records_are_let_go_in_any_order),
        cmocka_unit_test(buffers_and_their_copies_outlive_the_element),
        cmocka_unit_test(upstream_may_hold_more_frames_than_the_plan),
        cmocka_unit_test(another_thread_may_read_a_frame_while_it_is_compacted),
        cmocka_unit_test(upstream_may_ask_for_a_pool_during_a_stop),
        cmocka_unit_test(seeks_and_new_sizes_restart_the_reference),
        cmocka_unit_test(a_slow_reader_gets_the_newest_lists_and_the_rest_are_counted),
        cmocka_unit_test(stock_sinks_neither_hang_nor_spill),
    };
    return cmocka_run_group_tests(tests, start_gstreamer, NULL);
}
