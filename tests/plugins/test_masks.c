/* The action signal set-mask. */
#include "support.h"

#include <nonzero/device.h>

#define CAPS(width, height) "video/x-raw,format=GRAY8,width=" #width ",height=" #height

static gboolean set_mask(GstHarness *harness, const char *text, const void *bytes, gsize size)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(text);
    g_autoptr(GstBuffer) buffer = frame_of(bytes, size);
    g_autoptr(GstSample) sample = gst_sample_new(buffer, caps, NULL, NULL);
    gboolean taken = FALSE;

    g_signal_emit_by_name(harness->element, "set-mask", sample, &taken);
    return taken;
}

static GstBuffer *frame(void)
{
    return frame_of(BYTES(0, 2, 3, 4, 5, 6, 7, 8));
}

TEST(each_frame_can_have_its_own_mask)
{
    GstHarness *harness = harness_new("nzcompact min=0", RAW(GRAY8, 4, 2));
    gboolean taken = FALSE;

    assert_true(set_mask(harness, CAPS(4, 2), BYTES(1, 0, 0, 0, 0, 0, 0, 9)));
    expect_list(harness, frame(), "(0,0,0) (3,1,8)");
    assert_true(set_mask(harness, CAPS(4, 2), BYTES(0, 1, 0, 0, 9, 9, 1, 0, 0, 0, 9, 9)));
    expect_list(harness, frame(), "(1,0,2) (0,1,5)");
    g_object_set(harness->element, "capacity", 1, NULL);
    expect_list(harness, frame(), "(1,0,2)");
    g_signal_emit_by_name(harness->element, "set-mask", NULL, &taken);
    expect_list(harness, frame(), "(0,0,0)");
    expect_no_message(harness->element);
    harness_free(harness);
}

TEST(a_smaller_mask_is_stretched_when_asked)
{
    GstHarness *harness = harness_new("nzcompact stretch-mask=true", RAW(GRAY8, 4, 2));

    assert_true(set_mask(harness, CAPS(2, 1), BYTES(0, 1)));
    expect_list(harness, frame(), "(2,0,3) (3,0,4) (2,1,7) (3,1,8)");
    assert_true(set_mask(harness, CAPS(1, 2), BYTES(1, 0)));
    expect_list(harness, frame(), "(1,0,2) (2,0,3) (3,0,4)");
    expect_no_message(harness->element);
    harness_free(harness);
}

TEST(a_mask_that_does_not_fit_leaves_the_last_good_one)
{
    GstHarness *harness = harness_new("nzcompact", RAW(GRAY8, 4, 2));

    assert_true(set_mask(harness, CAPS(4, 2), BYTES(0, 1, 0, 0, 0, 0, 0, 0)));
    expect_list(harness, frame(), "(1,0,2)");
    assert_false(set_mask(harness, CAPS(2, 1), BYTES(0, 1)));
    expect_list(harness, frame(), "(1,0,2)");
    expect_message(harness->element, GST_MESSAGE_WARNING, "stretch-mask");
    assert_false(set_mask(harness, CAPS(4, 2), BYTES(1, 1, 1, 1)));
    expect_message(harness->element, GST_MESSAGE_WARNING, "of 4 bytes");
    assert_false(set_mask(harness, RAW(RGB, 1, 1), BYTES(1, 1, 1, 1)));
    expect_message(harness->element, GST_MESSAGE_WARNING, "GRAY8");
    expect_list(harness, frame(), "(1,0,2)");
    harness_free(harness);
}

TEST(a_mask_may_lie_on_the_device)
{
    static const guint8 pixels[][8] = {{0, 0, 1}, {0, 0, 0, 0, 1}};
    static const char *const lists[] = {"(2,0,3)", "(0,1,5)"};
    nz_device_array *masks[2];
    gboolean taken = FALSE;

    if (!on_cuda())
        skip();
    GstHarness *harness = harness_new("nzcompact", RAW(GRAY8, 4, 2));
    g_autoptr(GstCaps) caps = gst_caps_from_string(CAPS(4, 2) ",on-device=true");
    for (int i = 0; i < 2; i++) {
        nz_device_array_create("uint8", 1, &(int64_t){8}, &masks[i]);
        nz_device_array_write(masks[i], pixels[i], 8, NULL);
        g_autoptr(GstBuffer) buffer =
            gst_buffer_new_wrapped_full(0, nz_device_array_pointer(masks[i]), 8, 0, 8, NULL, NULL);
        g_autoptr(GstSample) sample = gst_sample_new(buffer, caps, NULL, NULL);
        g_signal_emit_by_name(harness->element, "set-mask", sample, &taken);
        expect_list(harness, frame(), lists[i]);
    }
    harness_free(harness);
    nz_device_array_release(masks[0]);
    nz_device_array_release(masks[1]);
}

TEST(a_removed_mask_stays_removed_after_a_start_that_fails)
{
    GstHarness *harness = harness_new("nzcompact min=7", RAW(GRAY8, 4, 2));
    GstElement *element = harness->element;
    gboolean taken = FALSE;

    assert_true(set_mask(harness, CAPS(4, 2), BYTES(0, 0, 0, 0, 0, 0, 0, 1)));
    expect_list(harness, frame(), "(3,1,8)");
    gst_element_set_state(element, GST_STATE_NULL);
    g_signal_emit_by_name(element, "set-mask", NULL, &taken);
    g_object_set(element, "max", 1.0, NULL);
    assert_int_equal(gst_element_set_state(element, GST_STATE_PLAYING), GST_STATE_CHANGE_FAILURE);
    expect_message(element, GST_MESSAGE_ERROR, "above max");
    g_object_set(element, "max", 9.0, NULL);
    gst_harness_play(harness);
    gst_harness_push_event(harness, gst_event_new_stream_start("again"));
    gst_harness_set_src_caps_str(harness, RAW(GRAY8, 4, 2));
    expect_list(harness, frame(), "(2,1,7) (3,1,8)");
    harness_free(harness);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_frame_can_have_its_own_mask),
        cmocka_unit_test(a_smaller_mask_is_stretched_when_asked),
        cmocka_unit_test(a_mask_that_does_not_fit_leaves_the_last_good_one),
        cmocka_unit_test(a_mask_may_lie_on_the_device),
        cmocka_unit_test(a_removed_mask_stays_removed_after_a_start_that_fails),
    };
    return cmocka_run_group_tests(tests, start_gstreamer, NULL);
}
