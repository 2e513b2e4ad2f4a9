/*
 * libv4l2's functions, loaded outside the global scope. It links the system's libjpeg, and
 * nvjpegdec dies in a process that shows it that one in place of NVIDIA's fork.
 */
#include <dlfcn.h>
#include <errno.h>
#include <glib.h>
#include <libv4l2.h>
#include <stdarg.h>
#include <sys/mman.h>

static struct {
    __typeof__(v4l2_fd_open) *fd_open;
    __typeof__(v4l2_close) *close;
    __typeof__(v4l2_ioctl) *ioctl;
    __typeof__(v4l2_mmap) *mmap;
    __typeof__(v4l2_munmap) *munmap;
} real;

static void *load_libv4l2(G_GNUC_UNUSED void *unused)
{
    void *library = dlopen("libv4l2.so.0", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return NULL;
    real.fd_open = dlsym(library, "v4l2_fd_open");
    real.close = dlsym(library, "v4l2_close");
    real.ioctl = dlsym(library, "v4l2_ioctl");
    real.mmap = dlsym(library, "v4l2_mmap");
    real.munmap = dlsym(library, "v4l2_munmap");
    return library;
}

/* Sets errno if it is not. */
static gboolean is_loaded(void)
{
    static GOnce once = G_ONCE_INIT;
    if (g_once(&once, load_libv4l2, NULL))
        return TRUE;
    errno = ELIBACC;
    return FALSE;
}

int v4l2_fd_open(int fd, int v4l2_flags)
{
    return is_loaded() ? real.fd_open(fd, v4l2_flags) : -1;
}

int v4l2_close(int fd)
{
    return is_loaded() ? real.close(fd) : -1;
}

int v4l2_ioctl(int fd, unsigned long int request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    return is_loaded() ? real.ioctl(fd, request, argument) : -1;
}

void *v4l2_mmap(void *start, size_t length, int prot, int flags, int fd, int64_t offset)
{
    return is_loaded() ? real.mmap(start, length, prot, flags, fd, offset) : MAP_FAILED;
}

int v4l2_munmap(void *_start, size_t length)
{
    return is_loaded() ? real.munmap(_start, length) : -1;
}
