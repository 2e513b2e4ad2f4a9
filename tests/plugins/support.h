/* What the tests of the elements share. */
#ifndef NZ_TESTS_PLUGINS_SUPPORT_H
#define NZ_TESTS_PLUGINS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <gst/check/gstharness.h>
#include <gst/video/video.h>
#include <nonzero/gst.h>
#include <nonzero/nonzero.h>

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

/* Only a hang takes this long. */
#define PATIENCE (120 * GST_SECOND)

#define RAW(format, width, height)                                                                 \
    "video/x-raw,framerate=30/1,format=" #format ",width=" #width ",height=" #height

#define BYTES(...) (const guint8[]){__VA_ARGS__}, sizeof((const guint8[]){__VA_ARGS__})

/* A group set-up: starts GStreamer with the plugin, and makes its warnings fatal. */
int start_gstreamer(void **state);

gboolean on_cuda(void);

/* A playing element, given as in gst-launch, on the back end under test and with a bus. */
GstHarness *harness_new(const char *element, const char *caps);
void harness_free(GstHarness *harness);

/* A pipeline in which the element named "nz" runs on the back end under test. */
GstElement *pipeline_new(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* A child, which the pipeline keeps alive. */
GstElement *child(GstElement *pipeline, const char *name);
void play_to_end(GstElement *pipeline);
void pipeline_free(GstElement *pipeline);

GstBuffer *frame_of(const void *bytes, gsize size);
GstBuffer *frame_filled(guint8 value, gsize size);
void push(GstHarness *harness, GstBuffer *frame);

/* Checks a record. Its arrays last as long as the buffer. */
nz_record read_record(GstBuffer *buffer);
/* Compares with text such as "(2,0,1) (0,1,2)". */
void expect_points(const nz_points *points, const char *expected);
/* Pushes a frame, and compares its list. */
void expect_list(GstHarness *harness, GstBuffer *frame, const char *expected);

/* Of an error or a warning; to free. */
char *text_of(GstMessage *message);

/* The next error or warning on the element's bus has `words` in it, and is the only one. */
void expect_message(GstElement *element, GstMessageType type, const char *words);
void expect_no_message(GstElement *element);
/* `element` is a name and its properties, which must fail to start with these words. */
void expect_no_start(const char *element, const char *words);

/* Has the harness answer for a live source, or for a file. */
void pretend_live(GstHarness *harness, gboolean is_live);

guint64 counter(GstElement *element, const char *name);

#endif
