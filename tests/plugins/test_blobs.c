/* nzblobs, and blobs in nzoverlay. */
#include "support.h"

static const nz_xy xy[] = {{0, 0}, {1, 0}, {2, 1}, {4, 1}};
static const guint8 values[] = {10, 30, 40, 7};

static GstBuffer *list_in(guint width, guint64 frame)
{
    nz_record record = {NZ_RECORD_POINTS, .stamp = {frame, 5, 6, 7},
                        .points = {xy, values, 4, 4, width, 2, NZ_SAMPLE_UINT8, NZ_COORDS_XY}};
    gsize size = nz_record_size(&record);
    void *bytes = g_malloc(size);

    assert_int_equal(nz_record_write(&record, bytes, size), NZ_OK);
    GstBuffer *list = gst_buffer_new_wrapped(bytes, size);
    GST_BUFFER_PTS(list) = 5;
    GST_BUFFER_OFFSET(list) = frame;
    return list;
}

static guint count_blobs(GstHarness *harness, guint width)
{
    g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, list_in(width, 0));

    return read_record(output).blobs.count;
}

TEST(a_list_becomes_its_blobs_with_the_same_stamp)
{
    GstHarness *harness = harness_new("nzblobs", GST_NZ_LIST_MEDIA_TYPE ",width=5");
    g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, list_in(5, 9));
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
    g_autofree char *caps_text = gst_caps_to_string(caps);

    assert_string_equal(caps_text, GST_NZ_BLOBS_MEDIA_TYPE ", width=(int)5");
    expect_no_message(harness->element);
    harness_free(harness);
    nz_record record = read_record(output);
    const nz_blob *blobs = record.blobs.items;
    assert_true(record.kind == NZ_RECORD_BLOBS && record.blobs.count == 2);
    assert_true(blobs[0].x == 1.375 && blobs[0].y == 0.5 && blobs[0].area == 3 && blobs[1].x == 4);
    assert_memory_equal(&record.stamp, (&(nz_stamp){9, 5, 6, 7}), sizeof record.stamp);
    assert_true(GST_BUFFER_PTS(output) == 5 && GST_BUFFER_OFFSET(output) == 9);
}

TEST(properties_and_sizes_change_between_frames)
{
    GstHarness *harness = harness_new("nzblobs connectivity=4", GST_NZ_LIST_MEDIA_TYPE);

    assert_int_equal(count_blobs(harness, 5), 3);
    assert_int_equal(count_blobs(harness, 500), 3);
    g_object_set(harness->element, "min-area", 2, NULL);
    assert_int_equal(count_blobs(harness, 5), 1);
    g_object_set(harness->element, "min-area", 1, "max-area", 1, NULL);
    assert_int_equal(count_blobs(harness, 5), 2);
    g_object_set(harness->element, "max-blobs", 1, NULL);
    assert_int_equal(count_blobs(harness, 5) + count_blobs(harness, 5), 2);
    expect_message(harness->element, GST_MESSAGE_WARNING, "raise max-blobs");
    assert_int_equal(counter(harness->element, "truncated"), 2);
    assert_true(counter(harness->element, "arena-bytes") > 0);
    harness_free(harness);
}

TEST(shapes_and_rows_can_be_turned_on_while_playing)
{
    GstHarness *harness = harness_new("nzblobs", GST_NZ_LIST_MEDIA_TYPE);
    g_autoptr(GstBuffer) plain = gst_harness_push_and_pull(harness, list_in(5, 0));
    g_object_set(harness->element, "shapes", TRUE, NULL);
    g_autoptr(GstBuffer) shaped = gst_harness_push_and_pull(harness, list_in(5, 1));
    g_object_set(harness->element, "rows", TRUE, NULL);
    g_autoptr(GstBuffer) by_row = gst_harness_push_and_pull(harness, list_in(5, 2));
    harness_free(harness);

    assert_null(read_record(plain).blobs.shapes);
    const nz_blob_shape *shapes = read_record(shaped).blobs.shapes;
    assert_true(shapes[0].extremes[4].x == 2 && shapes[0].major > 0 && shapes[1].major == 0);
    const nz_blob *rows = read_record(by_row).blobs.items;
    assert_true(rows[0].x == 23.0 / 26 && rows[0].y == 0 && rows[1].x == 2 && rows[1].y == 1);
}

static uint32_t first_id(GstHarness *harness, guint width, guint64 frame)
{
    g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, list_in(width, frame));

    return read_record(output).blobs.ids[0].id;
}

TEST(ids_outlast_new_plans_but_not_a_new_size)
{
    GstHarness *harness = harness_new("nzblobs ids=true id-confirm=1 max-step=0.5 id-motion=random",
                                      GST_NZ_LIST_MEDIA_TYPE);

    assert_int_equal(first_id(harness, 5, 0), 1);
    g_object_set(harness->element, "max-blobs", 2, "shapes", TRUE, "max-step", -1.0, NULL);
    assert_int_equal(first_id(harness, 5, 1), 1);
    assert_int_equal(first_id(harness, 6, 2), 3);
    g_object_set(harness->element, "ids", FALSE, NULL);
    assert_int_equal(count_blobs(harness, 6), 2);
    g_object_set(harness->element, "ids", TRUE, NULL);
    assert_int_equal(first_id(harness, 6, 3), 5);
    expect_no_message(harness->element);
    harness_free(harness);
}

static void flush(GstHarness *harness)
{
    GstSegment segment;

    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(harness, gst_event_new_flush_start());
    gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE));
    gst_harness_push_event(harness, gst_event_new_segment(&segment));
}

TEST(a_seek_is_recorded_and_ends_tracks)
{
    GstHarness *lister = harness_new("nzcompact", RAW(GRAY8, 4, 1));
    GstHarness *finder = harness_new("nzblobs ids=true id-confirm=1", GST_NZ_LIST_MEDIA_TYPE);

    for (guint i = 0; i < 4; i++) {
        if (i % 2 == 0)
            flush(lister);
        GstBuffer *list = gst_harness_push_and_pull(lister, frame_filled(1, 4));
        assert_int_equal(read_record(list).flags, i == 2 ? NZ_RECORD_RESTART : 0);
        g_autoptr(GstBuffer) blobs = gst_harness_push_and_pull(finder, list);
        assert_int_equal(read_record(blobs).blobs.ids->id, 1 + i / 2);
    }
    harness_free(finder);
    harness_free(lister);
}

TEST(a_bad_option_while_playing_is_a_warning)
{
    GstHarness *harness = harness_new("nzblobs max-area=1", GST_NZ_LIST_MEDIA_TYPE);

    assert_int_equal(count_blobs(harness, 5), 1);
    g_object_set(harness->element, "min-area", 2, NULL);
    assert_int_equal(count_blobs(harness, 5) + count_blobs(harness, 6), 2);
    expect_message(harness->element, GST_MESSAGE_WARNING, "max-area");
    g_object_set(harness->element, "min-area", 1, "max-area", 9, NULL);
    assert_int_equal(count_blobs(harness, 5), 2);
    expect_no_message(harness->element);
    harness_free(harness);
}

static void expect_failure(const char *element, GstBuffer *input, const char *words)
{
    GstHarness *harness = harness_new(element, GST_NZ_LIST_MEDIA_TYPE);

    assert_int_equal(gst_harness_push(harness, input), GST_FLOW_ERROR);
    expect_message(harness->element, GST_MESSAGE_ERROR, words);
    harness_free(harness);
}

TEST(faults_name_their_cause)
{
    expect_failure("nzblobs", frame_filled(1, 200), "nzparse");
    expect_no_start("nzblobs connectivity=6", "4 or 8");
    expect_no_start("nzblobs min-area=3 max-area=2", "max-area");
    expect_failure("nzblobs capacity=2", list_in(5, 0), "raise capacity");
}

/* The harness keeps every record, as a queue with no limit would. */
TEST(a_full_store_spills_or_drops)
{
    const guint lists = 700;

    for (int drops = 0; drops < 2; drops++) {
        GstHarness *harness = harness_new(drops ? "nzblobs when-full=drop" : "nzblobs spill-wait=0",
                                          GST_NZ_LIST_MEDIA_TYPE);

        for (guint i = 0; i < lists; i++)
            push(harness, list_in(5, i));
        assert_true(counter(harness->element, drops ? "dropped" : "spilled") > 0);
        assert_int_equal(counter(harness->element, drops ? "spilled" : "dropped"), 0);
        assert_int_equal(gst_harness_buffers_received(harness),
                         lists - counter(harness->element, "dropped"));
        if (!drops)
            expect_message(harness->element, GST_MESSAGE_WARNING, "from the heap");
        for (guint i = 0; gst_harness_buffers_in_queue(harness); i++) {
            g_autoptr(GstBuffer) output = gst_harness_pull(harness);

            assert_int_equal(read_record(output).stamp.frame, i);
        }
        harness_free(harness);
    }
}

TEST(the_overlay_draws_a_box_and_a_cross)
{
    /* A pixel in the corner: its box and its cross are clipped by the frame. */
    static const char expected[] = "####...."
                                   "##......"
                                   "#......."
                                   "#......."
                                   "........";
    guint8 pixels[sizeof expected - 1] = {9};
    GstHarness *harness = gst_harness_new_parse(
        "nzannotate backend=cpu ! nzoverlay blobs=true color=0 blob-color=0xffffff");

    gst_harness_set_src_caps_str(harness, RAW(GRAY8, 8, 5));
    g_autoptr(GstBuffer) drawn =
        gst_harness_push_and_pull(harness, frame_of(pixels, sizeof pixels));
    gst_buffer_extract(drawn, 0, pixels, sizeof pixels);
    for (size_t i = 0; i < sizeof pixels; i++)
        assert_int_equal(pixels[i] > 200, expected[i] == '#');
    gst_harness_teardown(harness);
}

TEST(the_overlay_gives_classes_their_colours_and_shows_ids)
{
    /* Classes 1 and 2 are drawn in magenta and cyan, and the ids on black. */
    static const char *const expected[] = {
        "     ...     ...", "  m  ... ccc ...", " mm  ...   c ...", "  m  ... ccc ...",
        "  m  ... c   ...", " mmm ... ccc ...", "     ...     ...", "mmm.....ccc.....",
    };
    guint32 pixels[9][16];
    GstHarness *harness = gst_harness_new_parse(
        "nzannotate backend=cpu classes=0:5/200:255/200:255,115:125/200:255/200:255 "
        "! nzoverlay ids=true id-confirm=1 order=largest");

    memset(pixels, 0x55, sizeof pixels);
    pixels[8][1] = 0xff0000;
    pixels[8][9] = 0x0000ff;
    gst_harness_set_src_caps_str(harness, RAW(BGRx, 16, 9));
    g_autoptr(GstBuffer) drawn =
        gst_harness_push_and_pull(harness, frame_of(pixels, sizeof pixels));
    gst_buffer_extract(drawn, 0, pixels, sizeof pixels);
    for (size_t y = 0; y < G_N_ELEMENTS(expected); y++) {
        char line[17] = "";
        for (size_t x = 0; x < 16; x++) {
            guint32 rgb = pixels[y][x] & 0xffffff;
            line[x] = (char)(rgb == 0xff00ff ? 'm' : rgb == 0x00ffff ? 'c' : rgb ? '.' : ' ');
        }
        assert_string_equal(line, expected[y]);
    }
    gst_harness_teardown(harness);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_becomes_its_blobs_with_the_same_stamp),
        cmocka_unit_test(properties_and_sizes_change_between_frames),
        cmocka_unit_test(shapes_and_rows_can_be_turned_on_while_playing),
        cmocka_unit_test(ids_outlast_new_plans_but_not_a_new_size),
        cmocka_unit_test(a_seek_is_recorded_and_ends_tracks),
        cmocka_unit_test(a_bad_option_while_playing_is_a_warning),
        cmocka_unit_test(faults_name_their_cause),
        cmocka_unit_test(a_full_store_spills_or_drops),
        cmocka_unit_test(the_overlay_draws_a_box_and_a_cross),
        cmocka_unit_test(the_overlay_gives_classes_their_colours_and_shows_ids),
    };
    return cmocka_run_group_tests(tests, start_gstreamer, NULL);
}
