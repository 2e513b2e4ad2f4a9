/* nzannotate, nzoverlay and nzexpand. */
#include "support.h"

#define ROW RAW(GRAY8, 4, 1)

static void expect_meta(GstBuffer *frame, const char *points)
{
    const GstNzListMeta *meta = gst_buffer_get_nz_list_meta(frame);

    assert_non_null(meta);
    expect_points(&meta->record.points, points);
    nz_record serial = read_record(meta->list);
    expect_points(&serial.points, points);
    assert_ptr_equal(meta->record.points.values, serial.points.values);
    assert_int_equal(meta->record.size, serial.size);
    assert_memory_equal(&meta->record.stamp, &serial.stamp, sizeof serial.stamp);
}

TEST(frames_pass_with_their_lists)
{
    GstHarness *harness = harness_new("nzannotate", ROW);
    GstBuffer *own = frame_of(BYTES(0, 3, 0, 0));
    GstBuffer *passed = gst_harness_push_and_pull(harness, own);
    g_autoptr(GstBuffer) copy = gst_buffer_copy_deep(passed);

    assert_ptr_equal(passed, own);
    expect_meta(passed, "(1,0,3)");
    gst_buffer_unref(passed);
    harness_free(harness);
    expect_meta(copy, "(1,0,3)");
}

TEST(shared_frames_are_neither_changed_nor_copied)
{
    GstHarness *harness = harness_new("nzannotate", RAW(GRAY8, 1, 2));
    g_autoptr(GstBuffer) shared = frame_of(BYTES(9, 0, 4));

    gst_buffer_add_video_meta_full(shared, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, 1, 2,
                                   1, (gsize[4]){1}, (gint[4]){1});
    gst_buffer_add_video_region_of_interest_meta(shared, "face", 0, 0, 1, 1);
    GST_BUFFER_PTS(shared) = 77;
    for (guint i = 0; i < 8; i++) {
        GstBuffer *passed = gst_harness_push_and_pull(harness, gst_buffer_ref(shared));

        expect_meta(passed, "(0,1,4)");
        assert_null(gst_buffer_get_nz_list_meta(shared));
        assert_ptr_equal(gst_buffer_peek_memory(passed, 0), gst_buffer_peek_memory(shared, 0));
        assert_int_equal(gst_buffer_get_video_meta(passed)->offset[0], 1);
        assert_int_equal(gst_buffer_get_n_meta(passed, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
                         1);
        assert_int_equal(GST_BUFFER_PTS(passed), 77);
        gst_buffer_unref(passed);
        assert_true(gst_buffer_is_writable(shared));
    }
    harness_free(harness);
}

TEST(pooled_frames_come_back_without_their_lists)
{
    GstHarness *harness = harness_new("nzannotate record-reserve=0", ROW);

    for (guint i = 0; i < 8; i++) {
        GstBuffer *frame = gst_harness_create_buffer(harness, 4);

        assert_non_null(frame->pool);
        assert_null(gst_buffer_get_nz_list_meta(frame));
        gst_buffer_fill(frame, 0, BYTES(0, 0, i % 2, 0));
        g_autoptr(GstBuffer) passed = gst_harness_push_and_pull(harness, frame);
        expect_meta(passed, i % 2 ? "(2,0,1)" : "");
    }
    assert_int_equal(counter(harness->element, "spilled"), 0);
    harness_free(harness);
}

/* The last frame of a pipeline that annotates white 4x2 frames. */
static GstBuffer *last_frame(const char *format, const char *tail)
{
    GstElement *pipeline =
        pipeline_new("videotestsrc num-buffers=3 pattern=white ! video/x-raw,format=%s,width=4,"
                     "height=2 ! nzannotate name=nz %s ! fakesink name=sink",
                     format, tail);
    g_autoptr(GstSample) sample = NULL;

    play_to_end(pipeline);
    g_object_get(child(pipeline, "sink"), "last-sample", &sample, NULL);
    pipeline_free(pipeline);
    return gst_buffer_ref(gst_sample_get_buffer(sample));
}

TEST(stale_coordinates_do_not_survive)
{
    g_autoptr(GstBuffer) scaled = last_frame("RGBx", "! videoscale ! video/x-raw,width=8");
    g_autoptr(GstBuffer) kept = last_frame("RGBx", "roi=3,1,1,1 ! queue ! videoscale");

    assert_null(gst_buffer_get_nz_list_meta(scaled));
    expect_meta(kept, "(3,1,255)");
}

static void expect_bytes(GstBuffer *frame, gsize offset, const guint8 *bytes, gsize size)
{
    guint8 found[32];

    assert_int_equal(gst_buffer_extract(frame, offset, found, size), size);
    assert_memory_equal(found, bytes, size);
    gst_buffer_unref(frame);
}

TEST(points_are_drawn_in_each_kind_of_format)
{
    expect_bytes(last_frame("BGR", "roi=1,1,1,1 ! nzoverlay color=0x010203"), 12,
                 BYTES(255, 255, 255, 3, 2, 1, 255, 255, 255));
    expect_bytes(last_frame("UYVY", "roi=2,0,1,1 coords=index ! nzoverlay color=0xff0000"), 0,
                 BYTES(128, 235, 128, 235, 90, 81, 240, 235));
    expect_bytes(last_frame("I420_10BE", "roi=0,0,1,1 ! nzoverlay color=0"), 0, BYTES(0, 64, 3));
    expect_bytes(last_frame("RGBx", "roi=3,0,1,1 ! nzoverlay color=0 radius=1"), 16 + 6,
                 BYTES(255, 255, 0, 0, 0, 255, 0, 0, 0));
}

TEST(the_overlay_says_once_that_it_has_nothing_to_draw)
{
    GstHarness *harness = harness_new("nzoverlay", ROW);

    for (guint i = 0; i < 2; i++)
        expect_bytes(gst_harness_push_and_pull(harness, frame_filled(5, 4)), 0, BYTES(5, 5, 5, 5));
    expect_message(harness->element, GST_MESSAGE_WARNING, "nzannotate");
    harness_free(harness);
}

TEST(a_deep_frame_can_be_stretched_under_white_points)
{
    GstHarness *harness =
        gst_harness_new_parse("nzannotate backend=cpu min=1030 ! nzoverlay stretch=true");
    const guint16 faint[] = {1000, 1010, 1020, 1030}, seen[] = {0, 0x3333, 0x6666, 0xffff};
    guint16 drawn[4];

    gst_harness_set_src_caps_str(harness, RAW(GRAY16_LE, 4, 1));
    g_autoptr(GstBuffer) frame = gst_harness_push_and_pull(harness, frame_of(faint, sizeof faint));
    gst_buffer_extract(frame, 0, drawn, sizeof drawn);
    for (guint i = 0; i < G_N_ELEMENTS(seen); i++)
        assert_true(ABS(drawn[i] - seen[i]) <= 1);
    gst_harness_teardown(harness);
}

static GstBuffer *record_of(nz_points points)
{
    nz_record record = {.kind = NZ_RECORD_POINTS, .points = points};

    record.points.total = points.count;
    gsize size = nz_record_size(&record);
    gpointer bytes = g_malloc(size);
    assert_int_equal(nz_record_write(&record, bytes, size), NZ_OK);
    return gst_buffer_new_wrapped(bytes, size);
}

static GstBuffer *one_point(uint32_t width, uint32_t index, nz_sample_type type, const void *value)
{
    return record_of((nz_points){.coords = &index,
                                 .values = value,
                                 .count = 1,
                                 .width = width,
                                 .height = 2,
                                 .sample_type = type,
                                 .coords_type = NZ_COORDS_INDEX});
}

static void expect_caps(GstHarness *harness, const char *expected)
{
    g_autoptr(GstCaps) wanted = gst_caps_from_string(expected);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);

    assert_true(gst_caps_is_subset(caps, wanted));
}

TEST(lists_expand_to_the_frames_that_their_headers_describe)
{
    GstHarness *harness = harness_new("nzexpand", GST_NZ_LIST_MEDIA_TYPE ",framerate=30/1");
    GstBuffer *list = one_point(3, 4, NZ_SAMPLE_UINT8, &(guint8){7});

    GST_BUFFER_PTS(list) = 55;
    GstBuffer *frame = gst_harness_push_and_pull(harness, list);
    assert_int_equal(GST_BUFFER_PTS(frame), 55);
    expect_bytes(frame, 0, BYTES(0, 0, 0, 0, 0, 7, 0, 0));
    expect_caps(harness, RAW(GRAY8, 3, 2));
    expect_bytes(gst_harness_push_and_pull(harness, one_point(3, 0, NZ_SAMPLE_UINT8, "\1")), 0,
                 BYTES(1, 0, 0, 0, 0, 0, 0, 0));

    frame = gst_harness_push_and_pull(harness, one_point(2, 3, NZ_SAMPLE_UINT16, &(guint16){258}));
    expect_bytes(frame, 0, BYTES(0, 0, 0, 0, 0, 0, 2, 1));
    expect_caps(harness, RAW(GRAY16_LE, 2, 2));

    g_object_set(harness->element, "binary", TRUE, NULL);
    frame = gst_harness_push_and_pull(harness, one_point(4, 1, NZ_SAMPLE_FLOAT32, &(float){0}));
    expect_bytes(frame, 0, BYTES(0, 255, 0, 0, 0, 0, 0, 0));
    harness_free(harness);
}

TEST(a_flush_does_not_lose_new_caps)
{
    GstHarness *harness = harness_new("nzexpand", GST_NZ_LIST_MEDIA_TYPE ",framerate=30/1");
    g_autoptr(GstPad) output = gst_element_get_static_pad(harness->element, "src");
    g_autoptr(GstBuffer) list = one_point(8, 0, NZ_SAMPLE_UINT8, "\1");
    GstSegment segment;

    gst_buffer_unref(gst_harness_push_and_pull(harness, one_point(4, 0, NZ_SAMPLE_UINT8, "\1")));
    /* As when the flush overtakes a list that is already in the element. */
    gst_pad_push_event(output, gst_event_new_flush_start());
    assert_int_equal(gst_harness_push(harness, gst_buffer_ref(list)), GST_FLOW_FLUSHING);
    gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE));
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(harness, gst_event_new_segment(&segment));
    push(harness, gst_buffer_ref(list));
    expect_caps(harness, RAW(GRAY8, 8, 2));
    harness_free(harness);
}

static void expect_no_frame(GstBuffer *list, const char *words)
{
    GstHarness *harness = harness_new("nzexpand", GST_NZ_LIST_MEDIA_TYPE);

    assert_int_equal(gst_harness_push(harness, list), GST_FLOW_ERROR);
    expect_message(harness->element, GST_MESSAGE_ERROR, words);
    harness_free(harness);
}

TEST(lists_that_make_no_frame_are_errors)
{
    nz_points empty = {.width = 40000, .height = 40000, .sample_type = NZ_SAMPLE_UINT8};

    expect_no_frame(frame_filled(1, 256), "nzparse");
    expect_no_frame(one_point(4, 1, NZ_SAMPLE_FLOAT32, &(float){1}), "binary");
    expect_no_frame(record_of(empty), "coords");
    empty.coords_type = NZ_COORDS_XY;
    expect_no_frame(record_of(empty), "16384");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_pass_with_their_lists),
        cmocka_unit_test(shared_frames_are_neither_changed_nor_copied),
        cmocka_unit_test(pooled_frames_come_back_without_their_lists),
        cmocka_unit_test(stale_coordinates_do_not_survive),
        cmocka_unit_test(points_are_drawn_in_each_kind_of_format),
        cmocka_unit_test(the_overlay_says_once_that_it_has_nothing_to_draw),
        cmocka_unit_test(a_deep_frame_can_be_stretched_under_white_points),
        cmocka_unit_test(lists_expand_to_the_frames_that_their_headers_describe),
        cmocka_unit_test(a_flush_does_not_lose_new_caps),
        cmocka_unit_test(lists_that_make_no_frame_are_errors),
    };
    return cmocka_run_group_tests(tests, start_gstreamer, NULL);
}
