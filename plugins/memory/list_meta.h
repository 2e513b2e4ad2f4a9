/* The writing side of the list meta, and a frame's times. */
#pragma once

#include <nonzero/gst.h>

/** Asks a pool for buffers that already carry a capture-time meta, in which 0 means none. */
#define GST_NZ_POOL_OPTION_CAPTURE_TIME "GstBufferPoolOptionNzCaptureTime"

/** The list meta of a writable buffer. One with no list is added if it has none. */
GstNzListMeta *gst_nz_list_meta_ensure(GstBuffer *buffer);

/** Takes over `list`, which `record` decodes, in place of any earlier one. */
void gst_nz_list_meta_fill(GstNzListMeta *meta, GstBuffer *list, const nz_record *record);

/** Lets go of a writable buffer's list, if it has one. The meta stays, for the next frame. */
void gst_nz_list_meta_empty(GstBuffer *buffer);

/** GST_NZ_CAPTURE_TIME_CAPS. The caller gets no reference. */
GstCaps *gst_nz_capture_time_caps(void);

typedef struct {
    guint64 next_frame;
    guint64 next_offset;    /**< Where the source numbers its frames; otherwise none. */
    GstClockTime next_time; /**< When the last frame ended, or none. */
} GstNzNumbering;

/** At the start of a segment, before which no frame counts as lost. */
void gst_nz_expect_any_frame(GstNzNumbering *numbering);

/** The stamp of a stream's next frame, whose number leaves a gap for any that were lost. */
nz_stamp gst_nz_stamp_of(GstBuffer *frame, GstNzNumbering *numbering, const GstSegment *segment);
