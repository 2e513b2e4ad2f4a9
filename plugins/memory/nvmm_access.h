/*
 * What is mapped or registered for one NVMM buffer. It lives on the buffer's GstMemory, so it ends
 * just before the surface does, and every element that reads the buffer shares it.
 */
#pragma once

#include "plugins/memory/nvmm_buffer.h"

#include <gst/gst.h>
#include <nonzero/image.h>

typedef struct GstNzNvmmAccess GstNzNvmmAccess;

GstNzNvmmAccess *gst_nz_nvmm_access_new(void);
/** The memory's own, which it is given if it has none. The caller gets no reference. */
GstNzNvmmAccess *gst_nz_nvmm_access_of(GstMemory *memory);

/* NVIDIA's decoder frees its memories with no notice, so each reader keeps a reference too. */
GstNzNvmmAccess *gst_nz_nvmm_access_ref(GstNzNvmmAccess *access);
gboolean gst_nz_nvmm_access_is_shared(GstNzNvmmAccess *access);
/** Gives up a reference, and undoes everything unless someone is reading. */
void gst_nz_nvmm_access_drop(GstNzNvmmAccess *access);

/** Begins one reader's use of the buffer. */
void gst_nz_nvmm_access_begin(GstNzNvmmAccess *access, const GstNzNvmmBuffer *buffer);
/** Ends it. With `keep`, what was mapped stays for the buffer's next turn. */
void gst_nz_nvmm_access_end(GstNzNvmmAccess *access, gboolean keep);

/** These fill in where the planes of `image` are. It has its shape and its strides already. */
gboolean gst_nz_nvmm_access_by_gpu(GstNzNvmmAccess *access, nz_image *image, GError **error);
gboolean gst_nz_nvmm_access_by_cpu(GstNzNvmmAccess *access, nz_image *image);
