#include "plugins/memory/frame_pool.h"

#include "plugins/memory/frame_info.h"
#include "plugins/memory/list_meta.h"

struct _GstNzFramePool {
    GstBufferPool parent;
    GstNzFrameAllocator *frames;
    gboolean annotated;
    GstNzFrameInfo layout;
    gboolean with_video_meta;
    gboolean with_capture_time;
};

G_DEFINE_TYPE(GstNzFramePool, gst_nz_frame_pool, GST_TYPE_BUFFER_POOL)

#define PARENT_CLASS GST_BUFFER_POOL_CLASS(gst_nz_frame_pool_parent_class)

/* No video alignment: given that, libav copies most frames into a new allocation. */
static const gchar **get_options(G_GNUC_UNUSED GstBufferPool *pool)
{
    static const gchar *options[] = {GST_BUFFER_POOL_OPTION_VIDEO_META,
                                     GST_NZ_POOL_OPTION_CAPTURE_TIME, NULL};
    return options;
}

static gboolean set_config(GstBufferPool *pool, GstStructure *config)
{
    GstNzFramePool *self = GST_NZ_FRAME_POOL(pool);
    GstAllocationParams params;
    GstCaps *caps = NULL;
    guint size = 0;
    guint min = 0;
    guint max = 0;

    if (!gst_buffer_pool_config_get_params(config, &caps, &size, &min, &max) || !caps ||
        !gst_nz_frame_info_from_caps(&self->layout, caps) ||
        !gst_buffer_pool_config_get_allocator(config, NULL, &params))
        return FALSE;
    self->with_video_meta =
        gst_buffer_pool_config_has_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    self->with_capture_time =
        gst_buffer_pool_config_has_option(config, GST_NZ_POOL_OPTION_CAPTURE_TIME);

    /* nvvidconv rounds an odd height up, and writes that row too. */
    if (self->layout.info.height % 2 &&
        GST_VIDEO_INFO_FORMAT(&self->layout.info) == GST_VIDEO_FORMAT_GRAY8)
        params.padding = MAX(params.padding, (gsize)self->layout.info.stride[0]);
    /* Upstream often overwrites the allocator with the default one. */
    gst_buffer_pool_config_set_allocator(config, GST_ALLOCATOR(self->frames), &params);
    gst_structure_set(config, "size", G_TYPE_UINT, (guint)MAX(size, self->layout.info.size), NULL);
    return PARENT_CLASS->set_config(pool, config);
}

/* Sources such as multifilesrc start a pool that they never use, which must not start CUDA. */
static gboolean start(GstBufferPool *pool)
{
    return gst_nz_frame_allocator_may_move(GST_NZ_FRAME_POOL(pool)->frames) ||
           PARENT_CLASS->start(pool);
}

/* Metas added here stay on the buffer, so no frame allocates them. */
static GstFlowReturn alloc_buffer(GstBufferPool *pool, GstBuffer **buffer,
                                  GstBufferPoolAcquireParams *params)
{
    GstNzFramePool *self = GST_NZ_FRAME_POOL(pool);
    GstFlowReturn flow = PARENT_CLASS->alloc_buffer(pool, buffer, params);

    if (flow != GST_FLOW_OK)
        return flow;
    if (self->with_video_meta)
        gst_nz_frame_info_add_meta(&self->layout, *buffer);
    if (self->with_capture_time)
        gst_buffer_add_reference_timestamp_meta(*buffer, gst_nz_capture_time_caps(), 0,
                                                GST_CLOCK_TIME_NONE);
    if (self->annotated)
        gst_nz_list_meta_ensure(*buffer);
    return GST_FLOW_OK;
}

static GstFlowReturn acquire_usable(GstBufferPool *pool, GstBuffer **buffer,
                                    GstBufferPoolAcquireParams *params)
{
    for (;;) {
        GstFlowReturn flow = PARENT_CLASS->acquire_buffer(pool, buffer, params);

        if (flow != GST_FLOW_OK ||
            !gst_nz_frame_allocator_has_lost(GST_NZ_FRAME_POOL(pool)->frames, *buffer))
            return flow;
        GST_BUFFER_FLAG_SET(*buffer, GST_BUFFER_FLAG_TAG_MEMORY); /* So the pool frees it. */
        PARENT_CLASS->release_buffer(pool, *buffer);
    }
}

static void reset_buffer(GstBufferPool *pool, GstBuffer *buffer)
{
    PARENT_CLASS->reset_buffer(pool, buffer);

    GstReferenceTimestampMeta *capture =
        gst_buffer_get_reference_timestamp_meta(buffer, gst_nz_capture_time_caps());
    if (capture)
        capture->timestamp = 0;
    gst_nz_list_meta_empty(buffer);
}

static void finalize(GObject *object)
{
    gst_object_unref(GST_NZ_FRAME_POOL(object)->frames);
    G_OBJECT_CLASS(PARENT_CLASS)->finalize(object);
}

static void gst_nz_frame_pool_class_init(GstNzFramePoolClass *klass)
{
    GstBufferPoolClass *pool_class = GST_BUFFER_POOL_CLASS(klass);

    G_OBJECT_CLASS(klass)->finalize = finalize;
    pool_class->get_options = get_options;
    pool_class->set_config = set_config;
    pool_class->start = start;
    pool_class->alloc_buffer = alloc_buffer;
    pool_class->acquire_buffer = acquire_usable;
    pool_class->reset_buffer = reset_buffer;
}

static void gst_nz_frame_pool_init(G_GNUC_UNUSED GstNzFramePool *self)
{
}

/* There is no maximum: decoders hang on one, or silently decline the pool. */
void gst_nz_frame_pool_propose(GstNzFrameAllocator *frames, GstQuery *query, gsize bytes,
                               guint held, gboolean annotated)
{
    g_autoptr(GstNzFramePool) self =
        gst_object_ref_sink(g_object_new(GST_TYPE_NZ_FRAME_POOL, NULL));
    GstStructure *config = gst_buffer_pool_get_config(&self->parent);
    GstCaps *caps = NULL;

    self->frames = gst_object_ref(frames);
    self->annotated = annotated;
    gst_query_parse_allocation(query, &caps, NULL);
    gst_buffer_pool_config_set_params(config, caps, bytes, held + 1, 0);
    gst_buffer_pool_set_config(&self->parent, config);
    gst_query_add_allocation_pool(query, &self->parent, bytes, held + 1, 0);
    gst_query_add_allocation_param(query, GST_ALLOCATOR(frames), NULL);
}
