/*
 * libv4l2's functions, loaded outside the global scope. It links the system's libjpeg, and
 * nvjpegdec dies in a process that shows it that one in place of NVIDIA's fork.
 */
#include <dlfcn.h>
#include <errno.h>
#include <libv4l2.h>
#include <stdarg.h>
#include <sys/mman.h>

/* NULL if there is no libv4l2, and errno is then set. */
static void *find(void *_Atomic *found, const char *name)
{
    void *library = *found ? NULL : dlopen("libv4l2.so.0", RTLD_LAZY | RTLD_LOCAL);

    if (library)
        *found = dlsym(library, name);
    if (!*found)
        errno = ELIBACC;
    return *found;
}

#define FORWARD(failure, name, ...)                                                                \
    static void *_Atomic found;                                                                    \
    __typeof__(name) *real = find(&found, #name);                                                  \
    return real ? real(__VA_ARGS__) : (failure)

int v4l2_fd_open(int fd, int v4l2_flags)
{
    FORWARD(-1, v4l2_fd_open, fd, v4l2_flags);
}

int v4l2_close(int fd)
{
    FORWARD(-1, v4l2_close, fd);
}

int v4l2_ioctl(int fd, unsigned long int request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    FORWARD(-1, v4l2_ioctl, fd, request, argument);
}

void *v4l2_mmap(void *start, size_t length, int prot, int flags, int fd, int64_t offset)
{
    FORWARD(MAP_FAILED, v4l2_mmap, start, length, prot, flags, fd, offset);
}

int v4l2_munmap(void *_start, size_t length)
{
    FORWARD(-1, v4l2_munmap, _start, length);
}
