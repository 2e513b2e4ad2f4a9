#include "plugins/memory/list_meta.h"

#include <gst/video/video.h>

static gboolean init_meta(GstMeta *meta, G_GNUC_UNUSED gpointer params,
                          G_GNUC_UNUSED GstBuffer *buffer)
{
    ((GstNzListMeta *)meta)->list = NULL;
    return TRUE;
}

static void free_meta(GstMeta *meta, G_GNUC_UNUSED GstBuffer *buffer)
{
    gst_buffer_replace(&((GstNzListMeta *)meta)->list, NULL);
}

/* The coordinates hold for a copy of the frame, and for a conversion that keeps its size. */
static gboolean keeps_coordinates(GQuark type, gconstpointer data)
{
    if (GST_META_TRANSFORM_IS_COPY(type))
        return !((const GstMetaTransformCopy *)data)->region;
    if (GST_VIDEO_META_TRANSFORM_IS_SCALE(type)) {
        const GstVideoMetaTransform *scale = data;

        return scale->in_info->width == scale->out_info->width &&
               scale->in_info->height == scale->out_info->height;
    }
    return FALSE;
}

static gboolean transform_meta(GstBuffer *to, GstMeta *meta, G_GNUC_UNUSED GstBuffer *from,
                               GQuark type, gpointer data)
{
    const GstNzListMeta *source = (GstNzListMeta *)meta;

    if (!keeps_coordinates(type, data))
        return FALSE;
    if (source->list)
        gst_nz_list_meta_fill(gst_nz_list_meta_ensure(to), gst_buffer_ref(source->list),
                              &source->record);
    return TRUE;
}

static gpointer register_meta(G_GNUC_UNUSED gpointer data)
{
    /* With fewer tags, stale coordinates would survive videoscale and videoflip. */
    static const gchar *tags[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                  GST_META_TAG_VIDEO_ORIENTATION_STR, NULL};
    GType api = gst_meta_api_type_register(GST_NZ_LIST_META_API_NAME, tags);

    return (gpointer)gst_meta_register(api, "GstNzListMeta", sizeof(GstNzListMeta), init_meta,
                                       free_meta, transform_meta);
}

static const GstMetaInfo *meta_info(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, register_meta, NULL);
}

GstNzListMeta *gst_nz_list_meta_ensure(GstBuffer *buffer)
{
    GstMeta *meta = gst_buffer_get_meta(buffer, meta_info()->api);

    return (GstNzListMeta *)(meta ? meta : gst_buffer_add_meta(buffer, meta_info(), NULL));
}

void gst_nz_list_meta_fill(GstNzListMeta *meta, GstBuffer *list, const nz_record *record)
{
    gst_buffer_replace(&meta->list, NULL);
    meta->list = list;
    meta->record = *record;
}

void gst_nz_list_meta_empty(GstBuffer *buffer)
{
    GstMeta *meta = gst_buffer_get_meta(buffer, meta_info()->api);

    if (meta)
        free_meta(meta, buffer);
}

static gpointer new_capture_time_caps(G_GNUC_UNUSED gpointer data)
{
    GstCaps *caps = gst_caps_new_empty_simple(GST_NZ_CAPTURE_TIME_CAPS);

    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    return caps;
}

GstCaps *gst_nz_capture_time_caps(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, new_capture_time_caps, NULL);
}

static int64_t stream_time(const GstSegment *segment, GstClockTime position)
{
    guint64 magnitude = 0;

    if (segment->format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID(position))
        return NZ_TIME_NONE;
    gint sign = gst_segment_to_stream_time_full(segment, GST_FORMAT_TIME, position, &magnitude);
    return sign ? sign * (int64_t)magnitude : NZ_TIME_NONE;
}

void gst_nz_expect_any_frame(GstNzNumbering *numbering)
{
    numbering->next_offset = GST_BUFFER_OFFSET_NONE;
    numbering->next_time = GST_CLOCK_TIME_NONE;
}

/*
 * Offsets that count frames show how many were lost upstream. Others count bytes, and decoders give
 * none; then the time tells, but only at a marked break, since a frame rate may also vary.
 */
static guint64 count_lost_frames(GstBuffer *frame, GstNzNumbering *numbering)
{
    GstClockTime time = GST_BUFFER_PTS(frame), duration = GST_BUFFER_DURATION(frame);
    guint64 offset = GST_BUFFER_OFFSET(frame), lost = 0;
    gboolean is_timed =
        GST_CLOCK_TIME_IS_VALID(time) && GST_CLOCK_TIME_IS_VALID(duration) && duration > 0;
    gboolean is_numbered =
        GST_BUFFER_OFFSET_IS_VALID(frame) && GST_BUFFER_OFFSET_END(frame) == offset + 1;

    if (is_numbered && offset > numbering->next_offset)
        lost = offset - numbering->next_offset;
    if (!is_numbered && is_timed && GST_BUFFER_IS_DISCONT(frame) && time > numbering->next_time)
        lost = (time - numbering->next_time + duration / 2) / duration;
    numbering->next_offset = is_numbered ? offset + 1 : GST_BUFFER_OFFSET_NONE;
    numbering->next_time = is_timed ? time + duration : GST_CLOCK_TIME_NONE;
    return lost;
}

nz_stamp gst_nz_stamp_of(GstBuffer *frame, GstNzNumbering *numbering, const GstSegment *segment)
{
    GstClockTime duration = GST_BUFFER_DURATION(frame);
    const GstReferenceTimestampMeta *capture =
        gst_buffer_get_reference_timestamp_meta(frame, gst_nz_capture_time_caps());

    numbering->next_frame += count_lost_frames(frame, numbering);
    return (nz_stamp){
        .frame = numbering->next_frame++,
        .time_ns = stream_time(segment, GST_BUFFER_PTS(frame)),
        .duration_ns = GST_CLOCK_TIME_IS_VALID(duration) ? (int64_t)duration : NZ_TIME_NONE,
        .capture_ns = capture && capture->timestamp ? (int64_t)capture->timestamp : NZ_TIME_NONE,
    };
}
