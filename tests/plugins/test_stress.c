/*
 * Seeded storms of state changes, seeks, caps changes, new settings and stalled sinks, on a teed
 * pipeline. NZ_STRESS_SEED and NZ_STRESS_ROUNDS choose other storms than the usual ones.
 */
#include "support.h"

#include <string.h>

#define STEPS 60

typedef struct {
    GstElement *pipeline;
    GRand *random;
    gulong stall;     /* The probe that blocks the sink, if it is stalled. */
    GQueue kept;      /* Records that the application sits on. */
    gint live_owners; /* Atomic. */
} Storm;

static gint pick(Storm *storm, gint count)
{
    return g_rand_int_range(storm->random, 0, count);
}

static void owner_gone(gpointer storm, G_GNUC_UNUSED GObject *owner)
{
    g_atomic_int_add(&((Storm *)storm)->live_owners, -1);
}

/* Allocators own the memory of frames and records, so one leaked buffer keeps its owner alive. */
static void watch_owner(Storm *storm, GstAllocator *owner)
{
    g_atomic_int_inc(&storm->live_owners);
    g_object_weak_ref(G_OBJECT(owner), owner_gone, storm);
}

static GstPadProbeReturn watch_arena(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                     gpointer storm)
{
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
    g_autoptr(GstAllocator) arena = NULL;

    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION || !gst_query_get_n_allocation_params(query))
        return GST_PAD_PROBE_OK;
    gst_query_parse_nth_allocation_param(query, 0, &arena, NULL);
    watch_owner(storm, arena);
    return GST_PAD_PROBE_OK;
}

static GstElement *some_lister(Storm *storm)
{
    return child(storm->pipeline, pick(storm, 2) ? "nz" : "annotate");
}

/* Stopped just after starting, even a pipeline of stock elements posts this now and then. */
static gboolean is_gstreamers_race(GstMessage *error)
{
    g_autofree char *details = NULL;

    gst_message_parse_error(error, NULL, &details);
    return !g_str_has_prefix(G_OBJECT_TYPE_NAME(GST_MESSAGE_SRC(error)), "GstNz") && details &&
           strstr(details, "streaming stopped, reason error");
}

static void expect_no_error(Storm *storm, gboolean has_just_stopped)
{
    GstBus *bus = GST_ELEMENT_BUS(storm->pipeline);

    for (GstMessage *error; (error = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR));
         gst_message_unref(error))
        if (!has_just_stopped || !is_gstreamers_race(error))
            fail_msg("%s", gst_structure_to_string(gst_message_get_structure(error)));
}

static void change_state(Storm *storm)
{
    static const GstState states[] = {GST_STATE_NULL, GST_STATE_READY, GST_STATE_PAUSED,
                                      GST_STATE_PLAYING, GST_STATE_PLAYING};
    GstState state = states[pick(storm, G_N_ELEMENTS(states))];

    assert_int_not_equal(gst_element_set_state(storm->pipeline, state), GST_STATE_CHANGE_FAILURE);
    expect_no_error(storm, state <= GST_STATE_READY);
}

static void seek(Storm *storm)
{
    gint64 position = pick(storm, 10) * GST_SECOND;

    /* From one sink only: the pipeline would send the seek once from each. */
    if (GST_STATE(storm->pipeline) >= GST_STATE_PAUSED)
        assert_true(gst_element_seek_simple(child(storm->pipeline, "sink"), GST_FORMAT_TIME,
                                            GST_SEEK_FLAG_FLUSH, position));
}

static void change_caps(Storm *storm)
{
    static const char *const formats[] = {"GRAY8", "GRAY16_LE", "NV12", "BGRx"};
    g_autoptr(GstCaps) caps = gst_caps_new_simple(
        "video/x-raw", "format", G_TYPE_STRING, formats[pick(storm, G_N_ELEMENTS(formats))],
        "width", G_TYPE_INT, 8 + pick(storm, 60), "height", G_TYPE_INT, 8 + pick(storm, 20), NULL);

    g_object_set(child(storm->pipeline, "filter"), "caps", caps, NULL);
}

static void change_rule(Storm *storm)
{
    double low = pick(storm, 200);

    g_object_set(some_lister(storm), "min", low, "max", low + 50, "invert", pick(storm, 2), NULL);
}

static void change_plan(Storm *storm)
{
    g_object_set(some_lister(storm), "when-full", pick(storm, 3), "list-slots", 3 + pick(storm, 2),
                 "record-reserve", pick(storm, 2) ? "0" : "8K", "reference", pick(storm, 3), NULL);
}

static GstPadProbeReturn stay_blocked(G_GNUC_UNUSED GstPad *pad,
                                      G_GNUC_UNUSED GstPadProbeInfo *info,
                                      G_GNUC_UNUSED gpointer data)
{
    return GST_PAD_PROBE_OK;
}

/* By a probe: an appsink that blocks when full can miss a quick change from paused to playing. */
static void toggle_stall(Storm *storm)
{
    g_autoptr(GstPad) pad = gst_element_get_static_pad(child(storm->pipeline, "sink"), "sink");

    if (storm->stall)
        gst_pad_remove_probe(pad, storm->stall);
    storm->stall =
        storm->stall ? 0
                     : gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER,
                                         stay_blocked, NULL, NULL);
}

static void keep_lists(Storm *storm)
{
    for (gint left = pick(storm, 6); left > 0; left--) {
        g_autoptr(GstSample) sample = NULL;

        g_signal_emit_by_name(child(storm->pipeline, "sink"), "try-pull-sample",
                              (GstClockTime)(5 * GST_MSECOND), &sample);
        if (sample)
            g_queue_push_tail(&storm->kept, gst_buffer_ref(gst_sample_get_buffer(sample)));
    }
}

static void let_lists_go(Storm *storm)
{
    for (GstBuffer *list; (list = g_queue_pop_head(&storm->kept)); gst_buffer_unref(list))
        read_record(list);
}

/* No sink prerolls: behind a tee, one can wait for ever for a frame that a full queue bars. */
static void start_storm(Storm *storm)
{
    storm->pipeline = pipeline_new(
        "videotestsrc name=source pattern=snow ! capsfilter name=filter caps-change-mode=delayed ! "
        "nzannotate name=annotate backend=%s spill-wait=1 ! tee name=video "
        "video. ! queue max-size-buffers=3 ! nzoverlay ! fakesink async=false "
        "video. ! queue max-size-buffers=3 ! nzcompact name=nz spill-wait=1 ! tee name=lists "
        "lists. ! queue max-size-buffers=3 ! nzexpand ! fakesink async=false "
        "lists. ! queue max-size-buffers=3 ! appsink name=sink max-buffers=2 drop=true sync=false "
        "async=false",
        on_cuda() ? "cuda" : "cpu");
    for (guint i = 0; i < 2; i++) {
        g_autoptr(GstPad) pad =
            gst_element_get_static_pad(child(storm->pipeline, i ? "nz" : "annotate"), "sink");

        gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PULL,
                          watch_arena, storm, NULL);
    }
    change_caps(storm);
    gst_element_set_state(storm->pipeline, GST_STATE_PLAYING);
}

static void expect_lists_to_flow(Storm *storm)
{
    let_lists_go(storm);
    if (storm->stall)
        toggle_stall(storm);
    gst_element_set_state(storm->pipeline, GST_STATE_PLAYING);
    for (guint i = 0; i < 20; i++) {
        g_autoptr(GstSample) sample = NULL;

        g_signal_emit_by_name(child(storm->pipeline, "sink"), "try-pull-sample",
                              (GstClockTime)PATIENCE, &sample);
        expect_no_error(storm, FALSE);
        assert_non_null(sample);
        watch_owner(storm, gst_buffer_peek_memory(gst_sample_get_buffer(sample), 0)->allocator);
    }
}

static void run_storm(guint32 seed)
{
    static void (*const actions[])(Storm *) = {change_state, seek,         change_caps,
                                               change_rule,  change_plan,  keep_lists,
                                               keep_lists,   toggle_stall, let_lists_go};
    Storm storm = {.random = g_rand_new_with_seed(seed)};

    print_message("seed %u\n", seed);
    start_storm(&storm);
    for (guint step = 0; step < STEPS; step++) {
        actions[pick(&storm, G_N_ELEMENTS(actions))](&storm);
        g_usleep(pick(&storm, 1000));
        expect_no_error(&storm, FALSE);
    }
    expect_lists_to_flow(&storm);
    keep_lists(&storm);
    pipeline_free(storm.pipeline);
    let_lists_go(&storm);
    assert_int_equal(g_atomic_int_get(&storm.live_owners), 0);
    g_rand_free(storm.random);
}

static guint32 number_from(const char *variable, guint32 usual)
{
    return g_getenv(variable) ? (guint32)g_ascii_strtoull(g_getenv(variable), NULL, 10) : usual;
}

TEST(storms_neither_hang_nor_leak)
{
    for (guint32 round = 0; round < number_from("NZ_STRESS_ROUNDS", on_cuda() ? 3 : 10); round++)
        run_storm(number_from("NZ_STRESS_SEED", 1) + round);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(storms_neither_hang_nor_leak)};

    return cmocka_run_group_tests(tests, start_gstreamer, NULL);
}
