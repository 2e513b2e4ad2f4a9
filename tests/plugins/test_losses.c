/* What an element does when frames cannot all get through. */
#include "support.h"

#include <string.h>

/* Every pixel is kept, so a record is a little over 10 MiB, and 25 of them fit the limit. */
#define FRAME_BYTES ((gsize)2048 * 1024)
#define SPILLED 25

static GstHarness *stalled_harness(gboolean is_live)
{
    GstHarness *harness =
        harness_new("nzcompact list-slots=1 record-reserve=0 spill-wait=0 checksum=false",
                    RAW(GRAY8, 2048, 1024));

    pretend_live(harness, is_live);
    for (guint i = 0; i < SPILLED; i++)
        push(harness, frame_filled(1, FRAME_BYTES));
    return harness;
}

static void await_warning(GstHarness *harness, const char *words)
{
    for (gboolean found = FALSE; !found;) {
        g_autoptr(GstMessage) warning = gst_bus_timed_pop_filtered(
            GST_ELEMENT_BUS(harness->element), PATIENCE, GST_MESSAGE_WARNING);
        assert_non_null(warning);
        g_autofree char *text = text_of(warning);
        found = strstr(text, words) != NULL;
    }
}

TEST(at_the_limit_of_spilling_a_live_source_drops_and_counts)
{
    GstHarness *harness = stalled_harness(TRUE);

    for (guint i = 0; i < 3; i++)
        push(harness, frame_filled(1, FRAME_BYTES));
    await_warning(harness, "256 MiB, so frames are dropped");
    assert_int_equal(counter(harness->element, "dropped"), 3);
    for (guint i = 0; i < SPILLED; i++)
        gst_buffer_unref(gst_harness_pull(harness));
    g_autoptr(GstBuffer) next = gst_harness_push_and_pull(harness, frame_filled(1, FRAME_BYTES));
    assert_true(GST_BUFFER_IS_DISCONT(next));
    assert_int_equal(GST_BUFFER_OFFSET(next), SPILLED + 3);
    harness_free(harness);
}

static gpointer push_one(gpointer harness)
{
    return GINT_TO_POINTER(gst_harness_push(harness, frame_filled(1, FRAME_BYTES)));
}

TEST(at_the_limit_of_spilling_a_file_waits)
{
    GstHarness *harness = stalled_harness(FALSE);
    GThread *pusher = g_thread_new("pusher", push_one, harness);

    await_warning(harness, "256 MiB, so the stream waits");
    assert_int_equal(gst_harness_buffers_received(harness), SPILLED);
    gst_buffer_unref(gst_harness_pull(harness));
    assert_int_equal(GPOINTER_TO_INT(g_thread_join(pusher)), GST_FLOW_OK);
    assert_int_equal(gst_harness_buffers_received(harness), SPILLED + 1);
    assert_int_equal(counter(harness->element, "dropped"), 0);
    harness_free(harness);
}

TEST(frames_lost_upstream_leave_gaps_in_the_numbers)
{
    static const struct {
        guint64 offset, end, number;
        gboolean follows_segment;
    } frames[] = {{7, 8, 0},         {8, 9, 1},     {12, 13, 5},  {2, 3, 6},
                  {90, 91, 7, TRUE}, {100, 104, 8}, {200, 204, 9}};
    GstHarness *harness = harness_new("nzcompact", RAW(GRAY8, 4, 1));
    GstSegment segment;

    gst_segment_init(&segment, GST_FORMAT_TIME);
    for (size_t i = 0; i < G_N_ELEMENTS(frames); i++) {
        GstBuffer *frame = frame_filled(1, 4);

        if (frames[i].follows_segment)
            gst_harness_push_event(harness, gst_event_new_segment(&segment));
        GST_BUFFER_OFFSET(frame) = frames[i].offset;
        GST_BUFFER_OFFSET_END(frame) = frames[i].end;
        g_autoptr(GstBuffer) list = gst_harness_push_and_pull(harness, frame);
        assert_int_equal(read_record(list).stamp.frame, frames[i].number);
    }
    harness_free(harness);
}

TEST(frames_with_no_numbers_are_missed_by_their_times)
{
    static const struct {
        guint64 time_ms, number;
        gboolean is_break, follows_segment;
    } frames[] = {{400, 0, TRUE}, {440, 1},       {558, 4, TRUE},       {599, 5, TRUE},
                  {900, 6},       {100, 7, TRUE}, {900, 8, TRUE, TRUE}, {981, 10, TRUE}};
    GstHarness *harness = harness_new("nzcompact", RAW(GRAY8, 4, 1));
    GstSegment segment;

    gst_segment_init(&segment, GST_FORMAT_TIME);
    for (size_t i = 0; i < G_N_ELEMENTS(frames); i++) {
        GstBuffer *frame = frame_filled(1, 4);

        if (frames[i].follows_segment)
            gst_harness_push_event(harness, gst_event_new_segment(&segment));
        GST_BUFFER_PTS(frame) = frames[i].time_ms * GST_MSECOND;
        GST_BUFFER_DURATION(frame) = 40 * GST_MSECOND;
        GST_BUFFER_FLAG_SET(frame, frames[i].is_break ? GST_BUFFER_FLAG_DISCONT : 0);
        g_autoptr(GstBuffer) list = gst_harness_push_and_pull(harness, frame);
        assert_int_equal(read_record(list).stamp.frame, frames[i].number);
    }
    harness_free(harness);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(at_the_limit_of_spilling_a_live_source_drops_and_counts),
        cmocka_unit_test(at_the_limit_of_spilling_a_file_waits),
        cmocka_unit_test(frames_lost_upstream_leave_gaps_in_the_numbers),
        cmocka_unit_test(frames_with_no_numbers_are_missed_by_their_times),
    };
    return cmocka_run_group_tests(tests, start_gstreamer, NULL);
}
