/* nonzero, through nzcompact: from pushing a frame to holding its record. */
#include "method.h"

#include <gst/check/gstharness.h>

typedef struct element {
    bench_method method;
    GstHarness *harness;
    size_t frame_bytes;
    GstBuffer *latest;
    void *copy; /* of `latest`, which `record` points into */
    nz_record record;
} element;

static bool run_element(bench_method *method, const void *frame)
{
    element *e = (element *)method;
    gst_buffer_replace(&e->latest, NULL);
    GstBuffer *buffer = gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, (void *)frame,
                                                    e->frame_bytes, 0, e->frame_bytes, NULL, NULL);
    if (gst_harness_push(e->harness, buffer) == GST_FLOW_OK)
        e->latest = gst_harness_try_pull(e->harness);
    return e->latest != NULL;
}

static const nz_points *element_points(bench_method *method)
{
    element *e = (element *)method;
    gsize size = 0;
    g_free(e->copy);
    gst_buffer_extract_dup(e->latest, 0, gst_buffer_get_size(e->latest), &e->copy, &size);
    return nz_record_read(e->copy, size, &e->record) == NZ_OK ? &e->record.points : NULL;
}

static void close_element(bench_method *method)
{
    element *e = (element *)method;
    gst_buffer_replace(&e->latest, NULL);
    gst_harness_teardown(e->harness);
    g_free(e->copy);
    g_free(e);
}

bench_method *bench_open_element(const char *description, const char *caps, size_t bytes)
{
    gst_init(NULL, NULL);
    GError *error = NULL;
    GstElement *made = gst_parse_launch(description, &error);
    if (made)
        gst_object_ref_sink(made);
    element *e = NULL;
    if (made && !error) {
        e = g_new0(element, 1);
        e->method = (bench_method){run_element, element_points, close_element};
        e->frame_bytes = bytes;
        e->harness = gst_harness_new_with_element(made, "sink", "src");
        gst_harness_set_src_caps_str(e->harness, caps);
    }
    g_clear_error(&error);
    g_clear_object(&made);
    return e ? &e->method : NULL;
}
