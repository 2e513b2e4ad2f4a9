/*
 * drive_stream processor|elements points|blobs OUT.nz STEP...
 *
 * Takes the steps of test_adapters.py through the C processor or the elements, and prints the
 * counters. A step is "set NAME=VALUE...", "restart", or "frame FORMAT WIDTH HEIGHT FILE".
 */
#include "plugins/support.h"

#include <gst/base/gstbasetransform.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAME_NS (40 * GST_MSECOND)

typedef struct stream {
    nz_processor *processor;
    GstElement *elements[2]; /* nzcompact, and nzblobs or NULL */
    GstHarness *harness;
    FILE *records;
    uint64_t frames;
} stream;

static void check(nz_status status)
{
    if (status != NZ_OK)
        g_error("%s", nz_last_error());
}

static void set_on_processor(stream *self, char **pairs)
{
    nz_settings *settings;
    check(nz_settings_create(&settings));
    nz_processor_settings(self->processor, settings);
    for (; *pairs; pairs++) {
        g_auto(GStrv) pair = g_strsplit(*pairs, "=", 2);
        check(nz_settings_set(settings, pair[0], pair[1]));
    }
    (void)nz_processor_update(self->processor, settings); /* Some are meant to be refused. */
    nz_settings_destroy(settings);
}

static void set_on_element(GObject *element, char **pairs)
{
    g_object_freeze_notify(element);
    for (; *pairs; pairs++) {
        g_auto(GStrv) pair = g_strsplit(*pairs, "=", 2);
        if (g_object_class_find_property(G_OBJECT_GET_CLASS(element), pair[0]))
            gst_util_set_object_arg(element, pair[0], pair[1]);
    }
    g_object_thaw_notify(element);
}

static void process(stream *self, nz_shape shape, const void *pixels)
{
    nz_stamp stamp = {self->frames, (int64_t)(self->frames * FRAME_NS), FRAME_NS, NZ_TIME_NONE};
    const nz_record *record;
    check(nz_process(self->processor, &(nz_image){shape, {pixels}}, &stamp, &record));
    size_t size = nz_record_size(record);
    g_autofree void *bytes = g_malloc(size);
    check(nz_record_write(record, bytes, size));
    assert_int_equal(fwrite(bytes, 1, size, self->records), size);
}

static void start_elements(stream *self)
{
    GstElement *bin = gst_bin_new(NULL), *last = self->elements[self->elements[1] != NULL];
    gst_bin_add_many(GST_BIN(bin), self->elements[0], self->elements[1], NULL);
    assert_true(last == self->elements[0] || gst_element_link(self->elements[0], last));
    gst_element_add_pad(bin,
                        gst_ghost_pad_new("sink", GST_BASE_TRANSFORM_SINK_PAD(self->elements[0])));
    gst_element_add_pad(bin, gst_ghost_pad_new("src", GST_BASE_TRANSFORM_SRC_PAD(last)));
    self->harness = gst_harness_new_with_element(gst_object_ref_sink(bin), "sink", "src");
    gst_object_unref(bin);
}

static void push_frame(stream *self, nz_shape shape, GstBuffer *buffer)
{
    if (!self->harness)
        start_elements(self);
    GstCaps *caps = gst_caps_new_simple(
        "video/x-raw", "format", G_TYPE_STRING, shape.format, "width", G_TYPE_INT, (int)shape.width,
        "height", G_TYPE_INT, (int)shape.height, "framerate", GST_TYPE_FRACTION, 25, 1, NULL);
    gst_harness_set_src_caps(self->harness, caps);
    GST_BUFFER_PTS(buffer) = self->frames * FRAME_NS;
    GST_BUFFER_DURATION(buffer) = FRAME_NS;
    assert_int_equal(gst_harness_push(self->harness, buffer), GST_FLOW_OK);
    buffer = gst_harness_try_pull(self->harness);
    assert_non_null(buffer);
    GstMapInfo map;
    assert_true(gst_buffer_map(buffer, &map, GST_MAP_READ));
    assert_int_equal(fwrite(map.data, 1, map.size, self->records), map.size);
    gst_buffer_unmap(buffer, &map);
    gst_buffer_unref(buffer);
}

static void take_frame(stream *self, char **words)
{
    nz_shape shape = {words[0], strtoull(words[1], NULL, 10), strtoull(words[2], NULL, 10)};
    g_autofree char *pixels = NULL;
    gsize size;
    assert_true(g_file_get_contents(words[3], &pixels, &size, NULL));
    if (self->processor)
        process(self, shape, pixels);
    else
        push_frame(self, shape, frame_of(pixels, size));
    self->frames++;
}

/* As a flushing seek does. */
static void flush(GstHarness *harness)
{
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(harness, gst_event_new_flush_start());
    gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE));
    gst_harness_push_event(harness, gst_event_new_segment(&segment));
}

static void take_step(stream *self, const char *step)
{
    g_auto(GStrv) words = g_strsplit(step, " ", 0);
    bool is_change = strcmp(words[0], "set") == 0;
    if (strcmp(words[0], "frame") == 0)
        take_frame(self, words + 1);
    else if (self->processor && is_change)
        set_on_processor(self, words + 1);
    else if (self->processor)
        nz_processor_restart(self->processor);
    else if (!is_change)
        flush(self->harness);
    for (int i = 0; is_change && i < 2 && self->elements[i]; i++)
        set_on_element(G_OBJECT(self->elements[i]), words + 1);
}

static void print_counters(stream *self)
{
    const nz_counter *each;
    for (size_t i = 0; (each = nz_counter_at(i)); i++) {
        if (self->processor)
            printf("%s %" G_GUINT64_FORMAT "\n", each->name,
                   nz_processor_counter(self->processor, each->name));
        else if (each->stage == NZ_STAGE_COMPACTOR)
            printf("%s %" G_GUINT64_FORMAT "\n", each->name,
                   counter(self->elements[0], each->name));
    }
    if (self->elements[1])
        printf("blobs-truncated %" G_GUINT64_FORMAT "\n", counter(self->elements[1], "truncated"));
}

int main(int argc, char **argv)
{
    assert_true(argc > 3);
    bool has_blobs = strcmp(argv[2], "blobs") == 0;
    stream self = {.records = fopen(argv[3], "wb")};
    assert_non_null(self.records);
    if (strcmp(argv[1], "processor") == 0) {
        check(nz_processor_create(NULL, has_blobs ? NZ_RECORD_BLOBS : NZ_RECORD_POINTS,
                                  &self.processor));
    } else {
        start_gstreamer(NULL);
        self.elements[0] = gst_element_factory_make("nzcompact", NULL);
        if (has_blobs)
            self.elements[1] = gst_element_factory_make("nzblobs", NULL);
    }
    for (int i = 4; i < argc; i++)
        take_step(&self, argv[i]);
    print_counters(&self);

    nz_processor_destroy(self.processor);
    if (self.harness)
        gst_harness_teardown(self.harness);
    return fclose(self.records) != 0;
}
