#include "io/file/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_CAPACITY ((size_t)1 << 16)

static bool fail_to_read(GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_FILE, "cannot be read: %s", g_strerror(errno));
}

bool nzio_gathered_grow(nzio_gathered *bytes, GError **error)
{
    if (bytes->size < bytes->capacity)
        return true;
    if (bytes->size >= NZIO_MAX_STREAM_BYTES)
        return NZIO_FAIL(error, NZ_ERROR_LIMIT,
                         "a stream must be under 1 GiB; save it as a file first");
    size_t capacity = CLAMP(2 * bytes->capacity, FIRST_CAPACITY, NZIO_MAX_STREAM_BYTES);
    uint8_t *data = g_try_realloc(bytes->data, capacity);
    if (!data)
        return NZIO_FAIL(error, NZ_ERROR_MEMORY,
                         "no memory for %zu bytes of a stream; save it as a file first", capacity);
    *bytes = (nzio_gathered){data, bytes->size, capacity};
    return true;
}

static bool append_stream(int fd, nzio_gathered *bytes, GError **error)
{
    while (nzio_gathered_grow(bytes, error)) {
        ssize_t got = read(fd, bytes->data + bytes->size, bytes->capacity - bytes->size);
        if (got == 0)
            return true;
        if (got < 0 && errno != EINTR)
            return fail_to_read(error);
        bytes->size += (size_t)MAX(got, 0);
    }
    return false;
}

static GBytes *read_descriptor(int fd, bool *mapped, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
        g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
        if (file && mapped)
            *mapped = true;
        if (file)
            return g_mapped_file_get_bytes(file);
    }
    nzio_gathered bytes = {0};
    if (append_stream(fd, &bytes, error))
        return g_bytes_new_take(bytes.data, bytes.size);
    g_free(bytes.data);
    return NULL;
}

GBytes *nzio_source_read(const char *path, bool *mapped, GError **error)
{
    GBytes *bytes = NULL;
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail_to_read(error);
    } else {
        bytes = read_descriptor(fd, mapped, error);
        close(fd);
    }
    if (!bytes)
        nzio_name_error(error, path);
    return bytes;
}

bool nzio_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && g_ascii_strcasecmp(dot, extension) == 0;
}

void nzio_name_error(GError **error, const char *name)
{
    if (!error || !*error)
        return;
    g_prefix_error(error, "%s: ", name);
    for (char *at = (*error)->message; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
}

void *nzio_allocate(uint64_t count, size_t bytes_each, GError **error)
{
    void *memory = count <= G_MAXSIZE ? g_try_malloc0_n(MAX(count, 1), bytes_each) : NULL;
    if (!memory)
        nzio_set_error(error, NZ_ERROR_MEMORY, "no memory for %" PRIu64 " samples of %zu bytes",
                       count, bytes_each);
    return memory;
}
