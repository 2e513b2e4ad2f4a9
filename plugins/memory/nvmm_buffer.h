/* One NVMM buffer, behind either descriptor: JetPack 4's NvBuffer, or an NvBufSurface. */
#pragma once

#include "plugins/memory/nvmm_libraries.h"

typedef struct {
    NvBufSurface *surface; /**< NULL for an NvBuffer. */
    gsize surface_bytes;   /**< They tell the release. */
    int fd;
    NvmmMemory memory;
    guint8 *data; /**< The pixels, in memory that is no surface array. */
    gboolean block_linear;
    guint32 color_format; /**< The two kinds number them differently. */
    guint32 pixel_bytes;  /**< In the first plane; 0 if the descriptor does not say. */
    NvmmPlanes planes;
} GstNzNvmmBuffer;

/** Reads what a GstBuffer maps to. Refuses a batch, and anything that is no descriptor. */
gboolean gst_nz_nvmm_describe(void *descriptor, gsize size, GstNzNvmmBuffer *buffer,
                              GError **error);

/** A copy of a descriptor, in which nothing is mapped. It must not move. */
typedef struct {
    GstNzNvmmBuffer buffer;
    NvBufSurface surface;
    NvBufSurfaceParams params;
} GstNzNvmmCopy;

/**
 * The library keeps mappings in the descriptor. In a copy, as nvstreammux too makes, they are out
 * of other elements' way, and can be undone when the producer's descriptor is gone.
 */
void gst_nz_nvmm_copy(GstNzNvmmCopy *copy, const GstNzNvmmBuffer *buffer);

/** A plane's address or, for an NVMM_SLOT, its EGL image or CUDA buffer. NULL on failure. */
void *gst_nz_nvmm_map(GstNzNvmmCopy *copy, guint slot);
/** Accepts a slot that is not mapped. */
void gst_nz_nvmm_unmap(GstNzNvmmCopy *copy, guint slot);
/** Lets the CPU see a mapped plane's latest pixels. It is needed for every frame. */
gboolean gst_nz_nvmm_sync(GstNzNvmmCopy *copy, guint plane);

/** Makes a pitch-linear buffer of the same kind, size and format. */
gboolean gst_nz_nvmm_create_like(const GstNzNvmmBuffer *model, GstNzNvmmBuffer *made,
                                 GError **error);
void gst_nz_nvmm_destroy(GstNzNvmmBuffer *buffer);
/** Copies on the board's video engine, which alone knows the order of block-linear bytes. */
gboolean gst_nz_nvmm_transform(const GstNzNvmmBuffer *from, const GstNzNvmmBuffer *to);
