/* A small stream of frames whose lists are known, for the fault tests to disturb. */
#ifndef NZ_TESTS_LIB_FAULTS_STREAM_H
#define NZ_TESTS_LIB_FAULTS_STREAM_H

#include <nonzero/nonzero.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct stream {
    nz_settings *settings, *copy;
    nz_compactor *compactor;
    nz_frame *frame;
    nz_list *lists[2];
} stream;

/* Makes each kind of set-up call that the library has, and stops at the first that fails. */
nz_status stream_open(stream *self, const char *backend);

/* Accepts a stream that is partly open. */
void stream_close(stream *self);

/* Even frames come from a frame slot, and odd ones from the caller's memory. */
nz_status stream_compact(stream *self, uint32_t frame, nz_list *list);

void expect_frame(const nz_list *list, uint32_t frame);

void expect_words(const char *text, const char *words);

#endif
