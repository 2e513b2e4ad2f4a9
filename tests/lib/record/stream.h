/* Makes recordings for tests. */
#ifndef NZ_TESTS_LIB_RECORD_STREAM_H
#define NZ_TESTS_LIB_RECORD_STREAM_H

#include <glib.h>
#include <nonzero/record.h>

#define FRAME_NS INT64_C(40000000)

/* Frame `frame` of a 25 Hz stream of 1000x1000 pixels: `count` uint8 values, all 0. */
nz_record stream_record(uint64_t frame, uint32_t count);

void stream_append(GByteArray *stream, nz_record record);

#endif
