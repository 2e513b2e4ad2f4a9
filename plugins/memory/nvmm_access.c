#include "plugins/memory/nvmm_access.h"

#include "io/file/error.h"

#include <nonzero/egl.h>
#include <string.h>

struct GstNzNvmmAccess {
    gint owners; /* Atomic. */
    GMutex lock;
    GstNzNvmmBuffer buffer;
    guint readers;
    GstNzNvmmView views[NVMM_SLOTS];
    nz_egl_registration *registration; /* Of the EGL image's view. */
    nz_image registered;
    void *foreign_image;   /* The last that another element made, */
    gboolean stays_mapped; /* and whether it was the same in the turn before. */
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

    access->owners = 1;
    g_mutex_init(&access->lock);
    access->buffer = *buffer;
    return access;
}

void gst_nz_nvmm_access_release(GstNzNvmmAccess *access, gboolean surface_lives)
{
    g_mutex_lock(&access->lock);
    if (access->readers == 0)
        g_clear_pointer(&access->registration, nz_egl_unregister);
    /* With only a file descriptor, destroying an image reads nothing of the buffer's. */
    for (guint slot = 0; slot < NVMM_SLOTS && access->readers == 0; slot++)
        if (surface_lives || (!access->buffer.surface && slot == NVMM_SLOT_EGL_IMAGE))
            close_view(access, slot);
    g_mutex_unlock(&access->lock);
}

GstNzNvmmAccess *gst_nz_nvmm_access_ref(GstNzNvmmAccess *access)
{
    g_atomic_int_inc(&access->owners);
    return access;
}

gboolean gst_nz_nvmm_access_is_shared(GstNzNvmmAccess *access)
{
    return g_atomic_int_get(&access->owners) > 1;
}

void gst_nz_nvmm_access_unref(GstNzNvmmAccess *access)
{
    if (!g_atomic_int_dec_and_test(&access->owners))
        return;
    g_mutex_clear(&access->lock);
    g_free(access);
}

void gst_nz_nvmm_access_free(GstNzNvmmAccess *access)
{
    gst_nz_nvmm_access_release(access, TRUE);
    gst_nz_nvmm_access_unref(access);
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
        if (!keep ||
            !(access->views[slot].is_ours || (slot == NVMM_SLOT_EGL_IMAGE && access->stays_mapped)))
            close_view(access, slot);
    g_mutex_unlock(&access->lock);
}

static gboolean register_image(GstNzNvmmAccess *access, nz_image *image, GError **error)
{
    void *egl_image = open_view(access, NVMM_SLOT_EGL_IMAGE);

    if (!egl_image)
        return NZIO_FAIL(error, NZ_ERROR_UNAVAILABLE,
                         "NVIDIA's library made no EGL image; if DISPLAY names a server that is "
                         "remote or gone, unset it");
    access->stays_mapped = egl_image == access->foreign_image;
    access->foreign_image = access->views[NVMM_SLOT_EGL_IMAGE].is_ours ? NULL : egl_image;
    if (!access->registration) {
        access->registered = *image;
        nz_status status = nz_egl_register(egl_image, &access->registered, &access->registration);
        if (status != NZ_OK) {
            nzio_set_error(error, status, "%s", nz_last_error());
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

gboolean gst_nz_nvmm_access_by_gpu(GstNzNvmmAccess *access, nz_image *image, GError **error)
{
    g_mutex_lock(&access->lock);
    gboolean done = access->views[NVMM_SLOT_CUDA_BUFFER].address && map_cuda_buffer(access, image);
    done = done || register_image(access, image, error) || map_cuda_buffer(access, image);
    g_mutex_unlock(&access->lock);
    if (done)
        g_clear_error(error);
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
