/* Counts every heap call in the process between two frames of a playing pipeline. */
#include "support.h"

#include "support/allocations.h"

#include <string.h>

/* A default filesink grows its own list of buffers until it first writes, after 513 empty ones. */
#define WARM_UP_FRAMES 1100
#define COUNTED_FRAMES 1000

typedef struct {
    guint frames;
    gulong at_start, at_end;
    gint playing, ended;
    GstElement *masked; /* Gets `mask` anew for each frame; or NULL. */
    GstSample *mask;
} Count;

static GstPadProbeReturn on_frame(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Count *count = data;

    /* Empty and full by turns. The source's frame is ours alone to write. */
    gst_buffer_memset(GST_PAD_PROBE_INFO_BUFFER(info), 0, count->frames % 2, G_MAXSIZE);
    gboolean taken = FALSE;
    if (count->masked)
        g_signal_emit_by_name(count->masked, "set-mask", count->mask, &taken);
    /* Changing state allocates, on other threads, and must be over before the count begins. */
    while (count->frames == WARM_UP_FRAMES / 2 && !g_atomic_int_get(&count->playing))
        g_usleep(1000);
    if (count->frames == WARM_UP_FRAMES)
        count->at_start = allocations_made();
    if (count->frames++ == WARM_UP_FRAMES + COUNTED_FRAMES) {
        count->at_end = allocations_made();
        g_atomic_int_set(&count->ended, TRUE);
    }
    return GST_PAD_PROBE_OK;
}

static gulong count_allocations(const char *tail)
{
    GstElement *pipeline =
        pipeline_new("videotestsrc name=source num-buffers=%d ! " RAW(GRAY8, 32, 8) " ! %s",
                     WARM_UP_FRAMES + COUNTED_FRAMES + 1, tail);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(child(pipeline, "source"), "src");
    g_autoptr(GstCaps) caps = gst_caps_from_string(RAW(GRAY8, 4, 2));
    g_autoptr(GstBuffer) pixels = frame_filled(1, 8);
    g_autoptr(GstSample) mask = gst_sample_new(pixels, caps, NULL, NULL);
    Count count = {.masked = strstr(tail, "stretch-mask") ? child(pipeline, "nz") : NULL,
                   .mask = mask};

    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, on_frame, &count, NULL);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    gst_element_get_state(pipeline, NULL, NULL, PATIENCE);
    g_atomic_int_set(&count.playing, TRUE);
    /* Reading the bus allocates too, so this thread keeps still until the count is over. */
    for (GstClockTime waited = 0; waited < PATIENCE && !g_atomic_int_get(&count.ended);
         waited += GST_MSECOND)
        g_usleep(1000);
    g_autoptr(GstMessage) end =
        gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), PATIENCE, GST_MESSAGE_EOS);
    assert_non_null(end);
    assert_int_equal(counter(child(pipeline, "nz"), "extra-bytes"), 0);
    pipeline_free(pipeline);
    assert_true(count.at_start > 0 && count.at_end >= count.at_start);
    return count.at_end - count.at_start;
}

TEST(the_count_sees_an_element_that_allocates)
{
    assert_true(count_allocations("nzcompact name=nz ! fakesink silent=false") >= COUNTED_FRAMES);
}

TEST(lists_allocate_nothing)
{
    assert_int_equal(count_allocations("nzcompact name=nz ! fakesink"), 0);
    assert_int_equal(count_allocations("nzcompact name=nz record-reserve=0 ! fakesink"), 0);
    assert_int_equal(count_allocations("nzcompact name=nz ! filesink location=/dev/null"), 0);
    assert_int_equal(count_allocations("nzcompact name=nz min=2 ! filesink location=/dev/null"), 0);
}

TEST(a_mask_for_each_frame_allocates_nothing)
{
    assert_int_equal(count_allocations("nzcompact name=nz stretch-mask=true ! fakesink"), 0);
}

TEST(video_allocates_nothing)
{
    assert_int_equal(count_allocations("nzannotate name=nz ! nzoverlay qos=false ! fakesink"), 0);
    assert_int_equal(count_allocations("nzcompact name=nz ! nzexpand ! fakesink"), 0);
    assert_int_equal(count_allocations("tee name=t ! nzannotate name=nz ! fakesink async=false "
                                       "t. ! fakesink async=false"),
                     0);
}

TEST(blobs_allocate_nothing)
{
    assert_int_equal(
        count_allocations(
            "nzcompact name=nz ! nzblobs ids=true by-value=true gap=2 order=largest ! fakesink"),
        0);
    assert_int_equal(count_allocations("nzcompact name=nz ! nzblobs ! filesink location=/dev/null"),
                     0);
    assert_int_equal(
        count_allocations("nzcompact name=nz ! nzblobs shapes=true rows=true ! fakesink"), 0);
    assert_int_equal(count_allocations(
                         "nzannotate name=nz ! nzoverlay blobs=true ids=true qos=false ! fakesink"),
                     0);
}

TEST(nvmm_allocates_nothing)
{
    static const char *const tails[] = {
        "nvmmupload layout=pitch ! nzcompact name=nz ! fakesink",
        "nvmmupload layout=block bufapi-version=1 ! nzcompact name=nz ! fakesink",
        "nvmmupload layout=block ! nzannotate name=nz ! fakesink",
    };

    for (guint i = 0; i < G_N_ELEMENTS(tails); i++)
        assert_int_equal(count_allocations(tails[i]), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_count_sees_an_element_that_allocates),
        cmocka_unit_test(lists_allocate_nothing),
        cmocka_unit_test(a_mask_for_each_frame_allocates_nothing),
        cmocka_unit_test(video_allocates_nothing),
        cmocka_unit_test(blobs_allocate_nothing),
    };
    const struct CMUnitTest under_nvmmsim[] = {cmocka_unit_test(nvmm_allocates_nothing)};

    if (!CAN_COUNT_ALLOCATIONS)
        return 77; /* Skipped. */
    if (g_getenv("NZ_NVMMSIM"))
        return cmocka_run_group_tests(under_nvmmsim, start_gstreamer, NULL);
    return cmocka_run_group_tests(tests, start_gstreamer, NULL);
}
