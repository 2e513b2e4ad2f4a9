/* nzcompact reads each kind of frame as it is stored, and stamps its record. */
#include "support.h"

static void expect_one(const char *element, const char *caps, GstBuffer *frame, const char *points)
{
    GstHarness *harness = harness_new(element, caps);

    expect_list(harness, frame, points);
    harness_free(harness);
}

static GstBuffer *with_stride(GstBuffer *frame, guint width, guint height, gint stride)
{
    gst_buffer_add_video_meta_full(frame, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, width,
                                   height, 1, (gsize[4]){0}, (gint[4]){stride});
    return frame;
}

TEST(padding_is_not_read)
{
    expect_one("nzcompact", RAW(GRAY8, 3, 2), frame_of(BYTES(0, 0, 1, 255, 2, 0, 0, 255)),
               "(2,0,1) (0,1,2)");
    expect_one("nzcompact", RAW(GRAY8, 3, 2),
               with_stride(frame_of(BYTES(0, 0, 1, 2, 0, 0)), 3, 2, 3), "(2,0,1) (0,1,2)");
}

TEST(byte_orders)
{
    expect_one("nzcompact min=256", RAW(GRAY16_BE, 2, 1), frame_of(BYTES(1, 0, 0, 1)), "(0,0,256)");
    expect_one("nzcompact min=256", RAW(GRAY16_LE, 2, 1), frame_of(BYTES(1, 0, 0, 1)), "(1,0,256)");
}

TEST(rgb_is_its_largest_channel)
{
    expect_one("nzcompact", RAW(RGB, 2, 1), frame_of(BYTES(0, 0, 0, 0, 0, 1, 9, 9)), "(1,0,1)");
}

TEST(bayer_rows_are_padded_or_not)
{
    const char *caps = "video/x-bayer,format=rggb,width=2,height=2,framerate=0/1";

    expect_one("nzcompact", caps, frame_of(BYTES(0, 1, 9, 9, 2, 0, 9, 9)), "(1,0,1) (0,1,2)");
    expect_one("nzcompact", caps, frame_of(BYTES(0, 1, 2, 0)), "(1,0,1) (0,1,2)");
    expect_one("nzcompact", "video/x-bayer,format=grbg12be,width=1,height=2,framerate=0/1",
               frame_of(BYTES(0, 0, 15, 255)), "(0,1,4095)");
}

TEST(planes_may_lie_in_separate_memories)
{
    GstBuffer *frame = gst_buffer_append(frame_of(BYTES(16, 99, 0, 0, 16, 16, 0, 0)),
                                         frame_of(BYTES(128, 128, 0, 0)));

    expect_one("nzcompact min=17", RAW(NV12, 2, 2), frame, "(1,0,99)");
}

TEST(interlaced_frames_are_read_as_stored)
{
    expect_one("nzcompact", RAW(GRAY8, 1, 2) ",interlace-mode=interleaved",
               frame_of(BYTES(1, 0, 0, 0, 2, 0, 0, 0)), "(0,0,1) (0,1,2)");
}

TEST(each_distinct_hint_is_posted_once)
{
    GstHarness *harness = harness_new("nzcompact min=300", RAW(GRAY8, 4, 1));

    expect_list(harness, frame_filled(1, 4), "");
    expect_message(harness->element, GST_MESSAGE_WARNING, "between min and max");
    /* This takes a new compactor, which raises the first hint again. */
    g_object_set(harness->element, "polarity", 1, NULL);
    expect_list(harness, frame_filled(1, 4), "");
    expect_list(harness, frame_filled(1, 4), "");
    expect_message(harness->element, GST_MESSAGE_WARNING, "polarity");
    harness_free(harness);
}

TEST(limited_range_gets_one_hint)
{
    g_autoptr(GstBuffer) frame = frame_of(BYTES(16, 128, 16, 128, 17, 128, 235, 128));
    const char *all = "(0,0,16) (1,0,16) (2,0,17) (3,0,235)";
    GstHarness *harness = harness_new("nzcompact", RAW(YUY2, 4, 1));

    expect_list(harness, gst_buffer_ref(frame), all);
    expect_list(harness, gst_buffer_ref(frame), all);
    expect_message(harness->element, GST_MESSAGE_WARNING, "min");
    g_object_set(harness->element, "min", 17.0, NULL);
    expect_list(harness, gst_buffer_ref(frame), "(2,0,17) (3,0,235)");
    harness_free(harness);

    harness = harness_new("nzcompact", RAW(YUY2, 4, 1) ",colorimetry=1:4:0:0");
    expect_list(harness, gst_buffer_ref(frame), all);
    expect_no_message(harness->element);
    harness_free(harness);
}

TEST(hue_follows_the_streams_matrix)
{
    /* Pure green in BT.709, which is hue 60. Read as BT.601 it is about 57. */
    g_autoptr(GstBuffer) frame = frame_of(BYTES(255, 173, 42, 26));

    expect_one("nzcompact hue=60:60", RAW(AYUV, 1, 1) ",colorimetry=bt709", gst_buffer_ref(frame),
               "(0,0,255)");
    expect_one("nzcompact hue=60:60", RAW(AYUV, 1, 1) ",colorimetry=bt601", gst_buffer_ref(frame),
               "");
}

static void expect_count(const char *format, const char *pattern, const char *filters,
                         const char *rule, guint64 count)
{
    GstElement *pipeline = pipeline_new(
        "videotestsrc num-buffers=1 pattern=%s ! video/x-raw,format=%s,width=18,height=3 ! %s "
        "nzcompact name=nz %s ! fakesink",
        pattern, format, filters, rule);
    GstElement *element = child(pipeline, "nz");

    play_to_end(pipeline);
    if (counter(element, "points") != count)
        fail_msg("%s, %s: %" G_GUINT64_FORMAT " points", format, rule, counter(element, "points"));
    assert_int_equal(counter(element, "extra-bytes"), 0);
    assert_true(*filters || counter(element, "frames-direct") == 1);
    pipeline_free(pipeline);
}

/* GStreamer fills the frames, so this checks our idea of each layout against its own. */
static void check_format(const char *format)
{
    const GstVideoFormatInfo *info =
        gst_video_format_get_info(gst_video_format_from_string(format));
    guint bits = g_str_equal(format, "Y210") ? 16 : info->depth[0] + info->shift[0];
    g_autofree char *bright =
        g_strdup_printf("channel=%s min=%u", GST_VIDEO_FORMAT_INFO_IS_RGB(info) ? "green" : "luma",
                        1U << (bits - 1));

    /* Columns 8 to 15 are green, and the others red. */
    expect_count(format, "checkers-8", "", bright, 8 * 3);
    /* Sky blue is bright, and has a hue of 105. The region is whole in every kind of chroma. */
    expect_count(
        format, "black", "nzannotate backend=cpu min=0 roi=12,0,4,3 ! nzoverlay color=0x40a0ff !",
        GST_VIDEO_FORMAT_INFO_IS_GRAY(info) ? bright : "hue=104:106 saturation=185:197", 4 * 3);
}

TEST(every_format_is_read_in_place_and_drawn_on)
{
    guint checked = 0;

    /* A simulator takes a second to load the kernels for each of these pipelines. */
    if (g_strcmp0(g_getenv("NZ_TEST_DRIVER"), "gpusim") == 0)
        skip();
    for (size_t i = 0; nz_format_name(i); i++) {
        if (gst_video_format_from_string(nz_format_name(i)) == GST_VIDEO_FORMAT_UNKNOWN)
            continue;
        check_format(nz_format_name(i));
        checked++;
    }
    assert_true(checked > 50);
}

TEST(bayer_sources_take_the_pool)
{
    GstElement *pipeline = pipeline_new("videotestsrc num-buffers=2 pattern=white ! "
                                        "video/x-bayer,width=6,height=4 ! nzcompact name=nz ! "
                                        "fakesink");

    play_to_end(pipeline);
    assert_int_equal(counter(child(pipeline, "nz"), "points"), 2 * 6 * 4);
    assert_int_equal(counter(child(pipeline, "nz"), "frames-direct"), 2);
    pipeline_free(pipeline);
}

static void expect_refusal(const char *caps, GstBuffer *frame, const char *words)
{
    GstHarness *harness = harness_new("nzcompact", caps);

    assert_int_equal(gst_harness_push(harness, frame), GST_FLOW_ERROR);
    expect_message(harness->element, GST_MESSAGE_ERROR, words);
    harness_free(harness);
}

TEST(frames_that_do_not_fit_their_buffers_are_errors)
{
    for (guint value = 0; value < 256; value += 51)
        expect_refusal("video/x-raw(memory:NVMM),format=GRAY8,width=8,height=8,framerate=1/1",
                       frame_filled(value, 64), "no NVMM descriptor");
    expect_refusal(RAW(GRAY8, 4, 2), frame_filled(1, 7), "too short");
    expect_refusal(RAW(GRAY8, 4, 2), with_stride(frame_filled(1, 8), 4, 2, 64), "too short");
    expect_refusal(RAW(GRAY8, 4, 2), with_stride(frame_filled(1, 8), 4, 2, 3), "stride");
    expect_refusal(RAW(GRAY8, 65537, 1), frame_filled(1, 65540), "65535");
}

TEST(every_frame_gets_a_record_with_its_times)
{
    static const gint64 times_ms[] = {0, 33, 100, 400};
    g_autoptr(GstCaps) clock = gst_caps_from_string(GST_NZ_CAPTURE_TIME_CAPS);
    GstHarness *harness = harness_new("nzcompact", RAW(GRAY8, 4, 1));

    for (guint i = 0; i < G_N_ELEMENTS(times_ms); i++) {
        GstBuffer *frame = frame_filled(i != 1, 4);

        GST_BUFFER_PTS(frame) = times_ms[i] * GST_MSECOND;
        GST_BUFFER_DURATION(frame) = 7;
        if (i > 0)
            gst_buffer_add_reference_timestamp_meta(frame, clock, 1000 + i, GST_CLOCK_TIME_NONE);
        g_autoptr(GstBuffer) list = gst_harness_push_and_pull(harness, frame);
        nz_record record = read_record(list);
        assert_int_equal(record.points.count, i == 1 ? 0 : 4);
        assert_int_equal(record.stamp.frame, i);
        assert_int_equal(record.stamp.time_ns, times_ms[i] * GST_MSECOND);
        assert_int_equal(record.stamp.duration_ns, 7);
        assert_int_equal(record.stamp.capture_ns, i > 0 ? 1000 + i : NZ_TIME_NONE);
        assert_int_equal(GST_BUFFER_PTS(list), times_ms[i] * GST_MSECOND);
    }
    assert_int_equal(gst_harness_buffers_received(harness), 4);
    harness_free(harness);
}

TEST(records_carry_stream_time)
{
    GstHarness *harness = harness_new("nzcompact", RAW(GRAY8, 4, 1));
    GstBuffer *frame = frame_filled(0, 4);
    GstSegment segment;

    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.start = 5000;
    segment.time = 100;
    gst_harness_push_event(harness, gst_event_new_segment(&segment));
    GST_BUFFER_PTS(frame) = 5020;
    g_autoptr(GstBuffer) timed = gst_harness_push_and_pull(harness, frame);
    g_autoptr(GstBuffer) untimed = gst_harness_push_and_pull(harness, frame_filled(0, 4));
    assert_int_equal(read_record(timed).stamp.time_ns, 120);
    assert_int_equal(read_record(untimed).stamp.time_ns, NZ_TIME_NONE);
    harness_free(harness);
}

static GstBuffer *last_pixel_lit(gsize size)
{
    GstBuffer *frame = frame_filled(0, size);

    gst_buffer_memset(frame, size - 1, 9, 1);
    return frame;
}

TEST(sizes_may_change_and_counters_add_up)
{
    GstHarness *harness = harness_new("nzcompact capacity=10", RAW(GRAY8, 640, 360));

    expect_list(harness, last_pixel_lit(640 * 360), "(639,359,9)");
    guint64 small_arena = counter(harness->element, "arena-bytes");
    gst_harness_set_src_caps_str(harness, RAW(GRAY8, 1280, 720));
    expect_list(harness, last_pixel_lit(1280 * 720), "(1279,719,9)");
    gst_harness_set_src_caps_str(harness, RAW(GRAY8, 640, 360));
    gst_element_set_state(harness->element, GST_STATE_READY);
    assert_int_equal(counter(harness->element, "frames"), 2);
    assert_int_equal(counter(harness->element, "points"), 2);
    assert_int_equal(counter(harness->element, "arena-bytes"), small_arena);
    harness_free(harness);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(padding_is_not_read),
        cmocka_unit_test(byte_orders),
        cmocka_unit_test(rgb_is_its_largest_channel),
        cmocka_unit_test(bayer_rows_are_padded_or_not),
        cmocka_unit_test(planes_may_lie_in_separate_memories),
        cmocka_unit_test(interlaced_frames_are_read_as_stored),
        cmocka_unit_test(each_distinct_hint_is_posted_once),
        cmocka_unit_test(limited_range_gets_one_hint),
        cmocka_unit_test(hue_follows_the_streams_matrix),
        cmocka_unit_test(every_format_is_read_in_place_and_drawn_on),
        cmocka_unit_test(bayer_sources_take_the_pool),
        cmocka_unit_test(frames_that_do_not_fit_their_buffers_are_errors),
        cmocka_unit_test(every_frame_gets_a_record_with_its_times),
        cmocka_unit_test(records_carry_stream_time),
        cmocka_unit_test(sizes_may_change_and_counters_add_up),
    };
    return cmocka_run_group_tests(tests, start_gstreamer, NULL);
}
