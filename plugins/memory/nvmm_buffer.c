#include "plugins/memory/nvmm_buffer.h"

#include "io/file/error.h"

#include <string.h>

/* The kinds differ in nothing else that can be seen: JetPack 4 has both. */
#define NVBUFFER_BYTES 1008
#define SURFACE_BYTES 64
#define LATER_SURFACE_BYTES 72
#define PARAMS_BYTES 384
#define MOST_BATCH 1024

/* A function that this release lacks counts as one that fails. */
#define CALL(name, ...) (gst_nz_nvmm.name && gst_nz_nvmm.name(__VA_ARGS__) == 0)

static gboolean describe_fd(int fd, GstNzNvmmBuffer *buffer)
{
    NvBufferParams params = {0};
    gboolean known = CALL(NvBufferGetParams, fd, &params);

    *buffer = (GstNzNvmmBuffer){.fd = fd,
                                .memory = NVMM_MEMORY_SURFACE_ARRAY,
                                .block_linear = params.layout[0] != NVMM_LAYOUT_PITCH,
                                .color_format = params.color_format,
                                .planes = params.planes};
    return known;
}

static void describe_surface(NvBufSurface *surface, gsize size, GstNzNvmmBuffer *buffer)
{
    const NvBufSurfaceParams *params = surface->list;
    NvmmMemory memory = (NvmmMemory)surface->memory;

    /* The default is a surface array, which has a file descriptor, only on a Jetson. */
    if (memory == NVMM_MEMORY_DEFAULT)
        memory = (int)params->fd > 0 ? NVMM_MEMORY_SURFACE_ARRAY : NVMM_MEMORY_CUDA_DEVICE;
    *buffer = (GstNzNvmmBuffer){.surface = surface,
                                .surface_bytes = size,
                                .fd = (int)params->fd,
                                .memory = memory,
                                .data = params->data,
                                .block_linear = params->layout != NVMM_LAYOUT_PITCH,
                                .color_format = params->color_format,
                                .pixel_bytes = params->bytes_per_pixel[0],
                                .planes = params->planes};
}

static gboolean take_surface(NvBufSurface *surface, gsize size, GstNzNvmmBuffer *buffer,
                             GError **error)
{
    if (surface->batch_size > 1)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "an NVMM buffer holds a batch of %u frames, as nvstreammux makes; put "
                         "this element before nvstreammux, or after nvstreamdemux",
                         surface->batch_size);
    describe_surface(surface, size, buffer);
    if (buffer->memory == NVMM_MEMORY_SURFACE_ARRAY)
        return gst_nz_nvmm_load(NVMM_SURFACE, error);
    if (buffer->memory == NVMM_MEMORY_HANDLE || buffer->memory > NVMM_MEMORY_SYSTEM ||
        buffer->block_linear || !buffer->data)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "an NVMM buffer is %s memory of type %u, which cannot be read; convert it "
                         "with nvvideoconvert, whose nvbuf-memory-type chooses the type",
                         buffer->block_linear ? "block-linear" : "pitch-linear", surface->memory);
    if (surface->gpu != 0 && buffer->memory != NVMM_MEMORY_SYSTEM)
        return NZIO_FAIL(error, NZ_ERROR_DATA,
                         "an NVMM buffer is on GPU %u, but only GPU 0 is used; choose the GPU with "
                         "CUDA_VISIBLE_DEVICES, and set gpu-id=0",
                         surface->gpu);
    return TRUE;
}

/* Pixels that happen to be of this size must not be followed as a pointer. */
static gboolean looks_like_surface(const NvBufSurface *surface, gsize size)
{
    return (size == SURFACE_BYTES || size == LATER_SURFACE_BYTES) &&
           (guintptr)surface % _Alignof(NvBufSurface) == 0 && surface->batch_size >= 1 &&
           surface->batch_size <= MOST_BATCH && surface->filled <= surface->batch_size &&
           surface->memory <= G_MAXUINT8 && surface->list &&
           (guintptr)surface->list % _Alignof(NvBufSurfaceParams) == 0;
}

gboolean gst_nz_nvmm_describe(void *descriptor, gsize size, GstNzNvmmBuffer *buffer, GError **error)
{
    int fd = -1;

    if (looks_like_surface(descriptor, size))
        return take_surface(descriptor, size, buffer, error);
    if (size == NVBUFFER_BYTES && !gst_nz_nvmm_load(NVMM_UTILS, error))
        return FALSE;
    if (size == NVBUFFER_BYTES && CALL(ExtractFdFromNvBuffer, descriptor, &fd) &&
        describe_fd(fd, buffer))
        return TRUE;
    return NZIO_FAIL(error, NZ_ERROR_DATA,
                     "the caps say memory:NVMM, but a buffer of %zu bytes is no NVMM descriptor; "
                     "if it holds pixels, take memory:NVMM out of the caps",
                     size);
}

void gst_nz_nvmm_copy(GstNzNvmmCopy *copy, const GstNzNvmmBuffer *buffer)
{
    *copy = (GstNzNvmmCopy){*buffer};
    if (!buffer->surface)
        return;
    memcpy(&copy->surface, buffer->surface, buffer->surface_bytes);
    memcpy(&copy->params, buffer->surface->list,
           buffer->surface_bytes == SURFACE_BYTES ? PARAMS_BYTES : sizeof copy->params);
    memset((void *)copy->params.mapped, 0, sizeof copy->params.mapped);
    copy->surface.list = &copy->params;
    copy->buffer.surface = &copy->surface;
}

void *gst_nz_nvmm_map(GstNzNvmmCopy *copy, guint slot)
{
    NvBufSurface *surface = copy->buffer.surface;
    void **address = &copy->params.mapped[slot];

    if (*address)
        return *address;
    if (slot == NVMM_SLOT_CUDA_BUFFER)
        return surface && CALL(NvBufSurfaceMapCudaBuffer, surface, 0) ? *address : NULL;
    if (slot == NVMM_SLOT_EGL_IMAGE && surface)
        return CALL(NvBufSurfaceMapEglImage, surface, 0) ? *address : NULL;
    if (slot == NVMM_SLOT_EGL_IMAGE) /* With no display of ours, the library uses its own. */
        return *address = gst_nz_nvmm.NvEGLImageFromFd
                              ? gst_nz_nvmm.NvEGLImageFromFd(NULL, copy->buffer.fd)
                              : NULL;
    gboolean mapped = surface ? CALL(NvBufSurfaceMap, surface, 0, (int)slot, NVMM_MAP_READ)
                              : CALL(NvBufferMemMap, copy->buffer.fd, slot, NVMM_MAP_READ, address);
    return mapped ? *address : NULL;
}

void gst_nz_nvmm_unmap(GstNzNvmmCopy *copy, guint slot)
{
    NvBufSurface *surface = copy->buffer.surface;
    void **address = &copy->params.mapped[slot];

    if (!*address)
        return;
    if (slot == NVMM_SLOT_CUDA_BUFFER)
        (void)CALL(NvBufSurfaceUnMapCudaBuffer, surface, 0);
    else if (slot == NVMM_SLOT_EGL_IMAGE)
        (void)(surface ? CALL(NvBufSurfaceUnMapEglImage, surface, 0)
                       : CALL(NvDestroyEGLImage, NULL, *address));
    else
        (void)(surface ? CALL(NvBufSurfaceUnMap, surface, 0, (int)slot)
                       : CALL(NvBufferMemUnMap, copy->buffer.fd, slot, address));
    *address = NULL;
}

gboolean gst_nz_nvmm_sync(GstNzNvmmCopy *copy, guint plane)
{
    if (copy->buffer.surface)
        return CALL(NvBufSurfaceSyncForCpu, &copy->surface, 0, (int)plane);
    return CALL(NvBufferMemSyncForCpu, copy->buffer.fd, plane, &copy->params.mapped[plane]);
}

/* In the model's own colour format, or the transform would change the range of the values. */
gboolean gst_nz_nvmm_create_like(const GstNzNvmmBuffer *model, GstNzNvmmBuffer *made,
                                 GError **error)
{
    guint32 width = model->planes.width[0], height = model->planes.height[0];
    NvBufferCreateParams by_fd = {width, height, .color_format = model->color_format};
    NvBufSurfaceCreateParams by_surface = {.width = width,
                                           .height = height,
                                           .color_format = model->color_format,
                                           .memory = NVMM_MEMORY_SURFACE_ARRAY};
    NvBufSurface *surface = NULL;
    int fd = -1;

    if (model->surface && !gst_nz_nvmm_load(NVMM_TRANSFORM, error))
        return FALSE;
    if (model->surface && CALL(NvBufSurfaceCreate, &surface, 1, &by_surface)) {
        surface->filled = 1;
        describe_surface(surface, model->surface_bytes, made);
        return TRUE;
    }
    if (!model->surface && CALL(NvBufferCreateEx, &fd, &by_fd)) {
        if (describe_fd(fd, made))
            return TRUE;
        gst_nz_nvmm_destroy(made);
    }
    return NZIO_FAIL(error, NZ_ERROR_MEMORY,
                     "cannot make a %ux%u NVMM buffer to copy block-linear frames to; free some "
                     "memory, or put nvvidconv ! video/x-raw before this element",
                     width, height);
}

void gst_nz_nvmm_destroy(GstNzNvmmBuffer *buffer)
{
    if (buffer->planes.count || buffer->fd > 0)
        (void)(buffer->surface ? CALL(NvBufSurfaceDestroy, buffer->surface)
                               : CALL(NvBufferDestroy, buffer->fd));
    *buffer = (GstNzNvmmBuffer){0};
}

gboolean gst_nz_nvmm_transform(const GstNzNvmmBuffer *from, const GstNzNvmmBuffer *to)
{
    const guint32 whole[] = {0, 0, to->planes.width[0], to->planes.height[0]};

    if (!from->surface)
        return CALL(NvBufferTransform, from->fd, to->fd, &(NvBufferTransformParams){0});
    return CALL(NvBufSurfTransform, from->surface, to->surface,
                (&(NvBufSurfTransformParams){.from_rectangle = whole, .to_rectangle = whole}));
}
