/* nzparse in pipelines: times, seeks, damage, and a client that joins late. */
#include "tests/lib/record/stream.h"

#include <glib/gstdio.h>
#include <gst/app/app.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define HANG (120 * GST_SECOND)
#define PULLED                                                                                     \
    "filesrc name=source ! nzparse name=parse ! appsink name=sink sync=false max-buffers=2"
#define PUSHED                                                                                     \
    "filesrc name=source blocksize=77 ! queue ! nzparse name=parse ! appsink name=sink sync=false"

GST_PLUGIN_STATIC_DECLARE(nonzero);

typedef struct player {
    char *path;
    GByteArray *stream;
    GstElement *pipeline;
    GstAppSink *sink; /* The pipeline owns it. */
} player;

static int set_up(void **state)
{
    player *self = *state = g_new0(player, 1);

    self->stream = g_byte_array_new();
    return !g_close(g_file_open_tmp("nzparse-XXXXXX.nz", &self->path, NULL), NULL);
}

static void discard(GstElement *pipeline)
{
    if (pipeline) {
        gst_element_set_state(pipeline, GST_STATE_NULL);
        gst_object_unref(pipeline);
    }
}

static int tear_down(void **state)
{
    player *self = *state;

    discard(self->pipeline);
    g_unlink(self->path);
    g_free(self->path);
    g_byte_array_unref(self->stream);
    g_free(self);
    return 0;
}

static void *child(GstElement *pipeline, const char *name)
{
    GstElement *element = gst_bin_get_by_name(GST_BIN(pipeline), name);

    assert_non_null(element);
    gst_object_unref(element);
    return element;
}

static void load(player *self, const char *description)
{
    discard(self->pipeline);
    self->pipeline = gst_parse_launch(description, NULL);
    assert_non_null(self->pipeline);
    self->sink = child(self->pipeline, "sink");
}

static void play(player *self, const char *description)
{
    load(self, description);
    assert_true(
        g_file_set_contents(self->path, (char *)self->stream->data, self->stream->len, NULL));
    g_object_set(child(self->pipeline, "source"), "location", self->path, NULL);
    gst_element_set_state(self->pipeline, GST_STATE_PLAYING);
}

static void record_frames(player *self, uint64_t first, uint64_t end)
{
    for (uint64_t frame = first; frame < end; frame++)
        stream_append(self->stream, stream_record(frame, frame % 7 == 3 ? 70000 : frame % 5 * 9));
}

typedef struct arrival {
    nz_record record;
    GstClockTime running_time;
    gboolean discont;
} arrival;

/* Takes a buffer, which must be exactly one record, with its own times and under its own caps. */
static arrival expect_frame(player *self, uint64_t frame)
{
    g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(self->sink, HANG);
    arrival got = {0};
    GstMapInfo map;
    int width = 0;

    assert_non_null(sample);
    GstBuffer *buffer = gst_sample_get_buffer(sample);
    assert_true(gst_buffer_map(buffer, &map, GST_MAP_READ));
    assert_int_equal(nz_record_read(map.data, map.size, &got.record), NZ_OK);
    assert_int_equal(got.record.size, map.size);
    gst_buffer_unmap(buffer, &map);
    assert_int_equal(got.record.stamp.frame, frame);
    assert_int_equal(GST_BUFFER_OFFSET(buffer), frame);
    assert_int_equal(GST_BUFFER_PTS(buffer), MAX(got.record.stamp.time_ns, -1));

    const GstStructure *caps = gst_caps_get_structure(gst_sample_get_caps(sample), 0);
    assert_string_equal(gst_structure_get_name(caps), got.record.kind == NZ_RECORD_BLOBS
                                                          ? "application/x-nonzero-blobs"
                                                          : "application/x-nonzero");
    assert_true(gst_structure_get_int(caps, "width", &width));
    assert_int_equal(width, got.record.points.width);
    got.running_time = gst_segment_to_running_time(gst_sample_get_segment(sample), GST_FORMAT_TIME,
                                                   GST_BUFFER_PTS(buffer));
    got.discont = GST_BUFFER_IS_DISCONT(buffer);
    return got;
}

static void expect_end(player *self)
{
    assert_null(gst_app_sink_try_pull_sample(self->sink, HANG));
    assert_true(gst_app_sink_is_eos(self->sink));
}

static void expect_message(player *self, GstMessageType type, const char *text)
{
    g_autoptr(GstMessage) message =
        gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(self->pipeline), HANG, type);
    g_autoptr(GError) error = NULL;

    assert_non_null(message);
    if (type == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, &error, NULL);
    if (type == GST_MESSAGE_WARNING)
        gst_message_parse_warning(message, &error, NULL);
    if (error)
        assert_non_null(strstr(error->message, text));
}

static gboolean seek(player *self, GstSeekFlags flags, gint64 start, gint64 stop)
{
    return gst_element_seek(self->pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH | flags,
                            GST_SEEK_TYPE_SET, start, GST_SEEK_TYPE_SET, stop);
}

static void joined_recordings_play_straight_through(void **state)
{
    player *self = *state;

    record_frames(self, 9000, 9005);
    record_frames(self, 0, 5);
    for (int pushed = 0; pushed < 2; pushed++) {
        play(self, pushed ? PUSHED : PULLED);
        for (uint64_t n = 0; n < 10; n++) {
            arrival got = expect_frame(self, n < 5 ? 9000 + n : n - 5);
            assert_int_equal(got.running_time, n * FRAME_NS);
            assert_int_equal(got.discont, n % 5 == 0);
        }
        expect_end(self);
    }
}

static void caps_follow_the_records(void **state)
{
    player *self = *state;
    nz_record record = stream_record(1, 2);

    record_frames(self, 0, 1);
    record.points.width = 320;
    record.stamp.time_ns = NZ_TIME_NONE;
    stream_append(self->stream, record);
    record.kind = NZ_RECORD_BLOBS;
    record.stamp.frame = 2;
    stream_append(self->stream, record);
    play(self, PULLED);
    for (uint64_t frame = 0; frame < 3; frame++)
        expect_frame(self, frame);
    expect_end(self);
}

static void seeks_land_on_the_frame(void **state)
{
    player *self = *state;
    gint64 duration = 0;

    record_frames(self, 10, 110);
    play(self, PULLED);
    expect_frame(self, 10);
    assert_true(gst_element_query_duration(self->pipeline, GST_FORMAT_TIME, &duration));
    assert_int_equal(duration, 110 * FRAME_NS);
    for (gint64 step = 0; step < 100; step++) {
        gint64 frame = 10 + step * 37 % 100;
        assert_true(seek(self, 0, frame * FRAME_NS + step % 2 * (FRAME_NS - 1), -1));
        assert_true(expect_frame(self, (uint64_t)frame).discont);
    }

    assert_true(seek(self, 0, 50 * FRAME_NS, 52 * FRAME_NS));
    assert_int_equal(expect_frame(self, 50).running_time, 0);
    expect_frame(self, 51);
    expect_end(self);
    assert_true(seek(self, 0, 500 * FRAME_NS, -1));
    expect_end(self);
    assert_true(seek(self, 0, 0, -1));
    assert_int_equal(expect_frame(self, 10).running_time, 0);
}

static void segment_seeks_loop(void **state)
{
    player *self = *state;

    record_frames(self, 0, 20);
    play(self, PULLED);
    expect_frame(self, 0);
    assert_true(seek(self, GST_SEEK_FLAG_SEGMENT, 4 * FRAME_NS, 5 * FRAME_NS));
    expect_frame(self, 4);
    expect_message(self, GST_MESSAGE_SEGMENT_DONE, NULL);
    assert_true(gst_element_seek(self->pipeline, 1, GST_FORMAT_TIME, 0, GST_SEEK_TYPE_SET,
                                 4 * FRAME_NS, GST_SEEK_TYPE_SET, 5 * FRAME_NS));
    assert_int_equal(expect_frame(self, 4).running_time, FRAME_NS);
    expect_end(self);
}

static void a_stream_refuses_to_seek(void **state)
{
    player *self = *state;

    record_frames(self, 0, 2);
    play(self, PUSHED);
    expect_frame(self, 0);
    assert_false(seek(self, 0, 0, -1));
    expect_frame(self, 1);
}

static void damage_is_reported_and_counted(void **state)
{
    player *self = *state;

    record_frames(self, 0, 6);
    self->stream->data[128 + 130] ^= 1;
    g_byte_array_set_size(self->stream, self->stream->len - 28);
    for (int pushed = 0; pushed < 2; pushed++) {
        guint64 gaps = 0;
        guint64 skipped = 0;

        play(self, pushed ? PUSHED : PULLED);
        expect_frame(self, 0);
        for (uint64_t frame = 2; frame < 5; frame++)
            assert_int_equal(expect_frame(self, frame).discont, frame == 2);
        expect_end(self);
        expect_message(self, GST_MESSAGE_WARNING, "144 damaged bytes at byte 128");
        expect_message(self, GST_MESSAGE_WARNING, "the last 100 bytes");
        g_object_get(child(self->pipeline, "parse"), "gaps", &gaps, "skipped-bytes", &skipped,
                     NULL);
        assert_int_equal(gaps, 2);
        assert_int_equal(skipped, 244);
    }
}

static void other_files_are_an_error(void **state)
{
    player *self = *state;

    play(self, PULLED);
    expect_message(self, GST_MESSAGE_ERROR, "it is empty");
    g_byte_array_append(self->stream, (const guint8 *)"frame,x,y,value\n", 16);
    play(self, PUSHED);
    expect_message(self, GST_MESSAGE_ERROR, "no whole record");
}

static void decodebin_recognises_a_recording(void **state)
{
    player *self = *state;

    record_frames(self, 0, 5);
    g_byte_array_remove_range(self->stream, 0, 50);
    play(self, "filesrc name=source ! decodebin caps=application/x-nonzero ! "
               "appsink name=sink sync=false");
    expect_frame(self, 1);
}

#define NOISE_CAPS "video/x-raw,format=GRAY8,width=100,height=37"

static void a_recording_expands_to_the_kept_pixels(void **state)
{
    player *self = *state;
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);

    load(self, "videotestsrc pattern=snow num-buffers=5 ! " NOISE_CAPS " ! tee name=both ! queue ! "
               "appsink name=sink sync=false both. ! queue ! nzcompact min=200 backend=cpu ! "
               "filesink name=file");
    g_object_set(child(self->pipeline, "file"), "location", self->path, NULL);
    gst_element_set_state(self->pipeline, GST_STATE_PLAYING);
    for (int i = 0; i < 5; i++) {
        g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(self->sink, HANG);
        g_ptr_array_add(frames, gst_buffer_ref(gst_sample_get_buffer(sample)));
    }
    expect_end(self);
    expect_message(self, GST_MESSAGE_EOS, NULL);

    load(self, "filesrc name=source ! nzparse ! nzexpand ! " NOISE_CAPS
               " ! appsink name=sink sync=false");
    g_object_set(child(self->pipeline, "source"), "location", self->path, NULL);
    gst_element_set_state(self->pipeline, GST_STATE_PLAYING);
    for (guint i = 0; i < frames->len; i++) {
        g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(self->sink, HANG);
        GstBuffer *original = g_ptr_array_index(frames, i);
        guint8 kept[100 * 37];

        assert_int_equal(gst_buffer_extract(original, 0, kept, sizeof kept), sizeof kept);
        for (size_t pixel = 0; pixel < sizeof kept; pixel++)
            kept[pixel] = kept[pixel] >= 200 ? kept[pixel] : 0;
        assert_int_equal(gst_buffer_memcmp(gst_sample_get_buffer(sample), 0, kept, sizeof kept), 0);
        assert_int_equal(GST_BUFFER_PTS(gst_sample_get_buffer(sample)), GST_BUFFER_PTS(original));
    }
    expect_end(self);
}

static void send_bytes(GstElement *server, const guint8 *bytes, gsize size)
{
    GstBuffer *buffer = gst_buffer_new_allocate(NULL, size, NULL);

    gst_buffer_fill(buffer, 0, bytes, size);
    assert_int_equal(gst_app_src_push_buffer(child(server, "source"), buffer), GST_FLOW_OK);
}

static void note_client(G_GNUC_UNUSED GstElement *sink, GObject *socket, GAsyncQueue *events)
{
    g_async_queue_push(events, socket);
}

/* The client comes after frames 0 to 2, and in the middle of frame 3. */
static void a_late_client_gets_every_later_list(void **state)
{
    player *self = *state;
    g_autoptr(GAsyncQueue) events = g_async_queue_new();
    GstElement *server = gst_parse_launch(
        "appsrc name=source ! tcpserversink name=sink host=127.0.0.1 port=0 sync=false", NULL);
    const guint early = 5001;
    guint64 served = 0;
    int port = 0;

    record_frames(self, 0, 30);
    g_signal_connect(child(server, "sink"), "client-added", G_CALLBACK(note_client), events);
    gst_element_set_state(server, GST_STATE_PLAYING);
    send_bytes(server, self->stream->data, early);
    for (; served < early; g_usleep(1000))
        g_object_get(child(server, "sink"), "bytes-to-serve", &served, "current-port", &port, NULL);

    load(self, "tcpclientsrc name=source host=127.0.0.1 ! nzparse ! appsink name=sink sync=false");
    g_object_set(child(self->pipeline, "source"), "port", port, NULL);
    gst_element_set_state(self->pipeline, GST_STATE_PLAYING);
    assert_non_null(g_async_queue_timeout_pop(events, HANG / GST_USECOND));
    send_bytes(server, self->stream->data + early, self->stream->len - early);
    for (uint64_t frame = 4; frame < 30; frame++)
        assert_int_equal(expect_frame(self, frame).running_time, (frame - 4) * FRAME_NS);
    discard(server);
    expect_end(self);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(joined_recordings_play_straight_through),
        TEST(caps_follow_the_records),
        TEST(seeks_land_on_the_frame),
        TEST(segment_seeks_loop),
        TEST(a_stream_refuses_to_seek),
        TEST(damage_is_reported_and_counted),
        TEST(other_files_are_an_error),
        TEST(decodebin_recognises_a_recording),
        TEST(a_recording_expands_to_the_kept_pixels),
        TEST(a_late_client_gets_every_later_list),
    };

    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    gst_init(NULL, NULL);
    GST_PLUGIN_STATIC_REGISTER(nonzero);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
