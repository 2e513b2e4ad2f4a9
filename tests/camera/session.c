#include "session.h"

#include "support/allocations.h"

#include <string.h>

/* Only a hang takes this long. */
#define PATIENCE_US (120 * G_TIME_SPAN_SECOND)
#define WARM_UP_FRAMES 20
#define COUNTED_FRAMES 40

GST_PLUGIN_STATIC_DECLARE(nonzero);

static GstElement *pipeline;
static GBytes *latest_bytes;

void session_init(void)
{
    gst_init(NULL, NULL);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    GST_PLUGIN_STATIC_REGISTER(nonzero);
}

void session_stop(void)
{
    if (pipeline)
        gst_element_set_state(pipeline, GST_STATE_NULL);
    g_clear_object(&pipeline);
    g_clear_pointer(&latest_bytes, g_bytes_unref);
}

int session_teardown(G_GNUC_UNUSED void **state)
{
    session_stop();
    return 0;
}

GstElement *session_pipeline(void)
{
    return pipeline;
}

GstElement *session_element(const char *name)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
    return element;
}

void session_play(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *description = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GError) error = NULL;
    const char *backend = g_getenv("NZ_TEST_BACKEND");

    session_stop();
    pipeline = gst_parse_launch(description, &error);
    if (error)
        fail_msg("%s: %s", description, error->message);
    if (backend && session_element("compact"))
        gst_util_set_object_arg(G_OBJECT(session_element("compact")), "backend", backend);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
}

guint64 session_counter(const char *element, const char *name)
{
    guint64 value = 0;
    g_object_get(session_element(element), name, &value, NULL);
    return value;
}

static char *text_of(GstMessage *message)
{
    g_autoptr(GError) report = NULL;
    gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &report, NULL);
    return g_strdup(report->message);
}

GstSample *session_pull_sample(void)
{
    GstSample *sample = NULL;

    g_signal_emit_by_name(session_element("sink"), "try-pull-sample",
                          (GstClockTime)PATIENCE_US * GST_USECOND, &sample);
    if (!sample) {
        GstMessage *error = gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR);
        fail_msg("no frame came: %s", error ? text_of(error) : "and no error");
    }
    return sample;
}

const nz_record *session_pull(void)
{
    static nz_record record;
    g_autoptr(GstSample) sample = session_pull_sample();
    gpointer bytes = NULL;
    gsize size = 0;

    gst_buffer_extract_dup(gst_sample_get_buffer(sample), 0, G_MAXSIZE, &bytes, &size);
    g_clear_pointer(&latest_bytes, g_bytes_unref);
    latest_bytes = g_bytes_new_take(bytes, size);
    assert_int_equal(nz_record_read(bytes, size, &record), NZ_OK);
    return &record;
}

guint64 session_next_frame(void)
{
    return session_counter("camera", "frames") + session_counter("camera", "frames-lost") +
           session_counter("camera", "frames-damaged");
}

void session_pull_until(const char *counter, guint64 least)
{
    gint64 deadline = g_get_monotonic_time() + PATIENCE_US;

    while (session_counter("camera", counter) < least) {
        if (g_get_monotonic_time() > deadline)
            fail_msg("%s never reached %u", counter, (unsigned)least);
        session_pull();
    }
    for (guint64 next = session_next_frame(); session_pull()->stamp.frame < next;)
        continue;
}

void expect_words(const char *text, const char *words)
{
    if (!strstr(text, words))
        fail_msg("'%s' is not in: %s", words, text);
}

void session_expect(GstMessageType type, const char *words)
{
    for (;;) {
        g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
            GST_ELEMENT_BUS(pipeline), PATIENCE_US * GST_USECOND, type | GST_MESSAGE_ERROR);
        assert_non_null(message);
        g_autofree char *text = text_of(message);

        /* A slow machine may add the warning about silence. */
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING && !strstr(text, words))
            continue;
        expect_words(text, words);
        assert_int_equal(GST_MESSAGE_TYPE(message), type);
        assert_string_equal(GST_MESSAGE_SRC_NAME(message), "camera");
        return;
    }
}

static void await_frames(GstElement *camera, guint64 more)
{
    gint64 deadline = g_get_monotonic_time() + PATIENCE_US;
    guint64 start = 0;
    guint64 now = 0;

    g_object_get(camera, "frames", &start, NULL);
    while (now < start + more) {
        assert_true(g_get_monotonic_time() < deadline);
        g_usleep(5 * G_TIME_SPAN_MILLISECOND);
        g_object_get(camera, "frames", &now, NULL);
    }
}

void session_expect_free_frames(bool camera_copies)
{
    GstElement *camera = session_element("camera");

    if (!CAN_COUNT_ALLOCATIONS)
        skip();
    await_frames(camera, WARM_UP_FRAMES);
    uint64_t before = allocations_made();
    await_frames(camera, COUNTED_FRAMES);
    assert_int_equal(allocations_made() - before, 0);

    assert_int_equal(session_counter("camera", "frames-copied") > 0, camera_copies);
    assert_int_equal(session_counter("compact", "frames-copied"), 0);
    assert_int_equal(session_counter("compact", "extra-bytes"), 0);
    assert_true(session_counter("compact", "frames") >= COUNTED_FRAMES);
}

uint32_t point_value(const nz_points *points, size_t index)
{
    return points->sample_type == NZ_SAMPLE_UINT8 ? ((const uint8_t *)points->values)[index]
                                                  : ((const uint16_t *)points->values)[index];
}
