/*
 * What is mapped or registered for one NVMM buffer. It lives on the buffer's GstMemory, so it ends
 * just before the surface does, and every element that reads the buffer shares it.
 */
#pragma once

#include "plugins/memory/nvmm_buffer.h"

#include <gst/gst.h>
#include <nonzero/image.h>

typedef struct GstNzNvmmAccess GstNzNvmmAccess;

/** For a buffer of our own. Free it before the buffer is destroyed. */
GstNzNvmmAccess *gst_nz_nvmm_access_new(const GstNzNvmmBuffer *buffer);
void gst_nz_nvmm_access_free(GstNzNvmmAccess *access);

/* NVIDIA's decoder frees its memories with no notice, so readers also keep and release these. */
GstNzNvmmAccess *gst_nz_nvmm_access_ref(GstNzNvmmAccess *access);
void gst_nz_nvmm_access_unref(GstNzNvmmAccess *access);
gboolean gst_nz_nvmm_access_is_shared(GstNzNvmmAccess *access);
/** Unless someone is reading. If the surface may be gone, only what does not touch it is undone. */
void gst_nz_nvmm_access_release(GstNzNvmmAccess *access, gboolean surface_lives);

/** Begins one reader's use of the memory, which `buffer` describes. */
GstNzNvmmAccess *gst_nz_nvmm_access_begin(GstMemory *memory, const GstNzNvmmBuffer *buffer);
/** Ends it. With `keep`, what is ours stays for the buffer's next turn. */
void gst_nz_nvmm_access_end(GstNzNvmmAccess *access, gboolean keep);

/** These fill in where the planes of `image` are. It has its shape and its strides already. */
gboolean gst_nz_nvmm_access_by_gpu(GstNzNvmmAccess *access, nz_image *image, GError **error);
gboolean gst_nz_nvmm_access_by_cpu(GstNzNvmmAccess *access, nz_image *image);
