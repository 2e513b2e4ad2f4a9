#include "support.h"

#include <string.h>

GST_PLUGIN_STATIC_DECLARE(nonzero);

int start_gstreamer(G_GNUC_UNUSED void **state)
{
    gst_init(NULL, NULL);
    GST_PLUGIN_STATIC_REGISTER(nonzero);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

gboolean on_cuda(void)
{
    return g_strcmp0(g_getenv("NZ_TEST_BACKEND"), "cuda") == 0;
}

static GstElement *parse(const char *description)
{
    g_autoptr(GError) error = NULL;
    GstElement *element = gst_parse_launch(description, &error);

    if (error)
        fail_msg("%s: %s", description, error->message);
    return gst_object_ref_sink(element);
}

static void choose_backend(GstElement *element)
{
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), "backend"))
        gst_util_set_object_arg(G_OBJECT(element), "backend", on_cuda() ? "cuda" : "cpu");
}

GstHarness *harness_new(const char *element, const char *caps)
{
    g_autoptr(GstElement) parsed = parse(element);
    g_autoptr(GstBus) bus = gst_bus_new();

    choose_backend(parsed);
    gst_element_set_bus(parsed, bus);
    GstHarness *harness = gst_harness_new_with_element(parsed, "sink", "src");
    gst_harness_set_src_caps_str(harness, caps);
    return harness;
}

void harness_free(GstHarness *harness)
{
    gst_element_set_bus(harness->element, NULL); /* Its messages hold the element. */
    gst_harness_teardown(harness);
}

GstElement *pipeline_new(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *description = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    GstElement *pipeline = parse(description);
    choose_backend(child(pipeline, "nz"));
    return pipeline;
}

GstElement *child(GstElement *pipeline, const char *name)
{
    GstElement *element = gst_bin_get_by_name(GST_BIN(pipeline), name);

    assert_non_null(element);
    gst_object_unref(element);
    return element;
}

char *text_of(GstMessage *message)
{
    g_autoptr(GError) error = NULL;

    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, &error, NULL);
    else
        gst_message_parse_warning(message, &error, NULL);
    return g_strdup(error->message);
}

void play_to_end(GstElement *pipeline)
{
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), PATIENCE,
                                                               GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    assert_non_null(message);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        fail_msg("%s", text_of(message));
}

void pipeline_free(GstElement *pipeline)
{
    assert_int_equal(gst_element_set_state(pipeline, GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
    gst_object_unref(pipeline);
}

GstBuffer *frame_of(const void *bytes, gsize size)
{
    GstBuffer *frame = gst_buffer_new_allocate(NULL, size, NULL);

    gst_buffer_fill(frame, 0, bytes, size);
    return frame;
}

GstBuffer *frame_filled(guint8 value, gsize size)
{
    GstBuffer *frame = gst_buffer_new_allocate(NULL, size, NULL);

    gst_buffer_memset(frame, 0, value, size);
    return frame;
}

void push(GstHarness *harness, GstBuffer *frame)
{
    GstFlowReturn flow = gst_harness_push(harness, frame);

    if (flow != GST_FLOW_OK)
        expect_no_message(harness->element);
    assert_int_equal(flow, GST_FLOW_OK);
}

nz_record read_record(GstBuffer *buffer)
{
    nz_record record;
    GstMapInfo map;

    assert_non_null(buffer);
    assert_true(gst_buffer_map(buffer, &map, GST_MAP_READ));
    if (nz_record_read(map.data, map.size, &record) != NZ_OK)
        fail_msg("%s", nz_last_error());
    assert_int_equal(record.size, map.size);
    gst_buffer_unmap(buffer, &map);
    return record;
}

void expect_points(const nz_points *points, const char *expected)
{
    g_autoptr(GString) text = g_string_new("");
    const nz_xy *places = points->coords;

    for (uint32_t i = 0; i < points->count; i++)
        g_string_append_printf(text, "%s(%u,%u,%u)", i ? " " : "", places[i].x, places[i].y,
                               points->sample_type == NZ_SAMPLE_UINT8
                                   ? ((const guint8 *)points->values)[i]
                                   : ((const guint16 *)points->values)[i]);
    assert_string_equal(text->str, expected);
}

void expect_list(GstHarness *harness, GstBuffer *frame, const char *expected)
{
    push(harness, frame);
    g_autoptr(GstBuffer) list = gst_harness_try_pull(harness);
    nz_record record = read_record(list);
    expect_points(&record.points, expected);
}

static GstMessage *next_complaint(GstElement *element)
{
    return gst_bus_pop_filtered(GST_ELEMENT_BUS(element), GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);
}

void expect_message(GstElement *element, GstMessageType type, const char *words)
{
    g_autoptr(GstMessage) message = next_complaint(element);

    assert_non_null(message);
    g_autofree char *text = text_of(message);
    if (GST_MESSAGE_TYPE(message) != type || !strstr(text, words))
        fail_msg("'%s' is not a message of type %s about '%s'", text,
                 gst_message_type_get_name(type), words);
    expect_no_message(element);
}

void expect_no_message(GstElement *element)
{
    GstMessage *message = next_complaint(element);

    if (message)
        fail_msg("unexpected message: %s", text_of(message));
}

guint64 counter(GstElement *element, const char *name)
{
    guint64 value = 0;

    g_object_get(element, name, &value, NULL);
    return value;
}

void expect_no_start(const char *element, const char *words)
{
    GstElement *pipeline = pipeline_new("fakesrc ! %s name=nz ! fakesink", element);

    assert_int_equal(gst_element_set_state(pipeline, GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);
    expect_message(pipeline, GST_MESSAGE_ERROR, words);
    pipeline_free(pipeline);
}

static GstPadProbeReturn answer_latency(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                        gpointer live)
{
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);

    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return GST_PAD_PROBE_OK;
    gst_query_set_latency(query, GPOINTER_TO_INT(live), 0, 0);
    return GST_PAD_PROBE_HANDLED;
}

void pretend_live(GstHarness *harness, gboolean is_live)
{
    gst_pad_add_probe(harness->srcpad, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, answer_latency,
                      GINT_TO_POINTER(is_live), NULL);
}
