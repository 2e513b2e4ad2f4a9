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
