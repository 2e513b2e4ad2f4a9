#include "plugins/memory/nvmm_access.h"

#include "io/file/error.h"

#include <nonzero/egl.h>
#include <string.h>

struct GstNzNvmmAccess {
    gint owners; /* Atomic. */
    GMutex lock;
    guint readers;
    GstNzNvmmCopy copy;
    nz_egl_registration *registration; /* Of the copy's EGL image. */
    nz_image registered;
};

static void undo(GstNzNvmmAccess *access)
{
    g_clear_pointer(&access->registration, nz_egl_unregister);
    for (guint slot = 0; slot < NVMM_SLOTS; slot++)
        gst_nz_nvmm_unmap(&access->copy, slot);
    access->copy.buffer.fd = 0;
}

GstNzNvmmAccess *gst_nz_nvmm_access_new(void)
{
    GstNzNvmmAccess *access = g_new0(GstNzNvmmAccess, 1);

    g_mutex_init(&access->lock);
    return gst_nz_nvmm_access_ref(access);
}

GstNzNvmmAccess *gst_nz_nvmm_access_of(GstMemory *memory)
{
    static GMutex creation;
    GstMiniObject *owner = GST_MINI_OBJECT(memory);
    GQuark key = g_quark_from_static_string("GstNzNvmmAccess");

    g_mutex_lock(&creation);
    GstNzNvmmAccess *access = gst_mini_object_get_qdata(owner, key);
    if (!access) {
        access = gst_nz_nvmm_access_new();
        gst_mini_object_set_qdata(owner, key, access, (GDestroyNotify)gst_nz_nvmm_access_drop);
    }
    g_mutex_unlock(&creation);
    return access;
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

void gst_nz_nvmm_access_drop(GstNzNvmmAccess *access)
{
    g_mutex_lock(&access->lock);
    if (access->readers == 0)
        undo(access);
    g_mutex_unlock(&access->lock);
    if (!g_atomic_int_dec_and_test(&access->owners))
        return;
    g_mutex_clear(&access->lock);
    g_free(access);
}

void gst_nz_nvmm_access_begin(GstNzNvmmAccess *access, const GstNzNvmmBuffer *buffer)
{
    g_mutex_lock(&access->lock);
    /* A producer may point one GstMemory at another surface. */
    if (access->readers++ == 0 && access->copy.buffer.fd != buffer->fd) {
        undo(access);
        gst_nz_nvmm_copy(&access->copy, buffer);
    }
    g_mutex_unlock(&access->lock);
}

void gst_nz_nvmm_access_end(GstNzNvmmAccess *access, gboolean keep)
{
    g_mutex_lock(&access->lock);
    if (--access->readers == 0 && !keep)
        undo(access);
    g_mutex_unlock(&access->lock);
}

static gboolean register_image(GstNzNvmmAccess *access, nz_image *image, GError **error)
{
    void *egl_image = gst_nz_nvmm_map(&access->copy, NVMM_SLOT_EGL_IMAGE);

    if (!egl_image)
        return NZIO_FAIL(error, NZ_ERROR_UNAVAILABLE,
                         "NVIDIA's library made no EGL image; if DISPLAY names a server that is "
                         "remote or gone, unset it");
    if (!access->registration) {
        access->registered = *image;
        nz_status status = nz_egl_register(egl_image, &access->registered, &access->registration);
        if (status != NZ_OK) {
            nzio_set_error(error, status, "%s", nz_last_error());
            gst_nz_nvmm_unmap(&access->copy, NVMM_SLOT_EGL_IMAGE);
            return FALSE;
        }
    }
    memcpy(image->planes, access->registered.planes, sizeof image->planes);
    memcpy(image->strides, access->registered.strides, sizeof image->strides);
    image->shape.flags |=
        access->registered.shape.flags & (NZ_SHAPE_ON_DEVICE | NZ_SHAPE_CUDA_ARRAYS);
    return TRUE;
}

/* Thor's way, where EGL may not serve. */
static gboolean map_cuda_buffer(GstNzNvmmAccess *access, nz_image *image)
{
    const GstNzNvmmBuffer *buffer = &access->copy.buffer;
    const NvBufSurfaceCudaBuffer *mapped =
        buffer->block_linear ? NULL : gst_nz_nvmm_map(&access->copy, NVMM_SLOT_CUDA_BUFFER);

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
    gboolean done =
        access->copy.params.mapped[NVMM_SLOT_CUDA_BUFFER] && map_cuda_buffer(access, image);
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
    for (guint plane = 0; done && plane < access->copy.buffer.planes.count; plane++) {
        image->planes[plane] = gst_nz_nvmm_map(&access->copy, plane);
        image->strides[plane] = access->copy.buffer.planes.pitch[plane];
        done = image->planes[plane] && gst_nz_nvmm_sync(&access->copy, plane);
    }
    g_mutex_unlock(&access->lock);
    return done;
}
