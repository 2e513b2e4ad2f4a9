/* A pool of empty buffers, to carry memory that is recycled elsewhere. */
#pragma once

#include "plugins/memory/frame_info.h"

#define GST_TYPE_NZ_WRAPPER_POOL (gst_nz_wrapper_pool_get_type())
G_DECLARE_FINAL_TYPE(GstNzWrapperPool, gst_nz_wrapper_pool, GST, NZ_WRAPPER_POOL, GstBufferPool)

/**
 * An active pool that starts with `count` buffers, and grows rather than waits. To wrap frames, it
 * needs their `layout`, and then allocates no video meta and no list meta for each; else give NULL.
 */
GstBufferPool *gst_nz_wrapper_pool_new(guint count, const GstNzFrameInfo *layout);

/** Configures a new pool of any kind, with no maximum, and returns it active. */
GstBufferPool *gst_nz_pool_open(gpointer pool, GstCaps *caps, guint bytes, guint count);
/** Deactivates and unreferences a pool of any kind. Its buffers stay valid. */
void gst_nz_pool_close(GstBufferPool *pool);

/** A buffer that takes over `memory`. */
GstBuffer *gst_nz_wrapper_pool_carry(GstBufferPool *pool, GstMemory *memory);

/** A writable buffer that takes over `frame`, and shows its memory, times and metas. */
GstBuffer *gst_nz_wrapper_pool_wrap(GstBufferPool *pool, GstBuffer *frame);
