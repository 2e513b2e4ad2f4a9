/* nzrossink over a fake node. test_topics.py has the real one. */
#include "fake_node.h"
#include "plugins/ros/nzrossink.h"
#include "plugins/ros/outbox.h"
#include "plugins/support.h"
#include "support/allocations.h"

#include <string.h>

#define AWAIT(condition)                                                                           \
    for (GstClockTime waited = 0; !(condition); waited += GST_MSECOND) {                           \
        assert_true(waited < PATIENCE);                                                            \
        g_usleep(1000);                                                                            \
    }
#define NOW(member) g_atomic_int_get(&fake.member)
#define SET(member, value) g_atomic_int_set(&fake.member, value)

#define USUAL_HISTORY 5
#define SMALL_SIDE 4
#define LARGE_SIDE 128

typedef struct {
    GstElement *pipeline, *sink;
    GstPad *source;
    gboolean is_live;
} Rig;

static gboolean answer_latency(GstPad *pad, G_GNUC_UNUSED GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return FALSE;
    gst_query_set_latency(query, ((Rig *)gst_pad_get_element_private(pad))->is_live, 0,
                          GST_CLOCK_TIME_NONE);
    return TRUE;
}

/* The test's own thread pushes into the first of `elements`, so a stall is a hang. */
static void rig_open(Rig *rig, const char *elements, const char *caps, gboolean is_live)
{
    g_autofree char *line = g_strdup_printf("pipeline.( %s name=sink async=false )", elements);
    GstSegment segment;

    memset(&fake, 0, sizeof fake);
    *rig = (Rig){gst_parse_launch(line, NULL), .is_live = is_live};
    rig->sink = child(rig->pipeline, "sink");
    rig->source = gst_object_ref_sink(gst_pad_new("src", GST_PAD_SRC));
    gst_pad_set_element_private(rig->source, rig);
    gst_pad_set_query_function(rig->source, answer_latency);
    g_autoptr(GstPad) first = gst_bin_find_unlinked_pad(GST_BIN(rig->pipeline), GST_PAD_SINK);
    gst_pad_link_full(rig->source, first, GST_PAD_LINK_CHECK_NOTHING);
    gst_pad_set_active(rig->source, TRUE);
    if (gst_element_set_state(rig->pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
        return;

    g_autoptr(GstCaps) parsed = gst_caps_from_string(caps);
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_push_event(rig->source, gst_event_new_stream_start("test"));
    gst_pad_push_event(rig->source, gst_event_new_caps(parsed));
    gst_pad_push_event(rig->source, gst_event_new_segment(&segment));
}

static void rig_for_frames(Rig *rig, guint side, const char *properties, gboolean is_live)
{
    g_autofree char *elements =
        g_strdup_printf("nzcompact name=nz backend=cpu ! nzrossink %s", properties);
    g_autofree char *caps =
        g_strdup_printf("video/x-raw,framerate=30/1,format=GRAY8,width=%u,height=%u", side, side);

    rig_open(rig, elements, caps, is_live);
}

static gboolean rig_end(Rig *rig)
{
    return gst_pad_push_event(rig->source, gst_event_new_eos());
}

static void rig_close(Rig *rig)
{
    gst_element_set_state(rig->pipeline, GST_STATE_NULL);
    gst_object_unref(rig->pipeline);
    gst_object_unref(rig->source);
    assert_int_equal(NOW(open), 0);
}

static GstFlowReturn push_filled(Rig *rig, guint side, guint8 value)
{
    return gst_pad_push(rig->source, frame_filled(value, (gsize)side * side));
}

static GstBuffer *record_of(nz_points points, gint64 capture_ns)
{
    nz_record record = {NZ_RECORD_POINTS, .stamp.capture_ns = capture_ns, .points = points};
    gsize size = nz_record_size(&record);
    void *bytes = g_malloc(size);

    assert_int_equal(nz_record_write(&record, bytes, size), NZ_OK);
    return gst_buffer_new_wrapped(bytes, size);
}

static nz_points one_point(const void *value, nz_sample_type type)
{
    static const nz_xy place = {3, 1};

    return (nz_points){&place, value, 1, 1, 4, 4, type, NZ_COORDS_XY};
}

TEST(every_type_of_value_is_an_intensity_and_a_depth)
{
    const void *values[] = {&(guint8){200}, &(guint16){200}, &(gint32){200}, &(float){200}};
    Rig rig;

    rig_open(&rig, "nzrossink intrinsics=2,4,1,0 depth-scale=0.5", GST_NZ_LIST_MEDIA_TYPE, FALSE);
    for (guint i = 0; i < 4; i++)
        gst_pad_push(rig.source, record_of(one_point(values[i], i + 1), NZ_TIME_NONE));
    gst_pad_push(rig.source, record_of(one_point("", NZ_SAMPLE_UINT8), NZ_TIME_NONE));
    assert_true(rig_end(&rig));
    for (guint i = 0; i < 4; i++) {
        assert_memory_equal(fake.messages[i].first, ((float[]){100, 25, 100, 200}), 16);
        assert_true(fake.messages[i].is_dense);
    }
    assert_int_equal(fake.messages[4].count, 1);
    assert_false(fake.messages[4].is_dense);
    assert_int_equal(counter(rig.sink, "published"), 5);
    rig_close(&rig);
}

static const void *field_of(const GstNzCloud *cloud, guint item, const char *name, const char *type)
{
    const nz_field *field = cloud->fields;

    while (field->name && strcmp(field->name, name) != 0)
        field++;
    assert_non_null(field->name);
    assert_string_equal(field->type, type);
    return cloud->data + (gsize)item * cloud->item_bytes + field->offset;
}

TEST(a_blob_carries_its_class_and_id)
{
    const nz_blob items[2] = {{.area = 1}, {.x = 7, .area = 2}};
    const nz_blob_shape shapes[2] = {{0}, {.angle = 30}};
    const int32_t classes[2] = {1, -3};
    const nz_blob_id ids[2] = {{0}, {5, 6, 0.5F, -2}};
    nz_record record = {NZ_RECORD_BLOBS, .blobs = {classes, items, 2, 2, 9, 9, .ids = ids}};
    nz_geometry *geometry = NULL;
    GstNzCloud cloud = {0};

    assert_int_equal(nz_geometry_create(NULL, &geometry), NZ_OK);
    for (int has_shapes = 0; has_shapes < 2; has_shapes++) {
        record.blobs.shapes = has_shapes ? shapes : NULL;
        assert_null(gst_nz_cloud_fill(&cloud, geometry, &record));
        assert_int_equal(cloud.item_bytes, has_shapes ? 156 : 100);
        assert_memory_equal(field_of(&cloud, 1, "pixel_x", "float64"), &items[1].x, 8);
        assert_memory_equal(field_of(&cloud, 1, "class", "int32"), &classes[1], 4);
        assert_memory_equal(field_of(&cloud, 1, "id", "uint32"), &ids[1].id, 4);
        assert_memory_equal(field_of(&cloud, 1, "vy", "float32"), &ids[1].vy, 4);
    }
    assert_memory_equal(field_of(&cloud, 1, "angle", "float64"), &shapes[1].angle, 8);
    gst_nz_cloud_clear(&cloud);
    nz_geometry_destroy(geometry);
}

static void stall_under_a_camera(guint side, const char *properties, guint kept)
{
    const guint frames = 100;
    Rig rig;

    rig_for_frames(&rig, side, properties, TRUE);
    SET(is_blocked, TRUE);
    push_filled(&rig, side, 1);
    AWAIT(NOW(entered) == 1);
    if (side > SMALL_SIDE)
        expect_message(rig.pipeline, GST_MESSAGE_WARNING, "nearly every pixel was kept");
    for (guint frame = 2; frame <= frames; frame++)
        assert_int_equal(push_filled(&rig, side, frame), GST_FLOW_OK);
    assert_int_equal(counter(child(rig.pipeline, "nz"), "spilled"), 0);
    expect_message(rig.pipeline, GST_MESSAGE_WARNING, "oldest are dropped");
    SET(is_blocked, FALSE);
    assert_true(rig_end(&rig));

    assert_int_equal(counter(rig.sink, "published"), 1 + kept);
    assert_int_equal(counter(rig.sink, "dropped"), frames - 1 - kept);
    for (guint i = 1; i <= kept; i++)
        assert_int_equal(fake.messages[i].first[3], frames - kept + i);
    rig_close(&rig);
    GstNzCounts counts = {1 + kept, .dropped = frames - 1 - kept, .frames_lost = frames - 1 - kept};
    assert_memory_equal(&fake.counts, &counts, sizeof counts);
}

TEST(a_blocked_middleware_stalls_no_camera_and_the_newest_lists_survive)
{
    stall_under_a_camera(SMALL_SIDE, "", USUAL_HISTORY);
    stall_under_a_camera(SMALL_SIDE, "history=1000", GST_NZ_OUTBOX_RECORDS);
    stall_under_a_camera(112, "history=1000", 8); /* Each is just under 64 KiB. */
    stall_under_a_camera(LARGE_SIDE, "history=1000", 1);
}

static gpointer push_twenty(gpointer rig)
{
    GstFlowReturn flow = GST_FLOW_OK;

    for (guint8 frame = 1; frame <= 20 && flow == GST_FLOW_OK; frame++)
        flow = push_filled(rig, SMALL_SIDE, frame);
    return GINT_TO_POINTER(flow);
}

static GThread *fill_the_outbox(Rig *rig)
{
    rig_for_frames(rig, SMALL_SIDE, "", FALSE);
    SET(is_blocked, TRUE);
    GThread *pusher = g_thread_new("pusher", push_twenty, rig);
    AWAIT(counter(child(rig->pipeline, "nz"), "frames") == USUAL_HISTORY + 2);
    return pusher;
}

TEST(a_file_waits_and_loses_nothing_across_a_pause)
{
    Rig rig;
    GThread *pusher = fill_the_outbox(&rig);

    gst_element_set_state(rig.pipeline, GST_STATE_PAUSED);
    gst_element_set_state(rig.pipeline, GST_STATE_PLAYING);
    SET(is_blocked, FALSE);
    assert_int_equal(GPOINTER_TO_INT(g_thread_join(pusher)), GST_FLOW_OK);
    assert_true(rig_end(&rig));
    assert_int_equal(NOW(published), 20);
    for (guint i = 0; i < 20; i++)
        assert_int_equal(fake.messages[i].first[3], i + 1);
    rig_close(&rig);
}

TEST(a_flush_ends_the_wait)
{
    Rig rig;
    GThread *pusher = fill_the_outbox(&rig);

    gst_pad_push_event(rig.source, gst_event_new_flush_start());
    assert_int_equal(GPOINTER_TO_INT(g_thread_join(pusher)), GST_FLOW_FLUSHING);
    SET(is_blocked, FALSE);
    rig_close(&rig);
}

static gpointer end_stream(gpointer rig)
{
    rig_end(rig);
    return NULL;
}

TEST(lingering_has_a_limit_and_stopping_cuts_it_short)
{
    Rig rig;

    rig_for_frames(&rig, SMALL_SIDE, "reliable=true linger=100", FALSE);
    SET(is_unacknowledged, TRUE);
    assert_true(rig_end(&rig));
    expect_message(rig.pipeline, GST_MESSAGE_WARNING, "raise linger");
    rig_close(&rig);

    rig_for_frames(&rig, SMALL_SIDE, "reliable=true linger=2000000000", FALSE);
    SET(is_unacknowledged, TRUE);
    GThread *ender = g_thread_new("ender", end_stream, &rig);
    AWAIT(NOW(delivery_waits) > 1);
    gst_element_set_state(rig.pipeline, GST_STATE_READY);
    g_thread_join(ender);
    rig_close(&rig);
}

/* `age` is by the record's capture time. By the pipeline's clock, the frame is an hour old. */
static void expect_age(const char *element, gboolean is_live, gint64 age, gint64 expected)
{
    const GstClockTime hour = 3600 * GST_SECOND;
    Rig rig;

    rig_open(&rig, element, GST_NZ_LIST_MEDIA_TYPE, is_live);
    gint64 before = g_get_real_time() * 1000;
    g_autoptr(GstClock) clock =
        g_object_new(GST_TYPE_SYSTEM_CLOCK, "clock-type", GST_CLOCK_TYPE_REALTIME, NULL);
    gst_element_set_clock(rig.sink, gst_object_ref_sink(clock));
    gst_element_set_base_time(rig.sink, gst_clock_get_time(clock) - hour);
    GstBuffer *record = record_of(one_point("a", NZ_SAMPLE_UINT8),
                                  age ? g_get_monotonic_time() * 1000 - age : NZ_TIME_NONE);
    GST_BUFFER_PTS(record) = 0;
    gst_pad_push(rig.source, record);
    assert_true(rig_end(&rig));

    /* Reading two clocks in turn can be out by as long as the whole took, and no more. */
    gint64 taken = g_get_real_time() * 1000 - before + 2000;
    assert_in_range(fake.messages[0].stamp_ns + expected, before - taken, before + 2 * taken);
    rig_close(&rig);
}

TEST(stamps_are_capture_times)
{
    const gint64 second = GST_SECOND, hour = 3600 * second;

    expect_age("nzrossink", TRUE, 2 * second, 2 * second);
    expect_age("nzrossink sync=false", FALSE, 2 * second, 2 * second);
    expect_age("nzrossink", TRUE, 0, hour);
    expect_age("nzrossink", TRUE, -hour, hour);
    expect_age("nzrossink", FALSE, 2 * second, 0);
    expect_age("nzrossink sync=false", FALSE, hour, 0);
}

TEST(frames_allocate_nothing)
{
    GstBuffer *frames[] = {frame_filled(0, LARGE_SIDE * LARGE_SIDE),
                           frame_filled(9, LARGE_SIDE * LARGE_SIDE)};
    guint64 before = 0;
    Rig rig;

    rig_for_frames(&rig, LARGE_SIDE, "intrinsics=99,99,64,64 depth-scale=1", TRUE);
    for (gint frame = 0; frame < 200; frame++) {
        if (frame == 20)
            before = allocations_made();
        gst_pad_push(rig.source, gst_buffer_ref(frames[frame % 2]));
        AWAIT(NOW(published) > frame);
    }
    guint64 made = allocations_made() - before;
    rig_close(&rig);
    gst_buffer_unref(frames[0]);
    gst_buffer_unref(frames[1]);
    if (before == 0)
        skip(); /* A sanitizer has its own allocator. */
    assert_int_equal(made, 0);
    assert_int_equal(fake.messages[198].count, 0);
    assert_int_equal(fake.messages[199].count, LARGE_SIDE * LARGE_SIDE);
}

static void expect_refusal(GstBuffer *buffer, gboolean is_broken, const char *words)
{
    Rig rig;

    rig_open(&rig, "nzrossink", GST_NZ_LIST_MEDIA_TYPE, FALSE);
    SET(is_broken, is_broken);
    gst_pad_push(rig.source, buffer);
    assert_false(rig_end(&rig));
    expect_message(rig.pipeline, GST_MESSAGE_ERROR, words);
    assert_int_equal(counter(rig.sink, "published"), 0);
    rig_close(&rig);
}

TEST(faults_name_their_cause)
{
    nz_points point = one_point("a", NZ_SAMPLE_UINT8);
    Rig rig;

    expect_refusal(frame_filled(7, 200), FALSE, "needs nzparse");
    expect_refusal(gst_buffer_append(record_of(point, 0), record_of(point, 0)), FALSE,
                   "more than one record");
    expect_refusal(record_of(point, 0), TRUE, "middleware is broken");
    point.coords_type = NZ_COORDS_NONE;
    expect_refusal(record_of(point, 0), FALSE, "no coordinates");

    const char *const cases[][2] = {{"depth-scale=0.001", "needs intrinsics"},
                                    {"intrinsics=1,2", "FX,FY,CX,CY"},
                                    {"preset-file=absent.conf", "absent.conf"}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        rig_for_frames(&rig, SMALL_SIDE, cases[i][0], FALSE);
        g_autoptr(GstMessage) error =
            gst_bus_pop_filtered(GST_ELEMENT_BUS(rig.pipeline), GST_MESSAGE_ERROR);
        g_autoptr(GError) fault = NULL;
        gst_message_parse_error(error, &fault, NULL);
        assert_non_null(strstr(fault->message, cases[i][1]));
        rig_close(&rig);
    }

    rig_for_frames(&rig, SMALL_SIDE, "subscriber-wait=1", FALSE);
    expect_message(rig.pipeline, GST_MESSAGE_WARNING, "no subscriber came");
    rig_close(&rig);
}

static int start_with_sink(void **state)
{
    return start_gstreamer(state) || !gst_nz_rossink_register(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_of_value_is_an_intensity_and_a_depth),
        cmocka_unit_test(a_blob_carries_its_class_and_id),
        cmocka_unit_test(a_blocked_middleware_stalls_no_camera_and_the_newest_lists_survive),
        cmocka_unit_test(a_file_waits_and_loses_nothing_across_a_pause),
        cmocka_unit_test(a_flush_ends_the_wait),
        cmocka_unit_test(lingering_has_a_limit_and_stopping_cuts_it_short),
        cmocka_unit_test(stamps_are_capture_times),
        cmocka_unit_test(frames_allocate_nothing),
        cmocka_unit_test(faults_name_their_cause),
    };
    return cmocka_run_group_tests(tests, start_with_sink, NULL);
}
