/* nzv4l2src on a fake camera, whose every frame and fault the test chooses. */
#include "camera/controls.h"
#include "camera/tegra.h"
#include "fake_camera.h"
#include "session.h"

#include <errno.h>
#include <linux/videodev2.h>
#include <stdio.h>
#include <string.h>

#define DEPTH_CAMERA .code = "Z16 "
#define CSI_CAMERA .code = "RG10", .is_tegra = true
#define FRAME_BYTES (FAKE_WIDTH * FAKE_HEIGHT * 2)

static void play(fake_camera model, const char *rest)
{
    session_stop();
    session_play("nzv4l2src name=camera device=\"%s\" %s", fake_camera_plug(model), rest);
}

static int teardown(G_GNUC_UNUSED void **state)
{
    session_stop();
    fake_camera_remove();
    return atomic_exchange(&fake_camera_handles, 0);
}

/* Sends events that end in one whole frame, and checks that frame. */
static const nz_record *expect_frame(const char *events, unsigned sequence)
{
    fake_camera_send(events);
    const nz_record *record = session_pull();
    const uint16_t *xy = record->points.coords;

    assert_int_equal(record->points.count, 1);
    assert_int_equal(xy[0], record->points.width - 1);
    assert_int_equal(xy[1], record->points.height - 1);
    assert_int_equal(point_value(&record->points, 0), FAKE_VALUE + sequence);
    return record;
}

static void expect_frames(unsigned count, unsigned copies)
{
    for (unsigned i = 0; i < count; i++)
        expect_frame("F", i);
    assert_int_equal(session_counter("camera", "frames"), count);
    assert_int_equal(session_counter("camera", "frames-copied"), copies);
}

static void deep_formats_land_in_place(G_GNUC_UNUSED void **state)
{
    static const char *const codes[] = {"Z16 ", "Y10 ", "Y14 ", "RG10", "GR14", "BYR2"};

    for (size_t i = 0; i < 2 * G_N_ELEMENTS(codes); i++) {
        play((fake_camera){codes[i / 2], .padding = i % 2 * 6}, COMPACT SINK);
        expect_frames(10, 0);
        assert_int_equal(session_counter("compact", "frames-direct"), 10);
        assert_int_equal(fake_camera_pins, 4);
    }
}

static void auto_takes_cuda_before_the_first_frame(G_GNUC_UNUSED void **state)
{
    g_autofree char *in_use = NULL;

    if (g_strcmp0(g_getenv("NZ_TEST_BACKEND"), "cuda") != 0)
        skip();
    play((fake_camera){DEPTH_CAMERA}, " ! nzcompact name=unnamed" SINK);
    expect_frames(10, 0);
    g_object_get(session_element("unnamed"), "backend-in-use", &in_use, NULL);
    assert_true(g_str_has_prefix(in_use, "cuda"));
    assert_int_equal(session_counter("unnamed", "frames-direct"), 10);
    assert_int_equal(fake_camera_pins, 4);
}

/* The Jetson Nano's CSI driver holds two frames back. */
static void the_fewest_buffers_keep_a_ring_turning(G_GNUC_UNUSED void **state)
{
    g_autoptr(GstElement) source = gst_object_ref_sink(gst_element_factory_make("nzv4l2src", NULL));
    GParamSpec *buffers = g_object_class_find_property(G_OBJECT_GET_CLASS(source), "buffers");
    g_autofree char *rest =
        g_strdup_printf("buffers=%u" COMPACT SINK, G_PARAM_SPEC_UINT(buffers)->minimum);

    play((fake_camera){DEPTH_CAMERA, .ring = 3}, rest);
    expect_frames(6, 0);
}

static void only_other_cameras_than_bayer_and_csi_go_through_libv4l2(G_GNUC_UNUSED void **state)
{
    const fake_camera models[] = {{DEPTH_CAMERA}, {"RG10"}, {"Y10 ", .is_tegra = true}};

    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        play(models[i], COMPACT SINK);
        expect_frames(2, 0);
        assert_int_equal(fake_camera_in_libv4l2 != 0, i == 0);
    }
}

static void a_csi_rate_is_applied_or_not_reported(G_GNUC_UNUSED void **state)
{
    fake_camera csi = {"RG10", .is_tegra = true};

    /* The control already holds this value, which the sensor has lost. */
    play(csi, "! video/x-bayer,framerate=25/1" COMPACT SINK);
    assert_int_equal(expect_frame("F", 0)->stamp.duration_ns, 40 * GST_MSECOND);
    assert_int_equal(fake_camera_sensor_value("Frame Rate"), 25000000);
    play(csi, "! video/x-bayer,framerate=500/1" COMPACT SINK);
    session_expect(GST_MESSAGE_ERROR, "at 400");

    csi.has_no_controls = true;
    play(csi, COMPACT SINK);
    assert_true(expect_frame("F", 0)->stamp.duration_ns == NZ_TIME_NONE);
    play(csi, "! video/x-bayer,framerate=25/1" COMPACT SINK);
    session_expect(GST_MESSAGE_ERROR, "cannot give");
}

static void a_csi_camera_changes_size_and_runs_at_any_lower_rate(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *caps;
        unsigned width, rate;
    } cases[] = {
        {"", 40, 21},
        {",width=24", 24, 60},
        {",framerate=10/1", 40, 10},
        {",width=24,framerate=45/1", 24, 45},
        /* The guide's example: the size that the sensor starts in is too slow for it. */
        {",format=rggb10le,framerate=30/1", 32, 30},
    };

    for (int64_t unit = 1; unit <= 1000000; unit *= 1000) {
        for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
            g_autofree char *rest =
                g_strconcat("! video/x-bayer", cases[i].caps, COMPACT SINK, NULL);

            play((fake_camera){CSI_CAMERA, .first_mode = 1, .rate_unit = unit}, rest);
            const nz_record *record = expect_frame("F", 0);
            assert_int_equal(record->points.width, cases[i].width);
            assert_int_equal(record->stamp.duration_ns, GST_SECOND / cases[i].rate);
            assert_int_equal(fake_camera_sensor_value("Frame Rate"), cases[i].rate * unit);
        }
    }
    play((fake_camera){CSI_CAMERA}, "! video/x-bayer,width=40,framerate=30/1" SINK);
    session_expect(GST_MESSAGE_ERROR, "40x6 at 2 to 21");
}

static void csi_rows_are_whole_at_any_width(G_GNUC_UNUSED void **state)
{
    for (int i = 0; i < 4; i++) {
        session_stop();
        const char *path = fake_camera_plug((fake_camera){CSI_CAMERA, .first_mode = 1});

        fake_camera_set("Preferred Stride", i / 2 ? 64 : 0); /* As left from a narrower size. */
        session_play("nzv4l2src name=camera device=\"%s\" io-mode=%s" COMPACT SINK, path,
                     i % 2 ? "mmap" : "userptr");
        expect_frames(3, i % 2 * 3);
    }
}

static void expect_offset(const char *events, guint64 offset, bool follows_gap)
{
    fake_camera_send(events);
    g_autoptr(GstSample) sample = session_pull_sample();
    GstBuffer *buffer = gst_sample_get_buffer(sample);

    assert_int_equal(GST_BUFFER_OFFSET(buffer), offset);
    assert_int_equal(GST_BUFFER_OFFSET_END(buffer), offset + 1);
    assert_int_equal(GST_BUFFER_IS_DISCONT(buffer), follows_gap);
}

static void missing_frames_leave_gaps_in_the_offsets(G_GNUC_UNUSED void **state)
{
    const fake_camera models[] = {{DEPTH_CAMERA},
                                  {CSI_CAMERA},
                                  {CSI_CAMERA, .first_mode = 1, .rate_unit = 1000},
                                  {CSI_CAMERA, .has_no_controls = true},
                                  {CSI_CAMERA, .clock_lead_ns = INT64_MAX / 2}};

    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        play(models[i], SINK);
        expect_offset("EEF", 0, true);
        expect_offset("F", 1, false);
        expect_offset("F", 2, false);
        expect_offset("G", 5, true);
        expect_offset("G", 8, true);
        expect_offset("SF", 10, true);
        expect_offset("EG", 14, true);
        expect_offset("F", 15, false);
        assert_int_equal(session_counter("camera", "frames-lost"), 6);
        assert_int_equal(session_counter("camera", "frames-damaged"), 4);
    }
}

static void a_triggered_csi_camera_loses_nothing_by_waiting(G_GNUC_UNUSED void **state)
{
    const char *path = fake_camera_plug((fake_camera){CSI_CAMERA});

    fake_camera_set("Trigger Mode", 1);
    session_play("nzv4l2src name=camera device=\"%s\"" SINK, path);
    expect_offset("F", 0, true);
    expect_offset("G", 1, false);
}

static void an_outage_is_a_gap_too(G_GNUC_UNUSED void **state)
{
    play((fake_camera){DEPTH_CAMERA}, "reconnect=true ! video/x-raw,framerate=25/1" SINK);
    expect_offset("F", 0, true);
    fake_camera_send("UF");
    g_autoptr(GstSample) sample = session_pull_sample();
    /* The first try comes after a quarter of a second. */
    assert_true(session_counter("camera", "frames-lost") >= 5);
    assert_int_equal(GST_BUFFER_OFFSET(gst_sample_get_buffer(sample)),
                     1 + session_counter("camera", "frames-lost"));
}

static void csi_stamps_become_monotonic(G_GNUC_UNUSED void **state)
{
    const int64_t second = GST_SECOND;
    const nz_tegra_now now = {
        .monotonic = 100 * second, .raw = 101 * second, .counter = 117 * second};
    nz_tegra_clock nano = NZ_TEGRA_CLOCK_UNKNOWN, orin = nano;

    assert_int_equal(nz_tegra_capture_time(now.raw - 33, now, &nano), now.monotonic - 33);
    assert_int_equal(nz_tegra_capture_time(50 * second, now, &orin), 0);
    assert_int_equal(nz_tegra_capture_time(now.counter - 33, now, &orin), now.monotonic - 33);
    /* A frame that waited is not taken for one by the other clock. */
    assert_int_equal(nz_tegra_capture_time(now.raw - 1, now, &orin), 84 * second - 1);

    play((fake_camera){"RG10", .is_tegra = true}, COMPACT SINK);
    int64_t before = g_get_monotonic_time() * 1000;
    int64_t stamp = expect_frame("F", 0)->stamp.capture_ns;
    assert_in_range(stamp, before - GST_MSECOND, g_get_monotonic_time() * 1000 + GST_MSECOND);
    play((fake_camera){"RG10", .is_tegra = true, .clock_lead_ns = INT64_MAX / 2}, COMPACT SINK);
    assert_true(expect_frame("F", 0)->stamp.capture_ns == NZ_TIME_NONE);
}

static void frames_cost_no_allocation(G_GNUC_UNUSED void **state)
{
    static char events[20000];

    memset(events, 'F', sizeof events - 1);
    /* The sink waits on the clock, which paces the frames. */
    for (int copying = 0; copying < 2; copying++) {
        play((fake_camera){DEPTH_CAMERA, .padding = 6, .refuses_userptr = copying},
             COMPACT "! fakesink sync=true");
        fake_camera_send(events);
        session_expect_free_frames(copying);
    }
}

static void damaged_and_lost_frames_are_counted(G_GNUC_UNUSED void **state)
{
    for (int copying = 0; copying < 2; copying++) {
        play((fake_camera){DEPTH_CAMERA, .padding = 6, .refuses_userptr = copying}, COMPACT SINK);
        expect_frame("F", 0);
        assert_int_equal(expect_frame("ESSSSSF", 7)->stamp.frame, 7);
        assert_int_equal(expect_frame("G", 10)->stamp.frame, 10);
        assert_int_equal(session_counter("camera", "frames-damaged"), 6);
        assert_int_equal(session_counter("camera", "frames-lost"), 2);
        assert_int_equal(session_counter("camera", "frames"), 3);
    }
}

static void a_driver_that_refuses_our_memory_costs_one_copy(G_GNUC_UNUSED void **state)
{
    play((fake_camera){DEPTH_CAMERA, .padding = 6, .refuses_userptr = true}, COMPACT SINK);
    expect_frames(6, 6);
    assert_int_equal(session_counter("compact", "frames-direct"), 6);
    session_expect(GST_MESSAGE_WARNING, "each frame is copied once");

    play((fake_camera){DEPTH_CAMERA, .refuses_addresses = true}, COMPACT SINK);
    expect_frames(6, 6);
    play((fake_camera){DEPTH_CAMERA}, "io-mode=mmap" COMPACT SINK);
    expect_frames(6, 6);
    play((fake_camera){DEPTH_CAMERA, .refuses_userptr = true}, "io-mode=userptr" COMPACT SINK);
    session_expect(GST_MESSAGE_ERROR, "cannot capture into our memory");
}

static void with_no_pool_rows_lose_their_padding(G_GNUC_UNUSED void **state)
{
    uint16_t expected[FRAME_BYTES / 2] = {[FRAME_BYTES / 2 - 1] = FAKE_VALUE};

    play((fake_camera){"RG12", .padding = 6}, SINK);
    fake_camera_send("F");
    g_autoptr(GstSample) sample = session_pull_sample();
    GstStructure *caps = gst_caps_get_structure(gst_sample_get_caps(sample), 0);
    assert_string_equal(gst_structure_get_string(caps, "format"), "rggb12le");
    assert_int_equal(gst_buffer_get_size(gst_sample_get_buffer(sample)), FRAME_BYTES);
    assert_int_equal(gst_buffer_memcmp(gst_sample_get_buffer(sample), 0, expected, FRAME_BYTES), 0);
    assert_int_equal(session_counter("camera", "frames-copied"), 1);

    play((fake_camera){DEPTH_CAMERA}, "io-mode=userptr" SINK);
    session_expect(GST_MESSAGE_ERROR, "needs a pool");
}

static void other_pools_serve_if_the_rows_suit(G_GNUC_UNUSED void **state)
{
    static const char *const swap_bytes =
        "! videoconvert dither=none ! video/x-raw,format=GRAY16_BE" COMPACT SINK;

    play((fake_camera){DEPTH_CAMERA}, swap_bytes);
    expect_frames(8, 0);
    play((fake_camera){DEPTH_CAMERA, .padding = 6}, swap_bytes);
    expect_frames(8, 8);
    play((fake_camera){DEPTH_CAMERA, .padding = 6}, "! queue" COMPACT SINK);
    expect_frames(8, 0);
    play((fake_camera){DEPTH_CAMERA, .padding = 6}, "! tee" COMPACT SINK);
    expect_frames(8, 8);
}

static GstPadProbeReturn offer_two_buffers(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                           G_GNUC_UNUSED gpointer data)
{
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);

    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return GST_PAD_PROBE_OK;
    g_autoptr(GstBufferPool) pool = gst_buffer_pool_new();
    gst_query_add_allocation_pool(query, pool, FRAME_BYTES, 2, 2);
    return GST_PAD_PROBE_HANDLED;
}

static void a_bounded_pool_cannot_starve_the_camera(G_GNUC_UNUSED void **state)
{
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)gst_sample_unref);

    play((fake_camera){DEPTH_CAMERA}, SINK);
    GstPad *pad = session_element("camera")->srcpads->data;
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                      offer_two_buffers, NULL, NULL);
    gst_pad_mark_reconfigure(pad);
    fake_camera_send("FFFFFFFF");
    while (held->len < 8)
        g_ptr_array_add(held, session_pull_sample());
    assert_int_equal(session_counter("camera", "frames-copied"), 8);
}

static void held_frames_neither_starve_nor_change(G_GNUC_UNUSED void **state)
{
    GstSample *held[40];

    play((fake_camera){DEPTH_CAMERA}, "! nzannotate name=compact" SINK);
    for (size_t i = 0; i < G_N_ELEMENTS(held); i++) {
        fake_camera_send("F");
        held[i] = session_pull_sample();
    }
    assert_int_equal(session_counter("camera", "frames-copied"), 0);
    session_stop();
    for (size_t i = 0; i < G_N_ELEMENTS(held); i++) {
        uint16_t last = 0;
        gst_buffer_extract(gst_sample_get_buffer(held[i]), FRAME_BYTES - 2, &last, sizeof last);
        assert_int_equal(last, FAKE_VALUE + i);
        gst_sample_unref(held[i]);
    }
}

static void times_are_the_drivers(G_GNUC_UNUSED void **state)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    GstClockTime least = 0;
    gboolean live = FALSE;

    play((fake_camera){DEPTH_CAMERA}, "! video/x-raw,framerate=25/1" COMPACT SINK);
    const nz_stamp *stamp = &expect_frame("F", 0)->stamp;
    assert_int_equal(stamp->capture_ns, fake_camera_stamp_ns);
    assert_int_equal(stamp->time_ns,
                     fake_camera_stamp_ns - gst_element_get_base_time(session_element("camera")));
    assert_int_equal(stamp->duration_ns, 40 * GST_MSECOND);
    assert_true(gst_element_query(session_element("camera"), query));
    gst_query_parse_latency(query, &live, &least, NULL);
    assert_true(live);
    assert_int_equal(least, 40 * GST_MSECOND);

    play((fake_camera){DEPTH_CAMERA, .has_no_clock = true}, COMPACT SINK);
    stamp = &expect_frame("F", 0)->stamp;
    assert_int_equal(stamp->capture_ns, NZ_TIME_NONE);
    assert_true(stamp->time_ns > 0);
    assert_int_equal(stamp->duration_ns, 2 * GST_MSECOND);
}

/* With no event in the FIFO the source waits for ever, so a missed wake-up hangs here. */
static void a_silent_camera_flushes_and_stops(G_GNUC_UNUSED void **state)
{
    /* Flushing one element during the pipeline's own state change takes their locks crosswise. */
    play((fake_camera){DEPTH_CAMERA}, COMPACT SINK " async=false");
    expect_frame("F", 0);
    /* A flush during a change of state can deadlock GStreamer on two state locks. */
    gst_element_get_state(session_pipeline(), NULL, NULL, GST_CLOCK_TIME_NONE);
    gst_element_send_event(session_element("camera"), gst_event_new_flush_start());
    gst_element_send_event(session_element("camera"), gst_event_new_flush_stop(TRUE));
    expect_frame("F", 1);
    gst_element_set_state(session_pipeline(), GST_STATE_READY);
    assert_int_equal(fake_camera_handles, 0);
    gst_element_set_state(session_pipeline(), GST_STATE_PLAYING);
    expect_frame("F", 0);
}

static void a_new_pool_needs_no_restart(G_GNUC_UNUSED void **state)
{
    play((fake_camera){DEPTH_CAMERA, .padding = 6}, COMPACT SINK);
    for (unsigned i = 0; i < 12; i++) {
        expect_frame("F", i);
        if (i == 2)
            gst_pad_mark_reconfigure(session_element("camera")->srcpads->data);
    }
    assert_int_equal(session_counter("camera", "frames-copied"), 0);
}

static void a_failed_queue_restarts_but_not_for_ever(G_GNUC_UNUSED void **state)
{
    play((fake_camera){DEPTH_CAMERA}, COMPACT SINK);
    expect_frame("F", 0);
    expect_frame("XF", 0);
    session_expect(GST_MESSAGE_WARNING, "restarting the stream");
    assert_int_equal(session_counter("camera", "restarts"), 1);
    assert_int_equal(session_counter("camera", "frames-copied"), 0);
    fake_camera_send("XXXX");
    session_expect(GST_MESSAGE_ERROR, "cannot deliver a frame: Input/output error");
}

static void unplugging_fails_or_waits(G_GNUC_UNUSED void **state)
{
    play((fake_camera){DEPTH_CAMERA}, COMPACT SINK);
    fake_camera_send("FU");
    session_expect(GST_MESSAGE_ERROR, "was unplugged");

    session_stop();
    const char *path = fake_camera_plug((fake_camera){DEPTH_CAMERA});
    fake_camera_remove();
    session_play("nzv4l2src name=camera device=\"%s\" reconnect=true" COMPACT SINK, path);
    session_expect(GST_MESSAGE_WARNING, "waiting to reconnect: there is no camera");
    fake_camera_plug((fake_camera){DEPTH_CAMERA});
    int64_t earlier_ns = expect_frame("F", 0)->stamp.time_ns;
    assert_true(expect_frame("UF", 0)->stamp.time_ns > earlier_ns);
    assert_int_equal(session_counter("camera", "reconnects"), 2);
    expect_frame("F", 1);
    assert_int_equal(session_counter("compact", "extra-bytes"), 0);
    assert_int_equal(session_counter("camera", "frames-copied"), 0);

    session_stop();
    fake_camera_remove();
    session_play("nzv4l2src name=camera device=\"%s\" reconnect=true" COMPACT SINK, path);
    session_expect(GST_MESSAGE_WARNING, "waiting to reconnect");
}

static void a_stream_can_end_before_its_camera_has_come(G_GNUC_UNUSED void **state)
{
    const char *path = fake_camera_plug((fake_camera){DEPTH_CAMERA});

    fake_camera_remove();
    session_play("nzv4l2src name=camera device=\"%s\" reconnect=true" COMPACT "! fakesink", path);
    session_expect(GST_MESSAGE_WARNING, "waiting to reconnect");
    gst_element_send_event(session_pipeline(), gst_event_new_eos());
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(session_pipeline()), 120 * GST_SECOND, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    assert_true(end && GST_MESSAGE_TYPE(end) == GST_MESSAGE_EOS);
}

static void controls_are_listed_as_v4l2_ctl_names_them(G_GNUC_UNUSED void **state)
{
    g_autoptr(nz_camera) camera =
        nz_camera_open(fake_camera_plug((fake_camera){DEPTH_CAMERA}), NULL);
    g_autoptr(GString) list = g_string_new(NULL);

    fake_camera_set("Zoom (Absolute)", -5);
    for (nz_camera_control each = {0}; nz_camera_control_next(camera, &each);) {
        g_autofree char *item = nz_camera_control_item(camera, &each, each.value);

        g_string_append_printf(list, "%s %d:%d:%d=%d %s;", each.name, (int)each.minimum,
                               (int)each.step, (int)each.maximum, (int)each.value,
                               item ? item : "-");
    }
    assert_string_equal(
        list->str, "power_line_frequency 0:1:1=0 -;exposure_time_absolute 1:1:5000=156 -;"
                   "auto_exposure 0:1:3=3 Aperture Priority Mode;zoom_absolute -10:5:10=-5 -;");
}

static void expect_exposure(int64_t exposure)
{
    assert_int_equal(fake_camera_sensor_value("Auto Exposure"), 1);
    assert_int_equal(fake_camera_sensor_value("Exposure Time, Absolute"), exposure);
}

static void
controls_are_set_at_the_start_while_playing_and_after_a_reconnect(G_GNUC_UNUSED void **state)
{
    g_autofree char *in_force = NULL;

    play((fake_camera){DEPTH_CAMERA},
         "reconnect=true controls=\"exposure_time_absolute=20, auto_exposure=1\"" COMPACT SINK);
    expect_frame("F", 0);
    expect_exposure(20);
    g_object_set(session_element("camera"), "controls", "auto_exposure=1,exposure_time_absolute=30",
                 NULL);
    expect_exposure(30);

    /* The first of these makes the second inactive, and is undone. */
    g_object_set(session_element("camera"), "controls", "auto_exposure=3,exposure_time_absolute=40",
                 NULL);
    session_expect(GST_MESSAGE_WARNING, "keeping the last good controls");
    expect_exposure(30);
    g_object_get(session_element("camera"), "controls", &in_force, NULL);
    assert_string_equal(in_force, "auto_exposure=1,exposure_time_absolute=30");

    expect_frame("UF", 0);
    expect_exposure(30);
}

static void a_csi_sensor_gets_its_controls_each_time_it_starts(G_GNUC_UNUSED void **state)
{
    play((fake_camera){CSI_CAMERA}, "controls=gain=100" COMPACT SINK);
    expect_frame("F", 0);
    assert_int_equal(fake_camera_sensor_value("Gain"), 100);
    fake_camera_send("XF");
    session_pull();
    assert_int_equal(fake_camera_sensor_value("Gain"), 100);
}

static void a_preset_gives_controls_unless_the_property_does(G_GNUC_UNUSED void **state)
{
    g_autofree char *preset =
        g_strconcat(fake_camera_plug((fake_camera){DEPTH_CAMERA}), ".conf", NULL);

    g_file_set_contents(
        preset, "min = 5\ncontrols = auto_exposure=1, exposure_time_absolute=7 # dim\n", -1, NULL);
    for (int is_given = 0; is_given < 2; is_given++) {
        g_autofree char *rest =
            g_strdup_printf("%s preset-file=\"%s\"" COMPACT "preset-file=\"%s\"" SINK,
                            is_given ? "controls=auto_exposure=1" : "", preset, preset);

        play((fake_camera){DEPTH_CAMERA}, rest);
        expect_frame("F", 0);
        expect_exposure(is_given ? 0 : 7);
    }
    assert_int_equal(remove(preset), 0);
}

static void refusals_say_what_to_do(G_GNUC_UNUSED void **state)
{
    static const struct {
        fake_camera model;
        const char *rest, *words;
    } cases[] = {
        {{"MJPG"}, SINK, "only MJPG, which cannot be read as pixels; decode it with 'v4l2src"},
        {{DEPTH_CAMERA},
         "! video/x-raw,format=GRAY8,width=640,height=480" COMPACT SINK,
         "cannot give GRAY8 of 640x480. It offers GRAY16_LE (Z16): 32x8 at 25, 500"},
        {{DEPTH_CAMERA},
         "! video/x-raw,framerate=30/1" SINK,
         "cannot give frames at 30. It offers"},
        {{DEPTH_CAMERA}, "pixel-format=Y10" SINK, "Y10. It offers GRAY16_LE (Z16)"},
        {{DEPTH_CAMERA}, "pixel-format=H264" SINK, "pixel-format is 'H264' but"},
        {{DEPTH_CAMERA},
         "controls=gain=1" SINK,
         "no control 'gain' that can be set. It has power_"},
        {{DEPTH_CAMERA, .has_no_controls = true}, "controls=gain=1" SINK, "It has none"},
        {{DEPTH_CAMERA}, "controls=zoom_absolute=3" SINK, "from -10 to 10 in steps of 5"},
        {{DEPTH_CAMERA}, "controls=zoom_absolute=15" SINK, "is 15 but must be from -10"},
        {{DEPTH_CAMERA}, "controls=auto_exposure=2" SINK, "be 1 (Manual Mode) or 3 (Aperture"},
        {{DEPTH_CAMERA}, "controls=exposure_time_absolute=9" SINK, "is inactive"},
        {{DEPTH_CAMERA}, "controls=zoom_absolute=5,zoom_absolute=0" SINK, "twice"},
        {{DEPTH_CAMERA}, "controls=zoom_absolute" SINK, "NAME=NUMBER"},
        {{DEPTH_CAMERA}, "preset-file=/nowhere/a.conf" SINK, "/nowhere/a.conf"},
        {{DEPTH_CAMERA, 0, VIDIOC_S_EXT_CTRLS, EBUSY},
         "controls=zoom_absolute=5" SINK,
         "refuses zoom_absolute=5"},
        {{CSI_CAMERA}, "controls=frame_rate=30000000" SINK, "follows from the size and the rate"},
        {{DEPTH_CAMERA, 0, VIDIOC_S_FMT, EBUSY}, SINK, "is busy; stop the program"},
        {{DEPTH_CAMERA, 0, VIDIOC_REQBUFS, EBUSY}, COMPACT SINK, "is busy; stop the program"},
        {{DEPTH_CAMERA, 0, VIDIOC_QUERYCAP, EACCES}, SINK, "usermod -aG video"},
        {{DEPTH_CAMERA, 0, VIDIOC_QUERYCAP, ENOTTY}, SINK, "is not a V4L2 device"},
        {{DEPTH_CAMERA, 0, VIDIOC_STREAMON, ENOSPC}, COMPACT SINK, "short of bandwidth"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        play(cases[i].model, cases[i].rest);
        session_expect(GST_MESSAGE_ERROR, cases[i].words);
    }
}

#define TEST(test) cmocka_unit_test_teardown(test, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(deep_formats_land_in_place),
        TEST(auto_takes_cuda_before_the_first_frame),
        TEST(the_fewest_buffers_keep_a_ring_turning),
        TEST(only_other_cameras_than_bayer_and_csi_go_through_libv4l2),
        TEST(a_csi_rate_is_applied_or_not_reported),
        TEST(a_csi_camera_changes_size_and_runs_at_any_lower_rate),
        TEST(csi_rows_are_whole_at_any_width),
        TEST(missing_frames_leave_gaps_in_the_offsets),
        TEST(a_triggered_csi_camera_loses_nothing_by_waiting),
        TEST(an_outage_is_a_gap_too),
        TEST(csi_stamps_become_monotonic),
        TEST(frames_cost_no_allocation),
        TEST(damaged_and_lost_frames_are_counted),
        TEST(a_driver_that_refuses_our_memory_costs_one_copy),
        TEST(with_no_pool_rows_lose_their_padding),
        TEST(other_pools_serve_if_the_rows_suit),
        TEST(a_bounded_pool_cannot_starve_the_camera),
        TEST(held_frames_neither_starve_nor_change),
        TEST(times_are_the_drivers),
        TEST(a_silent_camera_flushes_and_stops),
        TEST(a_new_pool_needs_no_restart),
        TEST(a_failed_queue_restarts_but_not_for_ever),
        TEST(unplugging_fails_or_waits),
        TEST(a_stream_can_end_before_its_camera_has_come),
        TEST(controls_are_listed_as_v4l2_ctl_names_them),
        TEST(controls_are_set_at_the_start_while_playing_and_after_a_reconnect),
        TEST(a_csi_sensor_gets_its_controls_each_time_it_starts),
        TEST(a_preset_gives_controls_unless_the_property_does),
        TEST(refusals_say_what_to_do),
    };

    session_init();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
