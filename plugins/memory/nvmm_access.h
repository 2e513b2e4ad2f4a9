/*
 * What is mapped or registered for one NVMM buffer. It lives on the buffer's GstMemory, so it ends
 * just before the surface does, and every element that reads the buffer shares it. A memory that
 * only borrows its surface for a frame is no home for it, so then it goes by the surface's file.
 */
#pragma once

#include "plugins/memory/nvmm_buffer.h"

#include <gst/gst.h>
#include <nonzero/image.h>

typedef struct GstNzNvmmAccess GstNzNvmmAccess;

GstNzNvmmAccess *gst_nz_nvmm_access_new(void);
/** Gives up a reference, and undoes everything unless someone is reading. */
void gst_nz_nvmm_access_drop(GstNzNvmmAccess *access);

/** Those that one reader has used. It holds them since NVIDIA's decoder frees with no notice. */
typedef struct {
    GPtrArray *accesses;
    int files; /**< An epoll set, which tells whether a number still stands for the same file. */
} GstNzNvmmKept;

void gst_nz_nvmm_kept_init(GstNzNvmmKept *kept);
void gst_nz_nvmm_kept_clear(GstNzNvmmKept *kept);

/** Whether it is of the kind that nvstreammux and nvstreamdemux make anew for each frame. */
#define GST_NZ_NVMM_IS_BORROWED(memory) GST_MEMORY_IS_READONLY(memory)

/** The access for a memory whose surface is the file `fd`. `kept` holds the reference. */
GstNzNvmmAccess *gst_nz_nvmm_kept_find(GstNzNvmmKept *kept, GstMemory *memory, int fd);

/** Begins one reader's use of the buffer. */
void gst_nz_nvmm_access_begin(GstNzNvmmAccess *access, const GstNzNvmmBuffer *buffer);
/** Ends it. With `keep`, what was mapped stays for the buffer's next turn. */
void gst_nz_nvmm_access_end(GstNzNvmmAccess *access, gboolean keep);

/** These fill in where the planes of `image` are. It has its shape and its strides already. */
gboolean gst_nz_nvmm_access_by_gpu(GstNzNvmmAccess *access, nz_image *image, GError **error);
gboolean gst_nz_nvmm_access_by_cpu(GstNzNvmmAccess *access, nz_image *image);
