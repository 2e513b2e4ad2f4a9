#include "plugins/memory/wrapper_pool.h"

#include "plugins/memory/list_meta.h"

#include <string.h>

struct _GstNzWrapperPool {
    GstBufferPool parent;
    gboolean for_frames;
    GstNzFrameInfo layout;
};

G_DEFINE_TYPE(GstNzWrapperPool, gst_nz_wrapper_pool, GST_TYPE_BUFFER_POOL)

#define PARENT_CLASS GST_BUFFER_POOL_CLASS(gst_nz_wrapper_pool_parent_class)

static GQuark wrapped_quark;

/* Where a wrapper keeps the frame it wraps. Setting qdata for each frame would allocate. */
static GstBuffer **wrapped_frame(GstBuffer *wrapper)
{
    return gst_mini_object_get_qdata(GST_MINI_OBJECT(wrapper), wrapped_quark);
}

/* Bayer and NVMM sources attach no video meta, and their readers expect none. */
static gboolean has_video_meta(const GstNzWrapperPool *self)
{
    return self->for_frames && !self->layout.bayer && !self->layout.nvmm;
}

static GstFlowReturn alloc_buffer(GstBufferPool *pool, GstBuffer **buffer,
                                  G_GNUC_UNUSED GstBufferPoolAcquireParams *params)
{
    GstNzWrapperPool *self = GST_NZ_WRAPPER_POOL(pool);

    *buffer = gst_buffer_new();
    if (has_video_meta(self))
        gst_nz_frame_info_add_meta(&self->layout, *buffer);
    if (self->for_frames) {
        gst_nz_list_meta_ensure(*buffer);
        gst_mini_object_set_qdata(GST_MINI_OBJECT(*buffer), wrapped_quark, g_new0(GstBuffer *, 1),
                                  g_free);
    }
    return GST_FLOW_OK;
}

static void reset_buffer(GstBufferPool *pool, GstBuffer *buffer)
{
    /* First the memory: the frame's own pool discards a buffer whose memory is still shared. */
    gst_buffer_remove_all_memory(buffer);
    PARENT_CLASS->reset_buffer(pool, buffer);
    GST_BUFFER_FLAG_UNSET(buffer, GST_BUFFER_FLAG_TAG_MEMORY);
    if (GST_NZ_WRAPPER_POOL(pool)->for_frames) {
        gst_nz_list_meta_empty(buffer);
        gst_buffer_replace(wrapped_frame(buffer), NULL);
    }
}

static void gst_nz_wrapper_pool_class_init(GstNzWrapperPoolClass *klass)
{
    GST_BUFFER_POOL_CLASS(klass)->alloc_buffer = alloc_buffer;
    GST_BUFFER_POOL_CLASS(klass)->reset_buffer = reset_buffer;
    wrapped_quark = g_quark_from_static_string("GstNzWrappedFrame");
}

static void gst_nz_wrapper_pool_init(G_GNUC_UNUSED GstNzWrapperPool *self)
{
}

GstBufferPool *gst_nz_pool_open(gpointer pool, GstCaps *caps, guint bytes, guint count)
{
    GstStructure *config = gst_buffer_pool_get_config(pool);

    gst_buffer_pool_config_set_params(config, caps, bytes, count, 0);
    gst_buffer_pool_set_config(pool, config);
    gst_buffer_pool_set_active(pool, TRUE);
    return pool;
}

GstBufferPool *gst_nz_wrapper_pool_new(guint count, const GstNzFrameInfo *layout)
{
    GstNzWrapperPool *self = g_object_new(GST_TYPE_NZ_WRAPPER_POOL, NULL);

    self->for_frames = layout != NULL;
    if (layout)
        self->layout = *layout;
    return gst_nz_pool_open(gst_object_ref_sink(self), NULL, 0, count);
}

void gst_nz_pool_close(GstBufferPool *pool)
{
    gst_buffer_pool_set_active(pool, FALSE);
    gst_object_unref(pool);
}

/* This cannot fail: the pool is active, has no maximum, and is never set flushing. */
static GstBuffer *take_wrapper(GstBufferPool *pool)
{
    GstBuffer *wrapper = NULL;

    gst_buffer_pool_acquire_buffer(pool, &wrapper, NULL);
    return wrapper;
}

GstBuffer *gst_nz_wrapper_pool_carry(GstBufferPool *pool, GstMemory *memory)
{
    GstBuffer *wrapper = take_wrapper(pool);

    gst_buffer_append_memory(wrapper, memory);
    return wrapper;
}

static void copy_video_meta(const GstNzWrapperPool *self, GstBuffer *wrapper, GstBuffer *frame)
{
    GstVideoMeta *to = gst_buffer_get_video_meta(wrapper);
    const GstVideoMeta *from = gst_buffer_get_video_meta(frame);

    memcpy(to->offset, from ? from->offset : self->layout.info.offset, sizeof to->offset);
    memcpy(to->stride, from ? from->stride : self->layout.info.stride, sizeof to->stride);
    to->flags = from ? from->flags : GST_VIDEO_FRAME_FLAG_NONE;
    if (from) {
        to->map = from->map;
        to->unmap = from->unmap;
    }
}

static void copy_metas(const GstNzWrapperPool *self, GstBuffer *wrapper, GstBuffer *frame)
{
    GstMetaTransformCopy whole = {.region = FALSE, .offset = 0, .size = (gsize)-1};
    gpointer position = NULL;
    GstMeta *meta = NULL;

    if (has_video_meta(self))
        copy_video_meta(self, wrapper, frame);
    while ((meta = gst_buffer_iterate_meta(frame, &position))) {
        if (meta->info->transform_func &&
            !(has_video_meta(self) && meta->info->api == GST_VIDEO_META_API_TYPE))
            meta->info->transform_func(wrapper, meta, frame, _gst_meta_transform_copy, &whole);
    }
}

GstBuffer *gst_nz_wrapper_pool_wrap(GstBufferPool *pool, GstBuffer *frame)
{
    GstBuffer *wrapper = take_wrapper(pool);

    gst_buffer_copy_into(wrapper, frame, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    for (guint i = 0; i < gst_buffer_n_memory(frame); i++)
        gst_buffer_append_memory(wrapper, gst_buffer_get_memory(frame, i));
    copy_metas(GST_NZ_WRAPPER_POOL(pool), wrapper, frame);
    *wrapped_frame(wrapper) = frame;
    return wrapper;
}
