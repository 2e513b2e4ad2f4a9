/* backend=auto takes CUDA if upstream writes into the pool, and otherwise never starts it. */
#include "driver/stand_in.h"
#include "support.h"

#include <string.h>
#include <unistd.h>

#define FRAMES 12
#define CAPS RAW(GRAY8, 8, 4)
#define WHITE "videotestsrc pattern=white num-buffers=12 ! " CAPS

static GstElement *start(const char *description)
{
    stand_in_reset();
    GstElement *pipeline = pipeline_new("%s", description);
    gst_util_set_object_arg(G_OBJECT(child(pipeline, "nz")), "backend", "auto");
    return pipeline;
}

static void expect_choice(GstElement *pipeline, gboolean uses_gpu)
{
    GstElement *element = child(pipeline, "nz");
    g_autofree char *in_use = NULL;
    g_autofree char *why = NULL;

    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) first =
        gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), PATIENCE,
                                   GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
    assert_int_equal(GST_MESSAGE_TYPE(first), GST_MESSAGE_EOS);
    g_object_get(element, "backend-in-use", &in_use, "backend-fallback", &why, NULL);
    assert_true(g_str_has_prefix(in_use, uses_gpu ? "cuda" : "cpu"));
    assert_true(uses_gpu ? !why : strstr(why, "estimated to be faster") != NULL);
    assert_int_equal(counter(element, "frames-direct"), FRAMES);
    assert_int_equal(counter(element, "points"), FRAMES * 8 * 4);
    assert_int_equal(counter(element, "gpu-fallbacks"), 0);
    assert_int_equal(stand_in_calls(uses_gpu ? "cuLaunchKernel" : NULL), uses_gpu ? FRAMES : 0);
    pipeline_free(pipeline);
    assert_int_equal(stand_in_live(), 0);
}

TEST(every_frame_in_the_pool_is_read_there_by_cuda)
{
    expect_choice(start(WHITE " ! nzcompact name=nz ! fakesink"), TRUE);
    expect_choice(start(WHITE " ! queue ! nzcompact name=nz ! fakesink"), TRUE);
    expect_choice(start(WHITE " ! nzannotate name=nz ! queue ! fakesink"), TRUE);
}

TEST(frames_from_elsewhere_go_to_the_cpu)
{
    expect_choice(start(WHITE " ! tee ! nzcompact name=nz ! fakesink"), FALSE);

    GstElement *pipeline = start("appsrc name=source caps=" CAPS " ! nzcompact name=nz ! fakesink");
    GstFlowReturn flow;
    for (int i = 0; i < FRAMES; i++) {
        g_autoptr(GstBuffer) frame = frame_filled(255, 8 * 4);
        g_signal_emit_by_name(child(pipeline, "source"), "push-buffer", frame, &flow);
    }
    g_signal_emit_by_name(child(pipeline, "source"), "end-of-stream", &flow);
    expect_choice(pipeline, FALSE);
}

TEST(a_pool_that_is_started_but_never_used_counts_for_nothing)
{
    g_autofree char *path = NULL;
    g_autofree char *white = g_strnfill(8 * 4, (char)255);

    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(g_file_set_contents(path, white, -1, NULL));
    GstElement *pipeline = start("multifilesrc name=source num-buffers=12 caps=" CAPS
                                 " ! nzcompact name=nz ! fakesink");
    g_object_set(child(pipeline, "source"), "location", path, NULL);
    expect_choice(pipeline, FALSE);
    unlink(path);
}

static GstPadProbeReturn change_plan(GstPad *pad, GstPadProbeInfo *info, gpointer setting)
{
    const char *const *pair = setting;

    if (GST_BUFFER_OFFSET(GST_PAD_PROBE_INFO_BUFFER(info)) == 4)
        gst_util_set_object_arg(G_OBJECT(GST_PAD_PARENT(pad)), pair[0], pair[1]);
    return GST_PAD_PROBE_OK;
}

TEST(a_new_plan_finds_its_way_back_to_the_pool)
{
    static const char *const changes[][2] = {{"capacity", "99"}, {"when-full", "block"}};

    for (guint i = 0; i < G_N_ELEMENTS(changes); i++) {
        GstElement *pipeline = start(WHITE " ! nzcompact name=nz ! fakesink");
        GstElement *element = child(pipeline, "nz");
        g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "src");
        g_autofree char *in_use = NULL;

        gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, change_plan, (gpointer)changes[i], NULL);
        play_to_end(pipeline);
        g_object_get(element, "backend-in-use", &in_use, NULL);
        assert_true(g_str_has_prefix(in_use, "cuda"));
        assert_int_equal(counter(element, "points"), FRAMES * 8 * 4);
        assert_in_range(counter(element, "frames-copied"), 0, 1); /* It lay in the old plan. */
        assert_in_range(stand_in_calls("cuLaunchKernel"), FRAMES - 1, FRAMES);
        pipeline_free(pipeline);
    }
}

/* After the fifth frame, the source is offered the pool, and turns from black to white. */
static GstPadProbeReturn offer_pool(GstPad *pad, GstPadProbeInfo *info, gpointer source)
{
    if (GST_BUFFER_OFFSET(GST_PAD_PROBE_INFO_BUFFER(info)) == 4) {
        g_object_set(GST_PAD_PARENT(pad), "drop-allocation", FALSE, NULL);
        gst_util_set_object_arg(source, "pattern", "white");
        gst_pad_push_event(pad, gst_event_new_reconfigure());
    }
    return GST_PAD_PROBE_OK;
}

TEST(a_pool_taken_in_mid_stream_by_another_thread_keeps_the_reference)
{
    GstElement *pipeline = start("videotestsrc name=source pattern=black num-buffers=12 ! " CAPS
                                 " ! identity name=gate drop-allocation=true ! queue"
                                 " ! nzcompact name=nz reference=previous min=99 ! fakesink");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(child(pipeline, "gate"), "sink");

    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, offer_pool, child(pipeline, "source"), NULL);
    play_to_end(pipeline);
    assert_int_equal(counter(child(pipeline, "nz"), "frames-direct"), FRAMES);
    assert_int_equal(counter(child(pipeline, "nz"), "points"), 8 * 4);
    assert_int_equal(stand_in_calls("cuLaunchKernel"), FRAMES - 5);
    pipeline_free(pipeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_frame_in_the_pool_is_read_there_by_cuda),
        cmocka_unit_test(frames_from_elsewhere_go_to_the_cpu),
        cmocka_unit_test(a_pool_that_is_started_but_never_used_counts_for_nothing),
        cmocka_unit_test(a_new_plan_finds_its_way_back_to_the_pool),
        cmocka_unit_test(a_pool_taken_in_mid_stream_by_another_thread_keeps_the_reference),
    };
    return cmocka_run_group_tests(tests, start_gstreamer, NULL);
}
