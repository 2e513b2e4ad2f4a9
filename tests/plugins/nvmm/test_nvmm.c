/*
 * NVMM frames give the records that the same pixels give in ordinary memory, by every route. The
 * producer is our stand-in if NZ_NVMM_STAND_IN names it, and otherwise nvmmsim's.
 */
#include "tests/plugins/support.h"

#include <string.h>

#define FRAMES 10
#define SOURCE                                                                                     \
    "videotestsrc name=source num-buffers=10 pattern=zone-plate kx2=40 ky2=30 kt=9 "               \
    "foreground-color=0xffff9050 background-color=0xff0030c0"
#define USUAL RAW(NV12, 70, 38)
#define SINK " ! fakesink name=sink signal-handoffs=true"

static gboolean is_stand_in(void)
{
    return g_getenv("NZ_NVMM_STAND_IN") != NULL;
}

static int start(void **state)
{
    start_gstreamer(state);
    if (is_stand_in())
        gst_object_unref(gst_plugin_load_file(g_getenv("NZ_NVMM_STAND_IN"), NULL));
    return 0;
}

/* One producer for each kind of descriptor. */
static const char *const *producers(void)
{
    static const char *const ours[] = {"board=descriptor=1008", "board=descriptor=64",
                                       "board=descriptor=72", NULL};
    static const char *const simulated[] = {"bufapi-version=0", "bufapi-version=1", NULL};

    return is_stand_in() ? ours : simulated;
}

static gboolean reads_on_gpu(void)
{
    return on_cuda() && !g_getenv("NVMMSIM_NO_DISPLAY");
}

typedef struct {
    GByteArray *records;
    guint64 points, copied;
    char *route;
    GString *messages;
} Run;

static void clear_run(Run *run)
{
    g_byte_array_unref(run->records);
    g_free(run->route);
    g_string_free(run->messages, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, clear_run)

static void keep_record(G_GNUC_UNUSED GstElement *sink, GstBuffer *buffer,
                        G_GNUC_UNUSED GstPad *pad, GByteArray *records)
{
    const GstNzListMeta *meta = gst_buffer_get_nz_list_meta(buffer);
    GstBuffer *record = meta ? meta->list : buffer;
    guint start = records->len;

    g_byte_array_set_size(records, start + gst_buffer_get_size(record));
    gst_buffer_extract(record, 0, records->data + start, records->len - start);
}

/* Frees the pipeline. An error ends the run, and is among its messages. */
static Run play(GstElement *pipeline)
{
    Run run = {g_byte_array_new(), .messages = g_string_new("")};
    GstElement *element = child(pipeline, "nz");

    g_signal_connect(child(pipeline, "sink"), "handoff", G_CALLBACK(keep_record), run.records);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (GstMessageType type = GST_MESSAGE_WARNING; type == GST_MESSAGE_WARNING;) {
        g_autoptr(GstMessage) message =
            gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), PATIENCE,
                                       GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
        assert_non_null(message);
        type = GST_MESSAGE_TYPE(message);
        g_autofree char *text = type == GST_MESSAGE_EOS ? NULL : text_of(message);
        if (text)
            g_string_append_printf(run.messages, "%s: %s\n", gst_message_type_get_name(type), text);
    }
    run.points = counter(element, "points");
    run.copied = counter(element, "frames-copied");
    g_object_get(element, "route-in-use", &run.route, NULL);
    pipeline_free(pipeline);
    return run;
}

static Run play_ordinary(const char *caps, const char *rule)
{
    GstElement *pipeline = pipeline_new(SOURCE " ! %s ! nzcompact name=nz %s" SINK, caps, rule);

    gst_util_set_object_arg(G_OBJECT(child(pipeline, "nz")), "backend", "cpu");
    Run run = play(pipeline);
    assert_true(run.points > 0);
    return run;
}

static GstElement *nvmm_pipeline(const char *caps, const char *producer, const char *rest)
{
    return pipeline_new(SOURCE " ! %s ! nvmmupload name=upload %s ! %s" SINK, caps, producer, rest);
}

static void expect_same(const Run *right, const Run *found)
{
    if (strstr(found->messages->str, "error"))
        fail_msg("%s", found->messages->str);
    assert_int_equal(found->records->len, right->records->len);
    assert_memory_equal(found->records->data, right->records->data, right->records->len);
}

static void expect_route(const Run *run, gboolean is_tiled, gboolean on_gpu)
{
    static const char *const routes[2][2] = {{"NVMM, mapped", "NVMM, copied and mapped"},
                                             {"NVMM, in place", "NVMM, by one device copy"}};
    const char *said = strstr(run->messages->str, "NVMM frames are mapped");

    assert_string_equal(run->route, routes[on_gpu][is_tiled]);
    assert_int_equal(run->copied, is_tiled || (on_cuda() && !on_gpu) ? FRAMES : 0);
    assert_int_equal(said != NULL, !on_gpu);
    assert_true(!said || !strstr(said + 1, "NVMM frames are mapped"));
}

TEST(every_format_layout_and_descriptor_gives_the_ordinary_records)
{
    static const char *const jobs[][2] = {
        {USUAL, "min=120"},
        {RAW(NV12, 66, 34), "hue=160:20 saturation=60:255 min=20"},
        {RAW(GRAY8, 300, 9), "reference=previous min=9 value=signal roi=3,1,280,7"},
        {RAW(I420, 70, 38), "channel=blue min=100"},
        {RAW(P010_10LE, 70, 38), "shift=6 min=400 capacity=700"},
        {RAW(UYVY, 70, 38), "reference=average min=9"},
        {RAW(YUY2, 70, 38), "min=100 coords=index"},
        {RAW(RGBA, 33, 17), "min=200"},
        {RAW(BGRx, 33, 17), "channel=luma min=90 invert=true"},
    };

    for (guint i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_auto(Run) right = play_ordinary(jobs[i][0], jobs[i][1]);
        g_autofree char *element = g_strconcat("nzcompact name=nz ", jobs[i][1], NULL);

        for (const char *const *kind = producers(); *kind; kind++) {
            for (gboolean is_tiled = FALSE; is_tiled <= TRUE; is_tiled++) {
                g_autofree char *producer =
                    g_strconcat(*kind, " layout=", is_tiled ? "block" : "pitch", NULL);
                g_auto(Run) found = play(nvmm_pipeline(jobs[i][0], producer, element));

                expect_same(&right, &found);
                expect_route(&found, is_tiled, reads_on_gpu());
            }
        }
    }
}

static void expect_usual_records(const char *rest)
{
    g_auto(Run) right = play_ordinary(USUAL, "min=120");

    for (const char *const *kind = producers(); *kind; kind++) {
        for (guint i = 0; i < 2; i++) {
            g_autofree char *producer =
                g_strconcat(*kind, i ? " layout=block" : " layout=pitch", NULL);
            g_auto(Run) found = play(nvmm_pipeline(USUAL, producer, rest));

            expect_same(&right, &found);
        }
    }
}

TEST(nzannotate_passes_frames_on_with_their_lists)
{
    expect_usual_records("nzannotate name=nz min=120 ! video/x-raw(memory:NVMM) ! queue");
    expect_usual_records("nzannotate ! queue ! nzcompact name=nz min=120");
}

TEST(readers_on_a_tee_share_a_buffer)
{
    expect_usual_records("tee name=t t. ! queue ! nzannotate nvmm-register=frame ! fakesink "
                         "t. ! queue ! nzcompact name=nz min=120");
}

static GstPadProbeReturn resize_by_turns(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                         gpointer filter)
{
    static const char *const sizes[] = {RAW(GRAY8, 300, 20), USUAL, RAW(NV12, 34, 50)};
    guint64 frame = GST_BUFFER_OFFSET(GST_PAD_PROBE_INFO_BUFFER(info));
    g_autoptr(GstCaps) caps = gst_caps_from_string(sizes[frame / 3 % 3]);

    if (frame % 3 == 2)
        g_object_set(filter, "caps", caps, NULL);
    return GST_PAD_PROBE_OK;
}

static Run play_resized(const char *producer)
{
    GstElement *pipeline = pipeline_new(SOURCE " ! capsfilter name=filter caps=\"" USUAL
                                               "\" ! %s ! nzcompact name=nz min=120" SINK,
                                        producer);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(child(pipeline, "filter"), "src");

    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, resize_by_turns, child(pipeline, "filter"),
                      NULL);
    return play(pipeline);
}

/* The new pool's buffers have the old one's file descriptors. */
TEST(caps_may_change)
{
    g_auto(Run) right = play_resized("identity");

    for (const char *const *kind = producers(); *kind; kind++) {
        for (guint i = 0; i < 2; i++) {
            g_autofree char *producer =
                g_strdup_printf("nvmmupload %s layout=%s", *kind, i ? "block" : "pitch");
            g_auto(Run) found = play_resized(producer);

            expect_same(&right, &found);
        }
    }
}

/* Checks the records too, and that no image is left. */
static guint64 count_images(const char *producer, const char *element)
{
    GstElement *pipeline = nvmm_pipeline(USUAL, producer, element);
    g_autoptr(GstElement) upload = gst_object_ref(child(pipeline, "upload"));
    guint64 before = counter(upload, "images");
    g_auto(Run) right = play_ordinary(USUAL, "");
    g_auto(Run) run = play(pipeline);

    expect_same(&right, &run);
    assert_int_equal(counter(upload, "images-alive"), 0);
    return counter(upload, "images") - before;
}

TEST(a_buffer_is_registered_once_unless_each_frame_is_asked_for)
{
    if (!is_stand_in() || !on_cuda())
        skip();
    assert_in_range(count_images("", "nzcompact name=nz"), 1, 4);
    assert_int_equal(count_images("", "nzcompact name=nz nvmm-register=frame"), FRAMES);
}

TEST(after_a_demuxer_a_surface_is_still_registered_once)
{
    if (!is_stand_in())
        skip();
    const guint surfaces = on_cuda() ? 4 : 0;

    assert_int_equal(count_images("board=demux=1", "nzcompact name=nz"), surfaces);
    assert_int_equal(count_images("board=demux=1,descriptor=72 layout=pitch", "nzcompact name=nz"),
                     surfaces);
    /* The new surfaces have the old ones' numbers, and no event tells of them. */
    assert_int_equal(count_images("board=demux=1,reconnect=5 layout=pitch", "nzcompact name=nz"),
                     2 * surfaces);
}

/* `board` has NVIDIA's code for the colours, and `said` is what the caps say of them. */
static void expect_colours(const char *format, const char *board, const char *said,
                           const char *truth)
{
    g_autofree char *caps =
        g_strdup_printf("video/x-raw,framerate=30/1,width=70,height=38,format=%s", format);
    g_autofree char *true_caps = g_strdup_printf("%s,colorimetry=%s", caps, truth);
    g_autofree char *producer = g_strdup_printf(
        "layout=pitch board=%s ! capssetter replace=true caps=\"video/x-raw(memory:NVMM)%s%s\"",
        board, strchr(caps, ','), said);
    g_auto(Run) right = play_ordinary(true_caps, "channel=green");
    g_auto(Run) found = play(nvmm_pipeline(true_caps, producer, "nzcompact name=nz channel=green"));

    expect_same(&right, &found);
}

TEST(the_matrix_and_range_are_the_buffers_and_then_those_of_the_caps)
{
    if (!is_stand_in() ||
        !gst_registry_check_feature_version(gst_registry_get(), "capssetter", 1, 0, 0))
        skip();
    expect_colours("NV12", "colours=6", ",colorimetry=bt709", "bt601");
    expect_colours("NV12", "colours=7", "", "1:4:5:4");
    expect_colours("NV12", "colours=33", "", "bt709");
    expect_colours("NV12", "colours=34,descriptor=72", ",colorimetry=bt601", "1:3:5:1");
    expect_colours("NV12", "colours=36", "", "bt2020");
    expect_colours("NV12", "colours=5,descriptor=1008", ",colorimetry=bt709", "bt601");
    expect_colours("NV12", "colours=6,descriptor=1008", "", "1:4:5:4");
    expect_colours("NV12", "colours=30,descriptor=1008", "", "bt709");
    expect_colours("NV12", "egl=1", ",colorimetry=bt709", "bt709");
    expect_colours("I420", "colours=31", ",colorimetry=bt601", "bt709");
    expect_colours("I420", "colours=2", ",colorimetry=bt709", "bt709");
    expect_colours("P010_10LE", "colours=40", "", "bt2020");
}

TEST(an_image_that_its_producer_leaves_mapped_stays_registered)
{
    if (!is_stand_in() || !on_cuda())
        skip();
    GstElement *pipeline = nvmm_pipeline(USUAL, "board=leaves-images=1", "nzcompact name=nz");
    g_autoptr(GstElement) upload = gst_object_ref(child(pipeline, "upload"));
    g_auto(Run) right = play_ordinary(USUAL, "");
    g_auto(Run) run = play(pipeline);

    expect_same(&right, &run);
    assert_true(counter(upload, "still-registered") > 0);
}

TEST(buffers_are_let_go_before_a_decoder_frees_them)
{
    if (!is_stand_in())
        skip();
    g_auto(Run) run =
        play(nvmm_pipeline(USUAL, "layout=pitch board=no-notice=1", "nzcompact name=nz"));
    expect_route(&run, FALSE, on_cuda());
}

TEST(buffers_are_let_go_when_a_decoder_stops_with_no_eos)
{
    if (!is_stand_in())
        skip();
    for (const char *const *kind = producers(); *kind; kind++) {
        g_autofree char *producer = g_strconcat("layout=pitch ", *kind, ",no-notice=1", NULL);
        GstElement *pipeline = nvmm_pipeline(USUAL, producer, "nzcompact name=nz");

        /* It has one frame, for the sink to preroll with. The producer aborts on a leak. */
        gst_element_set_state(pipeline, GST_STATE_PAUSED);
        assert_int_equal(gst_element_get_state(pipeline, NULL, NULL, PATIENCE),
                         GST_STATE_CHANGE_SUCCESS);
        assert_int_equal(counter(child(pipeline, "upload"), "images-alive"), on_cuda());
        pipeline_free(pipeline);
    }
}

TEST(with_no_egl_frames_are_mapped_unless_there_are_cuda_buffers)
{
    if (!is_stand_in() || !on_cuda())
        skip();
    g_auto(Run) right = play_ordinary(USUAL, "hue=160:20");

    for (guint i = 0; i < 4; i++) {
        g_autofree char *producer =
            g_strdup_printf("board=\"descriptor=72,egl=0,cuda-buffers=%u\" layout=%s", i / 2,
                            i % 2 ? "block" : "pitch");
        g_auto(Run) found = play(nvmm_pipeline(USUAL, producer, "nzcompact name=nz hue=160:20"));

        expect_same(&right, &found);
        expect_route(&found, (gboolean)(i % 2), i == 2);
    }
}

static nz_device_array *device_pixels;

static const void *copy_to_device(const void *bytes, gsize size)
{
    if (!device_pixels)
        nz_device_array_create("uint8", 1, &(int64_t){(int64_t)size}, &device_pixels);
    nz_device_array_write(device_pixels, bytes, size, NULL);
    return nz_device_array_pointer(device_pixels);
}

static Run play_memory_type(const char *board, gboolean on_device)
{
    g_autofree char *producer = g_strdup_printf("layout=pitch board=%s", board);
    GstElement *pipeline = nvmm_pipeline(USUAL, producer, "nzcompact name=nz hue=160:20");

    g_object_set(child(pipeline, "upload"), "copy-to-device", on_device ? copy_to_device : NULL,
                 NULL);
    Run run = play(pipeline);
    g_clear_pointer(&device_pixels, nz_device_array_release);
    return run;
}

TEST(cuda_memory_types_are_read_by_their_pointers)
{
    if (!is_stand_in())
        skip();
    static const char *const boards[] = {"memory=6", "memory=1", "memory=3", "memory=2"};
    g_auto(Run) right = play_ordinary(USUAL, "hue=160:20");

    for (guint i = 0; i < (on_cuda() ? 4U : 3U); i++) {
        g_auto(Run) found = play_memory_type(boards[i], on_cuda() && i > 0);

        expect_same(&right, &found);
        assert_int_equal(found.copied, on_cuda() && i == 0 ? FRAMES : 0);
    }
}

TEST(what_cannot_be_read_is_refused_by_name)
{
    if (!is_stand_in())
        skip();
    static const char *const refusals[][2] = {{"batch=4", "a batch of 4 frames"},
                                              {"memory=7", "memory of type 7"},
                                              {"descriptor=100", "no NVMM descriptor"},
                                              {"memory=2", "CUDA device memory"}};

    for (guint i = 0; i < (on_cuda() ? 3U : 4U); i++) {
        g_auto(Run) found = play_memory_type(refusals[i][0], FALSE);

        assert_int_equal(found.records->len, 0);
        assert_non_null(strstr(found.messages->str, refusals[i][1]));
    }
}

TEST(a_buffer_smaller_than_its_caps_is_refused)
{
    GstHarness *producer = harness_new("nvmmupload", USUAL);
    GstHarness *harness = harness_new(
        "nzcompact", "video/x-raw(memory:NVMM),format=NV12,width=70,height=40,framerate=1/1");

    assert_int_equal(
        gst_harness_push(harness, gst_harness_push_and_pull(producer, frame_filled(1, 8192))),
        GST_FLOW_ERROR);
    expect_message(harness->element, GST_MESSAGE_ERROR, "is not the 70x40 NV12");
    harness_free(harness);
    harness_free(producer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_layout_and_descriptor_gives_the_ordinary_records),
        cmocka_unit_test(nzannotate_passes_frames_on_with_their_lists),
        cmocka_unit_test(readers_on_a_tee_share_a_buffer),
        cmocka_unit_test(caps_may_change),
        cmocka_unit_test(a_buffer_is_registered_once_unless_each_frame_is_asked_for),
        cmocka_unit_test(after_a_demuxer_a_surface_is_still_registered_once),
        cmocka_unit_test(the_matrix_and_range_are_the_buffers_and_then_those_of_the_caps),
        cmocka_unit_test(an_image_that_its_producer_leaves_mapped_stays_registered),
        cmocka_unit_test(buffers_are_let_go_before_a_decoder_frees_them),
        cmocka_unit_test(buffers_are_let_go_when_a_decoder_stops_with_no_eos),
        cmocka_unit_test(with_no_egl_frames_are_mapped_unless_there_are_cuda_buffers),
        cmocka_unit_test(cuda_memory_types_are_read_by_their_pointers),
        cmocka_unit_test(what_cannot_be_read_is_refused_by_name),
        cmocka_unit_test(a_buffer_smaller_than_its_caps_is_refused),
    };
    return cmocka_run_group_tests(tests, start, NULL);
}
