/* Owns a compactor for as long as any buffer lies in its memory, and allocates its frames. */
#ifndef GST_NZ_ARENA_H
#define GST_NZ_ARENA_H

#include <gst/gst.h>
#include <nonzero/compactor.h>

#define GST_TYPE_NZ_ARENA (gst_nz_arena_get_type())
G_DECLARE_FINAL_TYPE(GstNzArena, gst_nz_arena, GST, NZ_ARENA, GstAllocator)

/** Takes over `compactor`. */
GstNzArena *gst_nz_arena_new(nz_compactor *compactor);

nz_compactor *gst_nz_arena_compactor(GstNzArena *arena);

#endif
