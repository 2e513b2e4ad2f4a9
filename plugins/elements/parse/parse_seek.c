#include "plugins/elements/parse/parse_seek.h"

#include <nonzero/record.h>

#define STEP_BYTES 16384

/* Finds the first header that starts in [*offset, end). */
static gboolean next_header(GstPad *pad, guint64 *offset, guint64 end, nz_record *record)
{
    for (guint64 start = *offset; start < end; start += STEP_BYTES) {
        /* The reads overlap, so that each header is whole in one of them. */
        guint size = (guint)MIN(STEP_BYTES, end - start) + NZ_RECORD_HEADER_BYTES - 1;
        g_autoptr(GstBuffer) buffer = NULL;
        GstMapInfo map;

        if (gst_pad_pull_range(pad, start, size, &buffer) != GST_FLOW_OK ||
            !gst_buffer_map(buffer, &map, GST_MAP_READ))
            return FALSE;
        size_t found = nz_record_find(map.data, map.size);
        gboolean whole = nz_record_peek(map.data + found, map.size - found, record) == NZ_OK;
        gst_buffer_unmap(buffer, &map);
        if (whole) {
            *offset = start + found;
            return TRUE;
        }
    }
    return FALSE;
}

guint64 gst_nz_recording_locate(GstPad *pad, guint64 size, GstClockTime time)
{
    guint64 low = 0;
    guint64 high = size;

    while (low + 1 < high) {
        guint64 middle = low + (high - low) / 2;
        guint64 offset = middle;
        nz_record record;

        /* A record with no time sends the search backwards, which can lose nothing. */
        if (next_header(pad, &offset, high, &record) && record.stamp.time_ns >= 0 &&
            (GstClockTime)record.stamp.time_ns <= time)
            low = offset;
        else
            high = middle;
    }
    return low;
}

GstNzExtent gst_nz_recording_extent(GstPad *pad, guint64 size)
{
    GstNzExtent extent = {GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE};
    guint64 offset = 0;
    nz_record first;
    nz_record last;

    if (!next_header(pad, &offset, size, &first))
        return extent;
    offset = gst_nz_recording_locate(pad, size, G_MAXINT64);
    if (next_header(pad, &offset, size, &last) && last.stamp.time_ns >= 0) {
        extent.end =
            (GstClockTime)last.stamp.time_ns + (GstClockTime)MAX(last.stamp.duration_ns, 0);
        extent.start = MIN((GstClockTime)MAX(first.stamp.time_ns, 0), extent.end);
    }
    return extent;
}
