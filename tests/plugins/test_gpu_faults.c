/* With backend=auto a stream outlives its GPU. The stand-in driver fails on request. */
#include "driver/stand_in.h"
#include "support.h"

#include <string.h>

#define FRAMES 12
#define OUT_OF_MEMORY 2
#define ILLEGAL_ADDRESS 700

static int heal_driver(G_GNUC_UNUSED void **state)
{
    stand_in_reset();
    stand_in_pretend("nano");
    return 0;
}

/* Plays white frames of 8 by 4. Gives the first message, which must be the only warning. */
static char *play_through(const char *element_words, const char *backend, guint lost,
                          GstMessageType type)
{
    GstElement *pipeline = pipeline_new(
        "videotestsrc pattern=white num-buffers=%d ! " RAW(GRAY8, 8, 4) " ! %s name=nz ! fakesink",
        FRAMES, element_words);
    GstElement *element = child(pipeline, "nz");
    GstMessageType wanted = GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING;
    g_autofree char *in_use = NULL;

    gst_util_set_object_arg(G_OBJECT(element), "backend", backend);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) first =
        gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), PATIENCE, wanted);
    assert_int_equal(GST_MESSAGE_TYPE(first), type);
    if (type == GST_MESSAGE_WARNING) {
        g_autoptr(GstMessage) last =
            gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), PATIENCE, wanted);
        g_object_get(element, "backend-in-use", &in_use, NULL);
        assert_int_equal(GST_MESSAGE_TYPE(last), GST_MESSAGE_EOS);
        assert_true(g_str_has_prefix(in_use, "cpu"));
        assert_int_equal(counter(element, "gpu-fallbacks"), 1);
        assert_int_equal(counter(element, "frames"), FRAMES - lost);
        assert_int_equal(counter(element, "points"), (FRAMES - lost) * 8 * 4);
    }
    pipeline_free(pipeline);
    return text_of(first);
}

TEST(a_fault_in_mid_stream_loses_at_most_the_frame_in_flight)
{
    static const struct {
        const char *device, *elements, *call;
        int error;
        guint lost; /* Only a managed slot may be out of the CPU's reach. */
    } faults[] = {
        {"nano", "nzcompact", "cuStreamSynchronize", ILLEGAL_ADDRESS, 1},
        {"nano", "queue max-size-buffers=3 ! nzcompact", "cuLaunchKernel", ILLEGAL_ADDRESS, 1},
        {"nano", "tee ! nzcompact memory=managed", "cuStreamSynchronize", ILLEGAL_ADDRESS, 0},
        {"orin", "nzcompact", "cuStreamSynchronize", ILLEGAL_ADDRESS, 0},
        {"discrete", "nzcompact", "cuLaunchKernel", OUT_OF_MEMORY, 0},
    };

    for (guint i = 0; i < G_N_ELEMENTS(faults); i++) {
        stand_in_pretend(faults[i].device);
        stand_in_fail(faults[i].call, 6, faults[i].error, false);
        g_autofree char *warning =
            play_through(faults[i].elements, "auto", faults[i].lost, GST_MESSAGE_WARNING);
        assert_non_null(strstr(warning, faults[i].call));
        assert_int_equal(strstr(warning, "losing one frame") != NULL, faults[i].lost);
    }
}

TEST(a_full_or_broken_gpu_at_the_start_loses_nothing)
{
    static const char *const calls[] = {"cuDevicePrimaryCtxRetain", "cuMemAllocManaged",
                                        "cuMemAlloc"};

    /* CUDA starts when upstream takes the pool, or with `memory` at the caps. */
    for (guint i = 0; i < 4 * G_N_ELEMENTS(calls); i++) {
        stand_in_fail(calls[i / 4], 1, i % 2 ? ILLEGAL_ADDRESS : OUT_OF_MEMORY, true);
        g_autofree char *warning = play_through(i & 2 ? "nzcompact memory=managed" : "nzcompact",
                                                "auto", 0, GST_MESSAGE_WARNING);
        assert_non_null(strstr(warning, calls[i / 4]));
    }
}

TEST(backend_cuda_still_fails)
{
    stand_in_fail("cuLaunchKernel", 6, ILLEGAL_ADDRESS, false);
    g_autofree char *error = play_through("nzcompact", "cuda", 0, GST_MESSAGE_ERROR);
    assert_non_null(strstr(error, "illegal address"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_fault_in_mid_stream_loses_at_most_the_frame_in_flight,
                                  heal_driver),
        cmocka_unit_test_teardown(a_full_or_broken_gpu_at_the_start_loses_nothing, heal_driver),
        cmocka_unit_test_teardown(backend_cuda_still_fails, heal_driver),
    };
    return cmocka_run_group_tests(tests, start_gstreamer, NULL);
}
