#include "plugins/memory/nvmm_access.h"

#include "plugins/memory/messages.h"

#include <nonzero/egl.h>
#include <string.h>

struct GstNzNvmmAccess {
    GMutex lock;
    GstNzNvmmBuffer buffer;
    guint readers;
    GstNzNvmmView views[NVMM_SLOTS];
    nz_egl_registration *registration; /* Of the EGL image's view. */
    nz_image registered;
};

static void close_view(GstNzNvmmAccess *access, guint slot)
{
    if (slot == NVMM_SLOT_EGL_IMAGE)
        g_clear_pointer(&access->registration, nz_egl_unregister);
    gst_nz_nvmm_view_close(&access->buffer, slot, &access->views[slot]);
}

static void *open_view(GstNzNvmmAccess *access, guint slot)
{
    if (!gst_nz_nvmm_view_stands(&access->buffer, slot, access->views[slot])) {
        close_view(access, slot);
        access->views[slot] = gst_nz_nvmm_view_open(&access->buffer, slot);
    }
    return access->views[slot].address;
}

GstNzNvmmAccess *gst_nz_nvmm_access_new(const GstNzNvmmBuffer *buffer)
{
    GstNzNvmmAccess *access = g_new0(GstNzNvmmAccess, 1);

    g_mutex_init(&access->lock);
    access->buffer = *buffer;
    return access;
}

void gst_nz_nvmm_access_free(GstNzNvmmAccess *access)
{
    for (guint slot = 0; slot < NVMM_SLOTS; slot++)
        close_view(access, slot);
    g_mutex_clear(&access->lock);
    g_free(access);
}

/* A producer may point one GstMemory at another surface. The earlier one may then be gone. */
static void move_on(GstNzNvmmAccess *access, const GstNzNvmmBuffer *buffer)
{
    for (guint slot = 0; slot < NVMM_SLOTS; slot++) {
        access->views[slot].is_ours &= !access->buffer.surface;
        close_view(access, slot);
    }
    access->buffer = *buffer;
}

GstNzNvmmAccess *gst_nz_nvmm_access_begin(GstMemory *memory, const GstNzNvmmBuffer *buffer)
{
    static GMutex creation;
    GstMiniObject *owner = GST_MINI_OBJECT(memory);
    GQuark key = g_quark_from_static_string("GstNzNvmmAccess");

    g_mutex_lock(&creation);
    GstNzNvmmAccess *access = gst_mini_object_get_qdata(owner, key);
    if (!access) {
        access = gst_nz_nvmm_access_new(buffer);
        gst_mini_object_set_qdata(owner, key, access, (GDestroyNotify)gst_nz_nvmm_access_free);
    }
    g_mutex_unlock(&creation);

    g_mutex_lock(&access->lock);
    if (access->buffer.surface != buffer->surface || access->buffer.fd != buffer->fd)
        move_on(access, buffer);
    access->readers++;
    g_mutex_unlock(&access->lock);
    return access;
}

void gst_nz_nvmm_access_end(GstNzNvmmAccess *access, gboolean keep)
{
    g_mutex_lock(&access->lock);
    access->readers--;
    for (guint slot = 0; slot < NVMM_SLOTS && access->readers == 0; slot++)
        if (!keep || !access->views[slot].is_ours)
            close_view(access, slot);
    g_mutex_unlock(&access->lock);
}

static gboolean register_image(GstNzNvmmAccess *access, nz_image *image)
{
    void *egl_image = open_view(access, NVMM_SLOT_EGL_IMAGE);

    if (egl_image && !access->registration) {
        access->registered = *image;
        if (nz_egl_register(egl_image, &access->registered, &access->registration) != NZ_OK) {
            GST_WARNING("%s", nz_last_error());
            close_view(access, NVMM_SLOT_EGL_IMAGE);
        }
    }
    if (!access->registration)
        return FALSE;
    memcpy(image->planes, access->registered.planes, sizeof image->planes);
    memcpy(image->strides, access->registered.strides, sizeof image->strides);
    image->shape.flags |=
        access->registered.shape.flags & (NZ_SHAPE_ON_DEVICE | NZ_SHAPE_CUDA_ARRAYS);
    return TRUE;
}

/* Thor's way, where EGL may not serve. */
static gboolean map_cuda_buffer(GstNzNvmmAccess *access, nz_image *image)
{
    const GstNzNvmmBuffer *buffer = &access->buffer;
    const NvBufSurfaceCudaBuffer *mapped =
        buffer->block_linear ? NULL : open_view(access, NVMM_SLOT_CUDA_BUFFER);

    if (!mapped || !mapped->data)
        return FALSE;
    for (guint plane = 0; plane < buffer->planes.count; plane++)
        image->planes[plane] = mapped->data + buffer->planes.offset[plane];
    image->shape.flags |= NZ_SHAPE_ON_DEVICE;
    return TRUE;
}

gboolean gst_nz_nvmm_access_by_gpu(GstNzNvmmAccess *access, nz_image *image)
{
    g_mutex_lock(&access->lock);
    gboolean has_cuda_buffer = access->views[NVMM_SLOT_CUDA_BUFFER].address != NULL;
    gboolean done =
        (!has_cuda_buffer && register_image(access, image)) || map_cuda_buffer(access, image);
    g_mutex_unlock(&access->lock);
    image->flags |= done ? NZ_IMAGE_REGISTERED : 0;
    return done;
}

gboolean gst_nz_nvmm_access_by_cpu(GstNzNvmmAccess *access, nz_image *image)
{
    gboolean done = TRUE;

    g_mutex_lock(&access->lock);
    for (guint plane = 0; done && plane < access->buffer.planes.count; plane++) {
        image->planes[plane] = open_view(access, plane);
        image->strides[plane] = access->buffer.planes.pitch[plane];
        done =
            image->planes[plane] && gst_nz_nvmm_sync(&access->buffer, plane, access->views[plane]);
    }
    g_mutex_unlock(&access->lock);
    return done;
}
