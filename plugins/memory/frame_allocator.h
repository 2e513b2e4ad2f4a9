/* Owns a compactor for as long as any buffer lies in its memory, and allocates its frames. */
#pragma once

#include <gst/gst.h>
#include <nonzero/compactor.h>

#define GST_TYPE_NZ_FRAME_ALLOCATOR (gst_nz_frame_allocator_get_type())
G_DECLARE_FINAL_TYPE(GstNzFrameAllocator, gst_nz_frame_allocator, GST, NZ_FRAME_ALLOCATOR,
                     GstAllocator)

/** Takes over a reference to `compactor`. */
GstNzFrameAllocator *gst_nz_frame_allocator_new(nz_compactor *compactor);

nz_compactor *gst_nz_frame_allocator_compactor(GstNzFrameAllocator *frames);

/** Unreferences it. No more slots are handed out, since after a GPU fault they may be locked. */
void gst_nz_frame_allocator_close(GstNzFrameAllocator *frames);
/** Whether the buffer lies in a slot of an allocator that has been closed. */
gboolean gst_nz_frame_allocator_has_lost(GstNzFrameAllocator *frames, GstBuffer *buffer);
