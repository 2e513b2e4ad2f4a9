/* nzv4l2src and the command on a real driver. The argument is a pattern of tests to run. */
#include "camera/controls.h"
#include "vivid.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define GREY " ! video/x-raw,format=GRAY8," VIVID_SIZE
#define CAMERA "nzv4l2src name=camera "
#define FEW_POINTS COMPACT "roi=0,0,4,2 min=1"

static const char *command;

static int show_still_squares(G_GNUC_UNUSED void **state)
{
    for (int device = SINGLE_PLANAR; device <= WEBCAM; device++)
        VIVID_CONTROL(device,
                      "-c test_pattern=4,osd_text_mode=2 -v " VIVID_SIZE ",pixelformat=GREY");
    return 0;
}

static void expect_picture(void)
{
    assert_int_equal(session_pull()->points.count, 8);
    assert_int_equal(session_counter("camera", "frames-copied"), 0);
}

static void frames_cost_no_allocation_and_no_copy(G_GNUC_UNUSED void **state)
{
    session_play(CAMERA GREY FEW_POINTS " ! fakesink sync=true");
    session_expect_free_frames(false);
    session_play(CAMERA "device=/dev/video1 pixel-format=NM12" FEW_POINTS " ! fakesink");
    session_expect_free_frames(false);
}

static void a_flagged_frame_is_skipped(G_GNUC_UNUSED void **state)
{
    session_play(CAMERA GREY FEW_POINTS SINK);
    expect_picture();
    VIVID_CONTROL(SINGLE_PLANAR, "-c inject_v4l2_buf_flag_error=1");
    session_pull_until("frames-damaged", 1);
    expect_picture();
    assert_int_equal(session_counter("camera", "frames-damaged"), 1);
}

static void dropped_frames_are_counted(G_GNUC_UNUSED void **state)
{
    VIVID_CONTROL(SINGLE_PLANAR, "-c percentage_of_dropped_buffers=50");
    session_play(CAMERA GREY FEW_POINTS SINK);
    session_pull_until("frames-lost", 20);
    expect_picture();
    VIVID_CONTROL(SINGLE_PLANAR, "-c percentage_of_dropped_buffers=0");
}

/* The numbers start 128 short of the wrap. */
static void a_wrapped_sequence_is_no_loss(G_GNUC_UNUSED void **state)
{
    int64_t earlier_ns = 0;

    VIVID_CONTROL(SINGLE_PLANAR, "-c wrap_sequence_number=1");
    session_play(CAMERA GREY FEW_POINTS SINK);
    for (int i = 0; i < 160; i++) {
        int64_t capture_ns = session_pull()->stamp.capture_ns;
        assert_true(capture_ns > earlier_ns);
        earlier_ns = capture_ns;
    }
    assert_in_range(session_counter("camera", "frames-lost"), 0, 100000);
    session_stop();
    VIVID_CONTROL(SINGLE_PLANAR, "-c wrap_sequence_number=0");
}

static void a_failed_call_at_the_start_is_survived(G_GNUC_UNUSED void **state)
{
    static const char *const calls[] = {"reqbufs", "qbuf", "streamon"};

    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        VIVID_CONTROL(SINGLE_PLANAR, "-c inject_vidioc_%s_error=1", calls[i]);
        session_play(CAMERA GREY FEW_POINTS SINK);
        expect_picture();
        session_stop();
    }
}

static void a_failed_stream_restarts(G_GNUC_UNUSED void **state)
{
    session_play(CAMERA GREY FEW_POINTS SINK);
    expect_picture();
    VIVID_CONTROL(SINGLE_PLANAR, "-c inject_vidioc_qbuf_error=1");
    session_pull_until("restarts", 1);
    VIVID_CONTROL(SINGLE_PLANAR, "-c inject_fatal_streaming_error=1");
    session_pull_until("restarts", 2);
    expect_picture();
}

static void unplugging_is_a_clear_error(G_GNUC_UNUSED void **state)
{
    session_play(CAMERA GREY FEW_POINTS SINK " drop=true");
    expect_picture();
    VIVID_CONTROL(SINGLE_PLANAR, "-c disconnect=1");
    session_expect(GST_MESSAGE_ERROR, "/dev/video0 was unplugged");
}

static void reconnect_resumes(G_GNUC_UNUSED void **state)
{
    session_play(CAMERA "reconnect=true" GREY FEW_POINTS SINK);
    expect_picture();
    for (guint64 i = 1; i <= 2; i++) {
        VIVID_CONTROL(SINGLE_PLANAR, "-c disconnect=1");
        session_pull_until("reconnects", i);
        expect_picture();
    }
}

static void expect_brightness(const char *value)
{
    g_autofree char *said = vivid_run(0, "v4l2-ctl -d 0 -C brightness");
    expect_words(said, value);
}

static void controls_are_set_and_set_again(G_GNUC_UNUSED void **state)
{
    session_play(
        CAMERA
        "reconnect=true controls=brightness=140,integer_64_bits=5000000000,menu=3" GREY FEW_POINTS
            SINK);
    expect_picture();
    g_autofree char *said = vivid_run(0, "v4l2-ctl -d 0 -C brightness,integer_64_bits,menu");
    expect_words(said, "brightness: 140");
    expect_words(said, "integer_64_bits: 5000000000");
    expect_words(said, "menu: 3");

    g_object_set(session_element("camera"), "controls", "brightness=150", NULL);
    expect_brightness("150");
    VIVID_CONTROL(SINGLE_PLANAR, "-c brightness=135");
    VIVID_CONTROL(SINGLE_PLANAR, "-c disconnect=1");
    session_pull_until("reconnects", 1);
    expect_brightness("150");
    session_stop();

    g_free(vivid_run(0, "'%s' replay /dev/video0 --frames 1 --controls brightness=128", command));
    expect_brightness("128");
}

static void every_control_has_the_name_that_v4l2_ctl_gives_it(G_GNUC_UNUSED void **state)
{
    g_autofree char *theirs = vivid_run(0, "v4l2-ctl -d 0 --list-ctrls");
    g_autoptr(nz_camera) camera = nz_camera_open("/dev/video0", NULL);
    unsigned count = 0;

    for (nz_camera_control each = {0}; nz_camera_control_next(camera, &each); count++) {
        g_autofree char *line = g_strdup_printf("%s 0x%08x", each.name, each.id);
        expect_words(theirs, line);
    }
    assert_true(count > 20);
}

static void a_pause_leaves_no_stale_frames(G_GNUC_UNUSED void **state)
{
    session_play(CAMERA GREY FEW_POINTS SINK " drop=true");
    expect_picture();
    gst_element_set_state(session_pipeline(), GST_STATE_PAUSED);
    g_usleep(G_USEC_PER_SEC / 2);
    guint64 first_fresh = session_next_frame();
    int64_t resumed_ns = g_get_monotonic_time() * 1000;
    gst_element_set_state(session_pipeline(), GST_STATE_PLAYING);

    const nz_record *record = session_pull();
    while (record->stamp.frame < first_fresh)
        record = session_pull();
    /* That one may be the frame that was being waited for. */
    assert_true(session_pull()->stamp.capture_ns > resumed_ns);
}

static void a_user_without_permission_is_told_the_remedy(G_GNUC_UNUSED void **state)
{
    static const uid_t nobody = 65534;

    assert_int_equal(seteuid(nobody), 0);
    session_play(CAMERA "! fakesink");
    assert_int_equal(seteuid(0), 0);
    session_expect(GST_MESSAGE_ERROR, "no permission to use /dev/video0; run 'sudo usermod");
}

static void the_stock_source_works_too(G_GNUC_UNUSED void **state)
{
    for (int lent = 0; lent < 2; lent++) {
        session_play("v4l2src name=camera io-mode=%s" GREY FEW_POINTS SINK,
                     lent ? "userptr" : "auto");
        for (int i = 0; i < 10; i++)
            assert_int_equal(session_pull()->points.count, 8);
    }
}

static void replay_takes_a_camera(G_GNUC_UNUSED void **state)
{
    g_autofree char *output =
        vivid_run(0,
                  "'%s' replay /dev/video2 --format RG10 --width 640 --height 360 --rate 12.5 "
                  "--frames 2 --roi 0,0,2,1 -o -",
                  command);
    /* A frame that is lost between the two leaves a gap in the numbers. */
    if (!g_regex_match_simple("frame,x,y,value\n0,0,0,1023\n0,1,0,1023\n"
                              "([1-9][0-9]*),0,0,1023\n\\1,1,0,1023\n(?![0-9]+,)",
                              output, 0, 0))
        fail_msg("these are not two frames of two points:\n%s", output);
    expect_words(output, "rggb10le at 12.5 frames/s");
    expect_words(output, "2 of 640x360");
    expect_words(output, " 0 copied");
    expect_words(output, " 0 B beyond the plan");
}

static void ctrl_c_ends_a_replay_cleanly(G_GNUC_UNUSED void **state)
{
    const char *words[] = {command, "replay", "/dev/video0", "--roi=0,0,64,8", "-o", "-", NULL};
    char rows[4096];
    GPid child = 0;
    int output = -1;
    int result = -1;

    assert_true(g_spawn_async_with_pipes(NULL, (char **)words, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                         NULL, NULL, &child, NULL, &output, NULL, NULL));
    /* More than the header shows that frames have come. */
    for (ssize_t size = 0, total = 0; total < (ssize_t)sizeof rows; total += size)
        assert_true((size = read(output, rows, sizeof rows)) > 0);
    kill(child, SIGINT);
    while (read(output, rows, sizeof rows) > 0)
        continue;
    close(output);
    waitpid(child, &result, 0);
    assert_int_equal(result, 0);
}

static void replay_says_why_it_cannot(G_GNUC_UNUSED void **state)
{
    g_autofree char *mode = vivid_run(1, "'%s' replay /dev/video2 --width 33 --height 7", command);
    expect_words(mode, "cannot give frames of 33x7. It offers GRAY8 (GREY)");
    expect_words(mode, "320x180 at 1, 2, 4");

    g_autofree char *absent = vivid_run(1, "'%s' replay /dev/video9", command);
    expect_words(absent, "there is no camera at /dev/video9");

    session_play(CAMERA GREY FEW_POINTS SINK);
    expect_picture();
    g_autofree char *busy = vivid_run(1, "'%s' replay /dev/video0 --frames 1", command);
    expect_words(busy, "/dev/video0 is busy");
}

static void doctor_lists_cameras(G_GNUC_UNUSED void **state)
{
    g_autofree char *output = vivid_run(0, "'%s' doctor", command);
    expect_words(output, "cameras     /dev/video0: vivid (vivid)");
    expect_words(output, "NV12 (NM12)");
    expect_words(output, "640x360 at 1, 2");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest allocations[] = {SESSION_TEST(frames_cost_no_allocation_and_no_copy)};
    const struct CMUnitTest tests[] = {
        SESSION_TEST(frames_cost_no_allocation_and_no_copy),
        SESSION_TEST(a_flagged_frame_is_skipped),
        SESSION_TEST(dropped_frames_are_counted),
        SESSION_TEST(a_wrapped_sequence_is_no_loss),
        SESSION_TEST(a_failed_call_at_the_start_is_survived),
        SESSION_TEST(a_failed_stream_restarts),
        SESSION_TEST(unplugging_is_a_clear_error),
        SESSION_TEST(reconnect_resumes),
        SESSION_TEST(controls_are_set_and_set_again),
        SESSION_TEST(every_control_has_the_name_that_v4l2_ctl_gives_it),
        SESSION_TEST(a_pause_leaves_no_stale_frames),
        SESSION_TEST(a_user_without_permission_is_told_the_remedy),
        SESSION_TEST(the_stock_source_works_too),
        SESSION_TEST(replay_takes_a_camera),
        SESSION_TEST(ctrl_c_ends_a_replay_cleanly),
        SESSION_TEST(replay_says_why_it_cannot),
        SESSION_TEST(doctor_lists_cameras),
        SESSION_TEST(every_format_has_the_right_values),
        SESSION_TEST(padded_rows_have_the_right_values),
    };

    command = g_getenv("NZ_COMMAND");
    session_init();
    if (argc > 1 && g_str_equal(argv[1], "allocations"))
        return cmocka_run_group_tests(allocations, show_still_squares, NULL);
    return cmocka_run_group_tests(tests, show_still_squares, NULL);
}
