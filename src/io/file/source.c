#include "io/file/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* An endless stream, such as /dev/zero, must not take all the memory there is. */
#define MAX_STREAM_BYTES ((size_t)1 << 30)

static bool fail_to_read(GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_FILE, "cannot be read: %s", g_strerror(errno));
}

static bool append_stream(int fd, GByteArray *bytes, GError **error)
{
    uint8_t block[1 << 16];
    for (;;) {
        ssize_t got = read(fd, block, sizeof block);
        if (got == 0)
            return true;
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return fail_to_read(error);
        if (bytes->len + (size_t)got >= MAX_STREAM_BYTES)
            return NZIO_FAIL(error, NZ_ERROR_LIMIT,
                             "a stream must be under 1 GiB; save it as a file first");
        g_byte_array_append(bytes, block, (guint)got);
    }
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
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (!append_stream(fd, bytes, error))
        return NULL;
    return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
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
