/* One NVMM buffer, behind either descriptor: JetPack 4's NvBuffer, or an NvBufSurface. */
#pragma once

#include "plugins/memory/nvmm_libraries.h"

typedef struct {
    NvBufSurface *surface; /**< NULL for an NvBuffer. */
    int fd;
    NvmmMemory memory;
    guint8 *data; /**< The pixels, in memory that is no surface array. */
    gboolean block_linear;
    guint32 color_format; /**< Its meaning depends on the release, so it is only passed on. */
    guint32 pixel_bytes;  /**< In the first plane; 0 if the descriptor does not say. */
    NvmmPlanes planes;
} GstNzNvmmBuffer;

/** A plane's address, an EGL image or a CUDA buffer. */
typedef struct {
    void *address;
    gboolean is_ours; /**< Otherwise another element made it, and may take it away. */
} GstNzNvmmView;

/** Reads what a GstBuffer maps to. Refuses a batch, and anything that is no descriptor. */
gboolean gst_nz_nvmm_describe(void *descriptor, gsize size, GstNzNvmmBuffer *buffer,
                              GError **error);

/** Whether a view that was opened earlier still stands. `slot` is a plane or an NVMM_SLOT. */
gboolean gst_nz_nvmm_view_stands(const GstNzNvmmBuffer *buffer, guint slot, GstNzNvmmView view);
/** Its address is NULL on failure. */
GstNzNvmmView gst_nz_nvmm_view_open(const GstNzNvmmBuffer *buffer, guint slot);
/** Accepts one that is not open, and leaves another element's alone. */
void gst_nz_nvmm_view_close(const GstNzNvmmBuffer *buffer, guint slot, GstNzNvmmView *view);

/** Lets the CPU see a plane's latest pixels. It is needed for every frame. */
gboolean gst_nz_nvmm_sync(const GstNzNvmmBuffer *buffer, guint plane, GstNzNvmmView view);

/** Makes a pitch-linear buffer of the same kind, size and format. */
gboolean gst_nz_nvmm_create_like(const GstNzNvmmBuffer *model, GstNzNvmmBuffer *made,
                                 GError **error);
void gst_nz_nvmm_destroy(GstNzNvmmBuffer *buffer);
/** Copies on the board's video engine, which alone knows the order of block-linear bytes. */
gboolean gst_nz_nvmm_transform(const GstNzNvmmBuffer *from, const GstNzNvmmBuffer *to);
