/* The pool proposed upstream, so that frames are written where the back end reads them. */
#pragma once

#include "plugins/memory/frame_allocator.h"

#define GST_TYPE_NZ_FRAME_POOL (gst_nz_frame_pool_get_type())
G_DECLARE_FINAL_TYPE(GstNzFramePool, gst_nz_frame_pool, GST, NZ_FRAME_POOL, GstBufferPool)

/**
 * Adds a pool of `frames` to an allocation query, whose caps have frames of `bytes`. Downstream
 * will hold `held` of them. With `annotated`, each buffer comes with an empty list meta.
 */
void gst_nz_frame_pool_propose(GstNzFrameAllocator *frames, GstQuery *query, gsize bytes,
                               guint held, gboolean annotated);
