/* Random access to a recording behind a pad in pull mode. */
#pragma once

#include <gst/gst.h>

/* The stream time that a recording covers. Both are GST_CLOCK_TIME_NONE if it has no times. */
typedef struct GstNzExtent {
    GstClockTime start, end;
} GstNzExtent;

GstNzExtent gst_nz_recording_extent(GstPad *pad, guint64 size);

/* The offset of the last record whose time is at most `time`, or 0. It bisects, so where times go
 * backwards it finds one of the places at which they pass `time`. */
guint64 gst_nz_recording_locate(GstPad *pad, guint64 size, GstClockTime time);
