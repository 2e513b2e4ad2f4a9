/* A pool of empty buffers, to carry memory that is recycled elsewhere. */
#pragma once

#include "plugins/memory/frame_info.h"

#define GST_TYPE_NZ_WRAPPER_POOL (gst_nz_wrapper_pool_get_type())
G_DECLARE_FINAL_TYPE(GstNzWrapperPool, gst_nz_wrapper_pool, GST, NZ_WRAPPER_POOL, GstBufferPool)

/** An active pool that starts with `count` buffers, and grows rather than waits. */
GstBufferPool *gst_nz_wrapper_pool_new(guint count);

/** The same for gst_nz_wrapper_pool_wrap(), which then allocates no video meta and no list meta. */
GstBufferPool *gst_nz_wrapper_pool_new_for_frames(const GstNzFrameInfo *layout);

/** Deactivates and unreferences the pool. Its buffers stay valid. */
void gst_nz_wrapper_pool_close(GstBufferPool *pool);

/** A buffer that takes over `memory`. */
GstBuffer *gst_nz_wrapper_pool_carry(GstBufferPool *pool, GstMemory *memory);

/** A writable buffer that takes over `frame`, and shows its memory, times and metas. */
GstBuffer *gst_nz_wrapper_pool_wrap(GstBufferPool *pool, GstBuffer *frame);
