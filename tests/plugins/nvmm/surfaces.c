#include "surfaces.h"

#include <nonzero/status.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define UNKNOWN_COLOURS 1000 /* Plus the GstVideoFormat. */
#define WORD(bytes, offset) (*(guint32 *)((guint8 *)(bytes) + (offset)))
#define POINTER(bytes, offset) (*(void **)((guint8 *)(bytes) + (offset)))
/* Mappings are kept in the descriptor that the caller gives, which may be a copy. */
#define SLOT(descriptor, index) POINTER(POINTER(descriptor, 24), 280 + 8 * (index))
#define EXPORT(result, name, ...)                                                                  \
    NZ_API result name(__VA_ARGS__);                                                               \
    NZ_API result name(__VA_ARGS__)

gboolean has_egl = TRUE, has_cuda_buffers;
guint images_made, images_alive;
static surface *surfaces[256];

static surface *by_fd(int fd)
{
    g_assert_true(fd > 0 && surfaces[fd]);
    return surfaces[fd];
}

static surface *by_descriptor(void *descriptor)
{
    return by_fd((int)WORD(POINTER(descriptor, 24), 24));
}

/* The count, and then four each of widths, heights, pitches and offsets. */
static void write_planes(const surface *self, guint8 *to)
{
    WORD(to, 0) = self->image.plane_count;
    for (guint i = 0; i < self->image.plane_count; i++) {
        WORD(to, 4 + 4 * i) = GST_VIDEO_INFO_COMP_WIDTH(&self->info, i);
        WORD(to, 20 + 4 * i) = self->image.planes[i].rows;
        WORD(to, 36 + 4 * i) = self->image.planes[i].pitch;
        WORD(to, 52 + 4 * i) = self->image.planes[i].bytes - self->pixels;
    }
}

static void lay_out(surface *self, gboolean is_tiled)
{
    const GstVideoInfo *info = &self->info;
    gsize offsets[3] = {0};

    self->image.plane_count = GST_VIDEO_INFO_N_PLANES(info);
    for (guint i = 0; i < self->image.plane_count; i++) {
        gsize row =
            (gsize)GST_VIDEO_INFO_COMP_WIDTH(info, i) * GST_VIDEO_INFO_COMP_PSTRIDE(info, i);
        self->image.planes[i] = (stand_in_plane){NULL, GST_ROUND_UP_N(row, 256), row,
                                                 GST_VIDEO_INFO_COMP_HEIGHT(info, i), is_tiled};
        offsets[i] = self->bytes;
        self->bytes += self->image.planes[i].pitch * self->image.planes[i].rows + 512;
    }
    self->pixels = memset(g_malloc(self->bytes), 0xcd, self->bytes);
    for (guint i = 0; i < self->image.plane_count; i++)
        self->image.planes[i].bytes = self->pixels + offsets[i];
}

surface *surface_new(const GstVideoInfo *info, gboolean is_tiled, gsize descriptor_bytes)
{
    surface *self = g_new0(surface, 1);

    /* The lowest free number, so that a new pool gets the old one's. */
    self->fd = eventfd(0, EFD_CLOEXEC);
    surfaces[self->fd] = self;
    self->info = *info;
    lay_out(self, is_tiled);
    surface_set_colours(self, UNKNOWN_COLOURS + GST_VIDEO_INFO_FORMAT(info));
    WORD(self->params, 16) = is_tiled;
    WORD(self->params, 24) = self->fd;
    WORD(self->params, 132) = GST_VIDEO_INFO_COMP_PSTRIDE(info, 0);
    write_planes(self, self->params + 48);
    if (descriptor_bytes == NVBUFFER_BYTES) {
        WORD(self->descriptor, 500) = self->fd;
    } else {
        POINTER(self->descriptor, 24) = self->params;
        surface_disguise(self, MEMORY_SURFACE_ARRAY, NULL, 1);
    }
    return self;
}

void surface_disguise(surface *self, guint memory, const void *pixels, guint batch)
{
    WORD(self->descriptor, 4) = WORD(self->descriptor, 8) = batch;
    WORD(self->descriptor, 16) = memory;
    POINTER(self->params, 40) = pixels ? (void *)pixels : self->pixels;
}

void surface_set_colours(surface *self, guint code)
{
    WORD(self->params, 12) = code;
}

void surface_abandon(surface *self)
{
    g_assert_true(!self->cached[0] && !self->cached[1] && !self->cached[2] &&
                  !self->cuda_buffer[1]);
    if (!self->is_abandoned) {
        surfaces[self->fd] = NULL;
        close(self->fd);
    }
    self->is_abandoned = TRUE;
    if (self->images)
        return;
    g_free(self->pixels);
    g_free(self);
}

void surface_free(surface *self)
{
    g_assert_true(self->images == 0 && self->image.registrations == 0);
    surface_abandon(self);
}

static void copy_plane(const stand_in_plane *from, const stand_in_plane *to)
{
    for (gsize y = 0; y < to->rows; y++)
        for (gsize x = 0; x < to->row_bytes; x++)
            *stand_in_byte(to, x, y) = *stand_in_byte(from, x, y);
}

void surface_fill(surface *self, const GstVideoFrame *frame)
{
    for (guint i = 0; i < self->image.plane_count; i++)
        copy_plane(&(stand_in_plane){frame->data[i], frame->info.stride[i]},
                   &self->image.planes[i]);
}

static surface *create(guint code, guint width, guint height, gsize descriptor_bytes)
{
    GstVideoInfo info;

    /* Of block-linear frames, the tests give real codes to NV12 alone. */
    gst_video_info_set_format(
        &info, code < UNKNOWN_COLOURS ? GST_VIDEO_FORMAT_NV12 : code - UNKNOWN_COLOURS, width,
        height);
    surface *made = surface_new(&info, FALSE, descriptor_bytes);
    surface_set_colours(made, code);
    return made;
}

static gsize plane_bytes(const surface *self, guint plane)
{
    return self->image.planes[plane].pitch * self->image.planes[plane].rows;
}

EXPORT(int, ExtractFdFromNvBuffer, void *descriptor, int *fd)
{
    *fd = (int)WORD(descriptor, 500);
    return *fd > 0 ? 0 : -1;
}

EXPORT(int, NvBufferGetParams, int fd, guint8 *params)
{
    WORD(params, 28) = WORD(by_fd(fd)->params, 12);
    WORD(params, 116) = WORD(by_fd(fd)->params, 16);
    write_planes(by_fd(fd), params + 32);
    return 0;
}

EXPORT(int, NvBufferMemMap, int fd, unsigned plane, int mode, void **address)
{
    surface *self = by_fd(fd);

    g_assert_true(mode == 0 && !self->cached[plane]);
    *address = self->cached[plane] = g_malloc0(plane_bytes(self, plane));
    return 0;
}

EXPORT(int, NvBufferMemSyncForCpu, int fd, unsigned plane, void **address)
{
    memcpy(*address, by_fd(fd)->image.planes[plane].bytes, plane_bytes(by_fd(fd), plane));
    return 0;
}

EXPORT(int, NvBufferMemUnMap, int fd, unsigned plane, void **address)
{
    g_assert_true(*address && *address == by_fd(fd)->cached[plane]);
    g_clear_pointer(&by_fd(fd)->cached[plane], g_free);
    *address = NULL;
    return 0;
}

EXPORT(void *, NvEGLImageFromFd, void *display, int fd)
{
    if (display || !has_egl)
        return NULL;
    images_made++;
    images_alive++;
    by_fd(fd)->images++;
    return &by_fd(fd)->image;
}

EXPORT(int, NvDestroyEGLImage, G_GNUC_UNUSED void *display, void *image)
{
    surface *self = (surface *)((guint8 *)image - offsetof(surface, image));

    g_assert_true(self->image.registrations < self->images--);
    images_alive--;
    if (self->is_abandoned)
        surface_abandon(self);
    return 0;
}

EXPORT(int, NvBufferCreateEx, int *fd, const guint32 *params)
{
    g_assert_true(params[2] == 0 && params[4] == 0);
    *fd = create(params[5], params[0], params[1], NVBUFFER_BYTES)->fd;
    return 0;
}

EXPORT(int, NvBufferDestroy, int fd)
{
    surface_free(by_fd(fd));
    return 0;
}

EXPORT(int, NvBufferTransform, int from, int to, const guint32 *params)
{
    g_assert_true(params[0] == 0 && WORD(by_fd(from)->params, 12) == WORD(by_fd(to)->params, 12));
    for (guint i = 0; i < by_fd(to)->image.plane_count; i++)
        copy_plane(&by_fd(from)->image.planes[i], &by_fd(to)->image.planes[i]);
    return 0;
}

EXPORT(int, NvBufSurfaceMap, void *descriptor, G_GNUC_UNUSED int index, int plane, int mode)
{
    surface *self = by_descriptor(descriptor);
    return NvBufferMemMap(self->fd, plane, mode, &SLOT(descriptor, plane));
}

EXPORT(int, NvBufSurfaceSyncForCpu, void *descriptor, G_GNUC_UNUSED int index, int plane)
{
    surface *self = by_descriptor(descriptor);
    return NvBufferMemSyncForCpu(self->fd, plane, &SLOT(descriptor, plane));
}

EXPORT(int, NvBufSurfaceUnMap, void *descriptor, G_GNUC_UNUSED int index, int plane)
{
    surface *self = by_descriptor(descriptor);
    return NvBufferMemUnMap(self->fd, plane, &SLOT(descriptor, plane));
}

EXPORT(int, NvBufSurfaceMapEglImage, void *descriptor, G_GNUC_UNUSED int index)
{
    surface *self = by_descriptor(descriptor);

    g_assert_true(!SLOT(descriptor, 4));
    SLOT(descriptor, 4) = NvEGLImageFromFd(NULL, self->fd);
    return SLOT(descriptor, 4) ? 0 : -1;
}

EXPORT(int, NvBufSurfaceUnMapEglImage, void *descriptor, G_GNUC_UNUSED int index)
{
    return NvDestroyEGLImage(NULL, g_steal_pointer(&SLOT(descriptor, 4)));
}

void surface_set_own_image(surface *self, gboolean is_mapped)
{
    if (is_mapped != !!SLOT(self->descriptor, 4))
        (is_mapped ? NvBufSurfaceMapEglImage : NvBufSurfaceUnMapEglImage)(self->descriptor, 0);
}

EXPORT(int, NvBufSurfaceMapCudaBuffer, void *descriptor, G_GNUC_UNUSED int index)
{
    surface *self = by_descriptor(descriptor);

    self->cuda_buffer[1] = has_cuda_buffers ? self->pixels : NULL;
    SLOT(descriptor, 6) = has_cuda_buffers ? self->cuda_buffer : NULL;
    return has_cuda_buffers ? 0 : -1;
}

EXPORT(int, NvBufSurfaceUnMapCudaBuffer, void *descriptor, G_GNUC_UNUSED int index)
{
    SLOT(descriptor, 6) = by_descriptor(descriptor)->cuda_buffer[1] = NULL;
    return 0;
}

EXPORT(int, NvBufSurfaceCreate, void **descriptor, guint32 batch, const guint32 *params)
{
    g_assert_true(batch == 1 && params[6] == 0 && params[7] == MEMORY_SURFACE_ARRAY);
    *descriptor = create(params[5], params[1], params[2], SURFACE_BYTES)->descriptor;
    return 0;
}

EXPORT(int, NvBufSurfaceDestroy, void *descriptor)
{
    return NvBufferDestroy(by_descriptor(descriptor)->fd);
}

EXPORT(int, NvBufSurfTransform, void *from, void *to, const guint32 *params)
{
    return NvBufferTransform(by_descriptor(from)->fd, by_descriptor(to)->fd, params);
}
