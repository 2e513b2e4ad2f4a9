/* Owns a compactor for as long as any buffer lies in its memory, and allocates its frames. */
#pragma once

#include <gst/gst.h>
#include <nonzero/processor.h>

#define GST_TYPE_NZ_FRAME_ALLOCATOR (gst_nz_frame_allocator_get_type())
G_DECLARE_FINAL_TYPE(GstNzFrameAllocator, gst_nz_frame_allocator, GST, NZ_FRAME_ALLOCATOR,
                     GstAllocator)

/**
 * Lends the slots of the processor's present plan, which is for `shape`. If that took the CPU for
 * frames in ordinary memory, the first allocation moves it to the GPU, and gets a slot there. So
 * close the allocator before the processor is given another shape, or destroyed.
 */
GstNzFrameAllocator *gst_nz_frame_allocator_new(nz_processor *processor, const nz_shape *shape);

/** Whether an allocation would make that move. */
gboolean gst_nz_frame_allocator_may_move(GstNzFrameAllocator *frames);
gboolean gst_nz_frame_allocator_is_of(GstNzFrameAllocator *frames, const nz_compactor *compactor);

/** Unreferences it. No more slots are handed out, since after a GPU fault they may be locked. */
void gst_nz_frame_allocator_close(GstNzFrameAllocator *frames);
/** Whether the buffer lies in a slot of an allocator that has been closed. */
gboolean gst_nz_frame_allocator_has_lost(GstNzFrameAllocator *frames, GstBuffer *buffer);
