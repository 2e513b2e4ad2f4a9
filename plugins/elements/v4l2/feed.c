#include "plugins/elements/v4l2/feed.h"

#include "plugins/memory/list_meta.h"

#include <stdatomic.h>
#include <string.h>

static GstVideoInfo placed_as_driver_does(const GstNzFeed *feed)
{
    const nz_camera_layout *layout = &feed->layout;
    GstVideoInfo info = feed->frame.info;

    info.size = layout->bytes;
    for (guint i = 0; i < layout->mode.format->planes; i++) {
        info.offset[i] = layout->blocks[layout->planes[i].block].offset + layout->planes[i].offset;
        info.stride[i] = (gint)layout->planes[i].stride;
    }
    return info;
}

static gboolean suits_driver(const GstNzFeed *feed)
{
    GstVideoInfo driver = placed_as_driver_does(feed);

    return gst_video_info_is_equal(&driver, &feed->frame.info);
}

gboolean gst_nz_feed_can_lend(const GstNzFeed *feed)
{
    return !feed->must_copy && feed->pool_is_downstream && suits_driver(feed);
}

static gboolean configure_pool(GstNzFeed *feed, GstQuery *query, GstCaps *caps, guint held)
{
    GstStructure *config = gst_buffer_pool_get_config(feed->pool);
    guint count = held + (gst_nz_feed_can_lend(feed) ? feed->depth : 1);

    if (gst_query_get_n_allocation_pools(query) == 0)
        gst_query_add_allocation_pool(query, NULL, 0, 0, 0);
    gst_query_set_nth_allocation_pool(query, 0, feed->pool, feed->frame.info.size, count, 0);
    gst_buffer_pool_config_set_params(config, caps, feed->frame.info.size, count, 0);
    return gst_buffer_pool_set_config(feed->pool, config);
}

/* Only our own pools leave it to the source where the planes lie. */
static gboolean try_downstream_pool(GstNzFeed *feed, GstQuery *query, GstCaps *caps, guint held)
{
    feed->pool_is_downstream = TRUE;
    feed->needs_video_meta =
        !feed->must_copy && !suits_driver(feed) &&
        gst_buffer_pool_has_option(feed->pool, GST_NZ_POOL_OPTION_CAPTURE_TIME) &&
        gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    if (feed->needs_video_meta)
        feed->frame.info = placed_as_driver_does(feed);
    return configure_pool(feed, query, caps, held);
}

static gboolean use_private_pool(GstNzFeed *feed, GstQuery *query, GstCaps *caps)
{
    g_clear_object(&feed->pool);
    feed->pool = gst_buffer_pool_new();
    feed->pool_is_downstream = feed->needs_video_meta = FALSE;
    return gst_nz_frame_info_from_caps(&feed->frame, caps) && configure_pool(feed, query, caps, 0);
}

gboolean gst_nz_feed_choose_pool(GstNzFeed *feed, GstQuery *query)
{
    GstVideoInfo earlier = feed->frame.info;
    GstCaps *caps = NULL;
    guint min = 0;
    guint max = 0;

    gst_query_parse_allocation(query, &caps, NULL);
    if (!caps || !gst_nz_frame_info_from_caps(&feed->frame, caps))
        return FALSE;
    g_clear_object(&feed->pool);
    if (gst_query_get_n_allocation_pools(query) > 0)
        gst_query_parse_nth_allocation_pool(query, 0, &feed->pool, NULL, &min, &max);

    /* A pool with a maximum would starve the camera once downstream held all its buffers. */
    gboolean chosen =
        (feed->pool && max == 0 && try_downstream_pool(feed, query, caps, MAX(min, 1) - 1)) ||
        use_private_pool(feed, query, caps);
    /* A camera is slow to restart, so it goes on if the buffers that it has will do. */
    if (feed->stream && (feed->lending != gst_nz_feed_can_lend(feed) ||
                         !gst_video_info_is_equal(&earlier, &feed->frame.info)))
        gst_nz_feed_stop(feed);
    return chosen;
}

/* Each meta is added once and then stays on the buffer, since every frame rewrites it. */
static void add_metas(const GstNzFeed *feed, GstBuffer *buffer)
{
    GstCaps *reference = gst_nz_capture_time_caps();

    if (!gst_buffer_get_reference_timestamp_meta(buffer, reference))
        gst_buffer_add_reference_timestamp_meta(buffer, reference, 0, GST_CLOCK_TIME_NONE)
            ->parent.flags |= GST_META_FLAG_POOLED;
    if (!feed->needs_video_meta)
        return;
    GstVideoMeta *video = gst_buffer_get_video_meta(buffer);
    if (!video)
        video = gst_nz_frame_info_add_meta(&feed->frame, buffer);
    GST_META_FLAG_SET(video, GST_META_FLAG_POOLED);
    memcpy(video->offset, feed->frame.info.offset, sizeof video->offset);
    memcpy(video->stride, feed->frame.info.stride, sizeof video->stride);
}

/* NZ_CAMERA_FRAME stands for success. */
static nz_camera_outcome take_buffer(const GstNzFeed *feed, GstBuffer **buffer, GError **error)
{
    GstFlowReturn flow = gst_buffer_pool_acquire_buffer(feed->pool, buffer, NULL);

    if (flow == GST_FLOW_FLUSHING)
        return NZ_CAMERA_WOKEN;
    if (flow != GST_FLOW_OK) {
        g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                    "cannot get a buffer of %zu bytes for a frame of %s", feed->frame.info.size,
                    feed->camera->path);
        return NZ_CAMERA_FAILED;
    }
    add_metas(feed, *buffer);
    return NZ_CAMERA_FRAME;
}

/* A number that no other memory has had, unlike its address. */
static uintptr_t identity_of(GstMemory *memory)
{
    static atomic_uint latest;
    GQuark key = g_quark_from_static_string("GstNzCameraIdentity");
    guint identity = GPOINTER_TO_UINT(gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), key));

    if (!identity) {
        identity = ++latest;
        gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), key, GUINT_TO_POINTER(identity), NULL);
    }
    return identity;
}

static gboolean is_plain(const GstNzFeed *feed, GstBuffer *buffer)
{
    return gst_buffer_n_memory(buffer) == 1 &&
           gst_memory_is_type(gst_buffer_peek_memory(buffer, 0), GST_ALLOCATOR_SYSMEM) &&
           gst_buffer_get_size(buffer) >= feed->layout.bytes &&
           (feed->needs_video_meta || !gst_buffer_get_video_meta(buffer));
}

/* Takes over `buffer`. */
static gboolean lend(GstNzFeed *feed, GstBuffer *buffer, GError **error)
{
    GstNzLoan *loan = feed->loans;

    while (loan->buffer)
        loan++;
    if (!is_plain(feed, buffer) || !gst_buffer_map(buffer, &loan->map, GST_MAP_WRITE)) {
        gst_buffer_unref(buffer);
        return NZ_CAMERA_FAIL(error, DRIVER, "%s cannot write into the next element's buffers",
                              feed->camera->path);
    }
    loan->buffer = buffer;
    return nz_camera_stream_lend(feed->stream, loan->map.data, identity_of(loan->map.memory), loan,
                                 error);
}

static GstBuffer *end_loan(GstNzLoan *loan)
{
    gst_buffer_unmap(loan->buffer, &loan->map);
    return g_steal_pointer(&loan->buffer);
}

/* A multi-planar driver may put a header of its own before each block. */
static GstBuffer *collect(const GstNzFeed *feed, const nz_camera_frame *frame)
{
    GstNzLoan *loan = frame->owner;
    GstVideoMeta *video = gst_buffer_get_video_meta(loan->buffer);

    for (guint i = 0; video && i < feed->layout.mode.format->planes; i++)
        video->offset[i] = frame->planes[i] - loan->map.data;
    return end_loan(loan);
}

static nz_camera_outcome copy(const GstNzFeed *feed, const nz_camera_frame *frame,
                              GstBuffer **buffer, GError **error)
{
    nz_camera_outcome outcome = take_buffer(feed, buffer, error);
    GstNzMapping mapping;

    if (outcome != NZ_CAMERA_FRAME)
        return outcome;
    if (!gst_nz_frame_map(&feed->frame, *buffer, GST_MAP_WRITE, &mapping, error)) {
        gst_buffer_replace(buffer, NULL);
        return NZ_CAMERA_FAILED;
    }
    for (guint i = 0; i < mapping.mapped; i++) {
        const nz_camera_plane *plane = &feed->layout.planes[i];

        for (size_t y = 0; y < plane->rows; y++)
            memcpy((guint8 *)mapping.image.planes[i] + y * mapping.image.strides[i],
                   frame->planes[i] + y * plane->stride, plane->row_bytes);
    }
    gst_nz_frame_unmap(&mapping);
    return NZ_CAMERA_FRAME;
}

nz_camera_outcome gst_nz_feed_next(GstNzFeed *feed, int wake_fd, int timeout_ms,
                                   nz_camera_frame *frame, GstBuffer **buffer, GError **error)
{
    nz_camera_outcome outcome = NZ_CAMERA_FAILED;

    if (!feed->stream) {
        feed->lending = gst_nz_feed_can_lend(feed);
        feed->stream = nz_camera_stream_open(feed->camera, &feed->layout,
                                             feed->lending ? NZ_CAMERA_LENT : NZ_CAMERA_MAPPED,
                                             feed->depth, error);
        if (!feed->stream)
            return NZ_CAMERA_FAILED;
    }
    while (nz_camera_stream_wants_memory(feed->stream)) {
        GstBuffer *empty = NULL;

        if ((outcome = take_buffer(feed, &empty, error)) != NZ_CAMERA_FRAME)
            return outcome;
        if (!lend(feed, empty, error))
            return NZ_CAMERA_FAILED;
    }
    outcome = nz_camera_stream_next(feed->stream, wake_fd, timeout_ms, frame, error);
    if (outcome != NZ_CAMERA_FRAME)
        return outcome;
    if (!feed->lending)
        return copy(feed, frame, buffer, error);
    *buffer = collect(feed, frame);
    return NZ_CAMERA_FRAME;
}

void gst_nz_feed_stop(GstNzFeed *feed)
{
    if (feed->stream && !nz_camera_stream_close(g_steal_pointer(&feed->stream)))
        g_clear_pointer(&feed->camera, nz_camera_close);
    for (guint i = 0; i < GST_NZ_FEED_MAX_DEPTH; i++)
        if (feed->loans[i].buffer)
            gst_buffer_unref(end_loan(&feed->loans[i]));
}
