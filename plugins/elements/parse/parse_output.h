/* The source side of nzparse: records become buffers, with the caps and segments that they need.
 * Whoever calls holds the sink pad's stream lock. */
#pragma once

#include <gst/gst.h>
#include <nonzero/record.h>

#define GST_NZ_SIZE_CLASSES 32

typedef struct GstNzParseOutput {
    GstPad *pad;
    /* Pool n has buffers of 2^n bytes, so that a rare large list does not make them all large. */
    GstBufferPool *pools[GST_NZ_SIZE_CLASSES];
    nz_record layout; /* The record that the caps came from. Its kind is 0 before the first. */
    GstSegment segment;
    guint32 seqnum;        /* Of the seek that made the segment. */
    gboolean sought;       /* The segment's start was asked for, so earlier records are dropped. */
    gboolean segment_sent; /* Downstream has it. */
    gboolean discont;      /* The next buffer follows a loss or a seek. */
    guint64 next_frame;
    GstClockTime last_time; /* Of the latest timed record in the segment. */
} GstNzParseOutput;

/* Frees what the output holds, and readies it for a new stream. */
void gst_nz_parse_output_reset(GstNzParseOutput *output, GstPad *pad);

/* Starts again in the segment that a seek asked for or, with NULL, at the next record's time. */
void gst_nz_parse_output_restart(GstNzParseOutput *output, const GstSegment *segment,
                                 guint32 seqnum);

/* Returns GST_FLOW_EOS for a record beyond the segment. */
GstFlowReturn gst_nz_parse_output_push(GstNzParseOutput *output, const nz_record *record,
                                       const void *bytes);

/* Sends the end of the stream, or of the segment if the seek asked for that. */
void gst_nz_parse_output_end(GstNzParseOutput *output);
