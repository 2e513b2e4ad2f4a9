/*
 * The part of NVIDIA's buffer libraries that we use, loaded at run time. The offsets below have not
 * moved from JetPack 4 to 7, though the structs have grown, so those that we fill in are padded.
 */
#pragma once

#include <glib.h>

/* NvBufSurfaceParams.mapped has a slot for each plane, and then these. */
enum {
    NVMM_SLOT_EGL_IMAGE = 4,
    NVMM_SLOT_CUDA_BUFFER = 6,
    NVMM_SLOTS
};

typedef enum {
    NVMM_MEMORY_DEFAULT,
    NVMM_MEMORY_CUDA_PINNED,
    NVMM_MEMORY_CUDA_DEVICE,
    NVMM_MEMORY_CUDA_UNIFIED,
    NVMM_MEMORY_SURFACE_ARRAY,
    NVMM_MEMORY_HANDLE,
    NVMM_MEMORY_SYSTEM,
} NvmmMemory;

#define NVMM_LAYOUT_PITCH 0
#define NVMM_MAP_READ 0

typedef struct {
    guint32 count, width[4], height[4], pitch[4], offset[4];
} NvmmPlanes;

typedef struct {
    guint32 width, height, pitch, color_format, layout;
    guint64 fd;
    guint32 data_size;
    guint8 *data;
    NvmmPlanes planes;
    guint32 plane_size[4], bytes_per_pixel[4];
    void *unused[16];
    void *mapped[NVMM_SLOTS];
    void *later[10]; /* Only 6 of these before DeepStream 8. */
} NvBufSurfaceParams;

typedef struct {
    guint32 gpu, batch_size, filled, contiguous, memory;
    NvBufSurfaceParams *list; /* Only the first can be found, since their size has changed. */
    void *later[5];
} NvBufSurface;

typedef struct {
    guint32 gpu, width, height, size, contiguous, color_format, layout, memory;
    guint64 padding[16];
} NvBufSurfaceCreateParams;

typedef struct {
    guint32 flags, flip, filter;
    const guint32 *from_rectangle, *to_rectangle; /* Top, left, width and height. */
    guint64 padding[16];
} NvBufSurfTransformParams;

typedef struct {
    void *base;
    guint8 *data;
} NvBufSurfaceCudaBuffer;

typedef struct {
    guint64 unused[3];
    guint32 descriptor_size, color_format;
    NvmmPlanes planes;
    guint32 plane_size[4], layout[4];
    guint64 padding[16];
} NvBufferParams;

typedef struct {
    guint32 width, height, payload_type, size, layout, color_format;
    guint64 padding[16];
} NvBufferCreateParams;

/* All zeros asks for a plain copy. */
typedef struct {
    guint64 padding[16];
} NvBufferTransformParams;

G_STATIC_ASSERT(sizeof(NvBufSurface) == 72 && sizeof(NvBufSurfaceParams) == 416);
G_STATIC_ASSERT(G_STRUCT_OFFSET(NvBufSurface, list) == 24);
G_STATIC_ASSERT(G_STRUCT_OFFSET(NvBufSurfaceParams, bytes_per_pixel) == 132);
G_STATIC_ASSERT(G_STRUCT_OFFSET(NvBufSurfaceParams, mapped) == 280);
G_STATIC_ASSERT(G_STRUCT_OFFSET(NvBufferParams, layout) == 116);

typedef enum {
    NVMM_UTILS,
    NVMM_SURFACE,
    NVMM_TRANSFORM,
    NVMM_LIBRARIES
} NvmmLibrary;

/* X(library, result, name, parameters). Those that return int give 0 for success. */
#define NVMM_FUNCTIONS(X)                                                                          \
    X(NVMM_UTILS, int, ExtractFdFromNvBuffer, (void *descriptor, int *fd))                         \
    X(NVMM_UTILS, int, NvBufferGetParams, (int fd, NvBufferParams *params))                        \
    X(NVMM_UTILS, int, NvBufferMemMap, (int fd, unsigned plane, int mode, void **address))         \
    X(NVMM_UTILS, int, NvBufferMemSyncForCpu, (int fd, unsigned plane, void **address))            \
    X(NVMM_UTILS, int, NvBufferMemUnMap, (int fd, unsigned plane, void **address))                 \
    X(NVMM_UTILS, void *, NvEGLImageFromFd, (void *display, int fd))                               \
    X(NVMM_UTILS, int, NvDestroyEGLImage, (void *display, void *image))                            \
    X(NVMM_UTILS, int, NvBufferCreateEx, (int *fd, NvBufferCreateParams *params))                  \
    X(NVMM_UTILS, int, NvBufferDestroy, (int fd))                                                  \
    X(NVMM_UTILS, int, NvBufferTransform, (int from, int to, NvBufferTransformParams *params))     \
    X(NVMM_SURFACE, int, NvBufSurfaceMap,                                                          \
      (NvBufSurface * surface, int index, int plane, int mode))                                    \
    X(NVMM_SURFACE, int, NvBufSurfaceSyncForCpu, (NvBufSurface * surface, int index, int plane))   \
    X(NVMM_SURFACE, int, NvBufSurfaceUnMap, (NvBufSurface * surface, int index, int plane))        \
    X(NVMM_SURFACE, int, NvBufSurfaceMapEglImage, (NvBufSurface * surface, int index))             \
    X(NVMM_SURFACE, int, NvBufSurfaceUnMapEglImage, (NvBufSurface * surface, int index))           \
    X(NVMM_SURFACE, int, NvBufSurfaceMapCudaBuffer, (NvBufSurface * surface, int index))           \
    X(NVMM_SURFACE, int, NvBufSurfaceUnMapCudaBuffer, (NvBufSurface * surface, int index))         \
    X(NVMM_SURFACE, int, NvBufSurfaceCreate,                                                       \
      (NvBufSurface * *surface, guint32 batch, NvBufSurfaceCreateParams * params))                 \
    X(NVMM_SURFACE, int, NvBufSurfaceDestroy, (NvBufSurface * surface))                            \
    X(NVMM_TRANSFORM, int, NvBufSurfTransform,                                                     \
      (NvBufSurface * from, NvBufSurface * to, NvBufSurfTransformParams * params))

typedef struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a type, a name and a parameter list
#define NVMM_MEMBER(library, result, name, parameters) result(*name) parameters;
    NVMM_FUNCTIONS(NVMM_MEMBER)
#undef NVMM_MEMBER
} NvmmFunctions;

/** A function is NULL until its library is loaded, and afterwards if this release lacks it. */
extern NvmmFunctions gst_nz_nvmm;

/** Loads a library, once. Safe from any thread. */
gboolean gst_nz_nvmm_load(NvmmLibrary library, GError **error);
