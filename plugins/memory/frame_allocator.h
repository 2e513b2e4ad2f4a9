/* Owns a compactor for as long as any buffer lies in its memory, and allocates its frames. */
#pragma once

#include <gst/gst.h>
#include <nonzero/compactor.h>

#define GST_TYPE_NZ_FRAME_ALLOCATOR (gst_nz_frame_allocator_get_type())
G_DECLARE_FINAL_TYPE(GstNzFrameAllocator, gst_nz_frame_allocator, GST, NZ_FRAME_ALLOCATOR,
                     GstAllocator)

/** Takes over `compactor`. */
GstNzFrameAllocator *gst_nz_frame_allocator_new(nz_compactor *compactor);

nz_compactor *gst_nz_frame_allocator_compactor(GstNzFrameAllocator *frames);

/** After a GPU fault the CPU may be locked out of the slots. From now on, none is handed out. */
void gst_nz_frame_allocator_abandon(GstNzFrameAllocator *frames);
/** Whether the buffer lies in one of the slots that were abandoned. */
gboolean gst_nz_frame_allocator_has_lost(GstNzFrameAllocator *frames, GstBuffer *buffer);
