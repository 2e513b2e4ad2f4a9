#include "plugins/memory/nvmm_access.h"

#include "io/file/error.h"

#include <errno.h>
#include <nonzero/egl.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

struct GstNzNvmmAccess {
    gint owners; /* Atomic. */
    GMutex lock;
    guint readers;
    GstNzNvmmCopy copy;
    nz_egl_registration *registration; /* Of the copy's EGL image. */
    nz_image registered;
    int borrowed_fd; /* 0 for one that lives on a memory. */
    ino_t borrowed_inode;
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

    access->owners = 1;
    g_mutex_init(&access->lock);
    return access;
}

static GstNzNvmmAccess *access_of(GstMemory *memory)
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

void gst_nz_nvmm_kept_init(GstNzNvmmKept *kept)
{
    kept->accesses = g_ptr_array_new_with_free_func((GDestroyNotify)gst_nz_nvmm_access_drop);
    kept->files = epoll_create1(EPOLL_CLOEXEC);
}

void gst_nz_nvmm_kept_clear(GstNzNvmmKept *kept)
{
    g_ptr_array_unref(kept->accesses);
    if (kept->files >= 0)
        close(kept->files);
}

static ino_t inode_of(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

/*
 * A freed surface's number comes back with other pixels. Before Linux 5.3 all dmabufs share one
 * inode, but epoll knows each by its file and its number together.
 */
static gboolean is_alive(const GstNzNvmmKept *kept, GstNzNvmmAccess *access)
{
    if (!access->borrowed_fd)
        return g_atomic_int_get(&access->owners) > 1;
    return inode_of(access->borrowed_fd) == access->borrowed_inode &&
           (epoll_ctl(kept->files, EPOLL_CTL_MOD, access->borrowed_fd, &(struct epoll_event){0}) ==
                0 ||
            errno == EPERM);
}

GstNzNvmmAccess *gst_nz_nvmm_kept_find(GstNzNvmmKept *kept, GstMemory *memory, int fd)
{
    GstNzNvmmAccess *access = GST_NZ_NVMM_IS_BORROWED(memory) ? NULL : access_of(memory);

    for (guint i = 0; i < kept->accesses->len; i++) {
        GstNzNvmmAccess *each = kept->accesses->pdata[i];

        if ((access ? each == access : each->borrowed_fd == fd) && is_alive(kept, each))
            return each;
    }
    for (guint i = kept->accesses->len; i-- > 0;)
        if (!is_alive(kept, kept->accesses->pdata[i]))
            g_ptr_array_remove_index_fast(kept->accesses, i);
    if (access) {
        g_atomic_int_inc(&access->owners);
    } else {
        access = gst_nz_nvmm_access_new();
        access->borrowed_fd = fd;
        access->borrowed_inode = inode_of(fd);
        epoll_ctl(kept->files, EPOLL_CTL_ADD, fd, &(struct epoll_event){0});
    }
    g_ptr_array_add(kept->accesses, access);
    return access;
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
