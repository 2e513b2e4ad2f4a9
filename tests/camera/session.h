/* A pipeline with a source named "camera", an nzcompact or nzannotate, and a sink. One at a time.
 */
#ifndef TEST_SESSION_H
#define TEST_SESSION_H

#include <gst/gst.h>
#include <nonzero/record.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/** The usual end of a description. Settings for nzcompact may go between the two. */
#define COMPACT " ! nzcompact name=compact "
#define SINK " ! appsink name=sink sync=false max-buffers=2"

#define SESSION_TEST(test) cmocka_unit_test_teardown(test, session_teardown)

/** Initialises GStreamer, with the plugin linked into this program. */
void session_init(void);

/** Stops any earlier pipeline, and plays this one on the back end under test. */
void session_play(const char *format, ...) G_GNUC_PRINTF(1, 2);
void session_stop(void);
int session_teardown(void **state);

GstElement *session_pipeline(void);
/** The caller gets no reference. */
GstElement *session_element(const char *name);
guint64 session_counter(const char *element, const char *name);

/** The sink's next sample. An error on the bus fails the test. */
GstSample *session_pull_sample(void);
/** The same as a record, valid until the next pull. */
const nz_record *session_pull(void);
/** A number above that of every frame sent so far. */
guint64 session_next_frame(void);
/** Pulls until the camera's counter reaches `least`, and once more. */
void session_pull_until(const char *counter, guint64 least);

/** Waits for the camera's next error or warning, and checks that it holds `words`. */
void session_expect(GstMessageType type, const char *words);

/** Checks that a running pipeline with a fakesink allocates nothing, and who copies frames. */
void session_expect_free_frames(bool camera_copies);

uint32_t point_value(const nz_points *points, size_t index);
void expect_words(const char *text, const char *words);

#endif
