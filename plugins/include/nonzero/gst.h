/* For GStreamer applications: the caps of lists, and the meta that nzannotate attaches. */
#ifndef NONZERO_GST_H
#define NONZERO_GST_H

#include <gst/gst.h>
#include <nonzero/record.h>

NZ_BEGIN_DECLS

/**
 * Each buffer is one record, for nz_record_read(). The caps carry `width`, `height` and
 * `framerate` where they are known; the record's own header is the authority.
 */
#define GST_NZ_LIST_MEDIA_TYPE "application/x-nonzero"
#define GST_NZ_BLOBS_MEDIA_TYPE "application/x-nonzero-blobs"

/**
 * The reference of the GstReferenceTimestampMeta in which a source gives a frame's capture time,
 * in nanoseconds of CLOCK_MONOTONIC.
 */
#define GST_NZ_CAPTURE_TIME_CAPS "timestamp/x-monotonic"

/** A video frame's list. Later releases may append fields. */
typedef struct GstNzListMeta {
    GstMeta meta;
    /** The record. Take a reference to keep it for longer than the frame. */
    GstBuffer *list;
    /** The record, decoded. Its arrays lie in `list`. */
    nz_record record;
} GstNzListMeta;

#define GST_NZ_LIST_META_API_NAME "GstNzListMetaAPI"

/** The frame's list, or NULL if it has none. This needs no library beyond GStreamer. */
static inline const GstNzListMeta *gst_buffer_get_nz_list_meta(GstBuffer *frame)
{
    GType api = g_type_from_name(GST_NZ_LIST_META_API_NAME);
    const GstNzListMeta *meta = api ? (GstNzListMeta *)gst_buffer_get_meta(frame, api) : NULL;

    return meta && meta->list ? meta : NULL;
}

NZ_END_DECLS

#endif
