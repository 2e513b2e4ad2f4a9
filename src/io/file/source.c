#include "io/file/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define WINDOW_BYTES (8 * NZIO_LOOK_BACK_BYTES)
#define READ_BYTES ((size_t)1 << 16)
#define POLL_MS 100

static void fail_to_read(nzio_source *source)
{
    nzio_set_error(&source->failure, NZ_ERROR_FILE, "%s", g_strerror(errno));
    nzio_name_error(&source->failure, source->name);
    g_prefix_error(&source->failure, "cannot read ");
}

bool nzio_source_check(const nzio_source *source, GError **error)
{
    if (!source->failure)
        return true;
    g_clear_error(error);
    g_propagate_error(error, g_error_copy(source->failure));
    return false;
}

nzio_source *nzio_source_open(const char *path, GError **error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    struct stat status = {0};
    g_autoptr(nzio_source) source = g_new0(nzio_source, 1);
    source->name = g_strdup(is_stdin ? "standard input" : path);
    source->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                          : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (source->fd < 0 || fstat(source->fd, &status) != 0)
        fail_to_read(source);
    source->is_folder = S_ISDIR(status.st_mode);
    source->has_end = S_ISREG(status.st_mode);
    source->is_pipe = !source->has_end;
    source->size = source->has_end ? (uint64_t)status.st_size : 0;
    return nzio_source_check(source, error) ? g_steal_pointer(&source) : NULL;
}

void nzio_source_close(nzio_source *source)
{
    if (!source)
        return;
    if (source->fd >= 0)
        close(source->fd);
    if (!source->whole)
        g_free(source->window);
    g_bytes_unref(source->whole);
    g_clear_error(&source->failure);
    g_free(source->name);
    g_free(source);
}

/* One read, which gives 0 only at the end. A pipe's `offset` is its size so far. */
static size_t read_some(nzio_source *source, uint64_t offset, void *bytes, size_t most)
{
    struct pollfd readable = {.fd = source->fd, .events = POLLIN};
    while (!(source->has_end && offset >= source->size) && !source->failure && !source->closing &&
           !(source->is_interrupted && source->is_interrupted())) {
        if (source->is_pipe && poll(&readable, 1, POLL_MS) <= 0)
            continue;
        ssize_t count = source->is_pipe ? read(source->fd, bytes, most)
                                        : pread(source->fd, bytes, MIN(most, source->size - offset),
                                                (off_t)offset);
        if (count >= 0) {
            source->size = MAX(source->size, offset + (size_t)count);
            source->has_end |= count == 0;
            return (size_t)count;
        }
        if (errno != EINTR && errno != EAGAIN)
            fail_to_read(source);
    }
    return 0;
}

static bool grow_window(nzio_source *source)
{
    size_t capacity = MAX(2 * source->capacity, WINDOW_BYTES);
    uint8_t *window =
        capacity > NZIO_MAX_STREAM_BYTES ? NULL : g_try_realloc(source->window, capacity);
    if (!window)
        return NZIO_FAIL(&source->failure, NZ_ERROR_LIMIT,
                         "no memory for %s beyond %zu MiB, and a stream must be under 1 GiB; save "
                         "it as a file first",
                         source->name, source->capacity >> 20);
    source->window = window;
    source->capacity = capacity;
    return true;
}

/* Adds to the window, which when it is full either grows or slides. */
static bool fill(nzio_source *source, bool keeps_all)
{
    if (source->whole || source->failure)
        return false;
    if (source->filled == source->capacity && source->window && !keeps_all) {
        size_t dropped = source->filled - NZIO_LOOK_BACK_BYTES;
        memcpy(source->window, source->window + dropped, NZIO_LOOK_BACK_BYTES);
        source->start += dropped;
        source->filled -= dropped;
    }
    if (source->filled == source->capacity && !grow_window(source))
        return false;
    size_t count =
        read_some(source, source->start + source->filled, source->window + source->filled,
                  MIN(source->capacity - source->filled, READ_BYTES));
    source->filled += count;
    return count > 0;
}

size_t nzio_source_peek(nzio_source *source, uint64_t offset, size_t wanted, const uint8_t **bytes)
{
    if (!source->is_pipe && !source->whole && offset - source->start > source->filled) {
        source->start = offset;
        source->filled = 0;
    }
    while (source->start + source->filled < offset + wanted && fill(source, false))
        continue;
    bool is_held = offset - source->start < source->filled;
    *bytes = is_held ? source->window + (offset - source->start) : (const uint8_t *)"";
    return is_held ? source->filled - (offset - source->start) : 0;
}

bool nzio_source_has(nzio_source *source, uint64_t offset, const char *text)
{
    const uint8_t *bytes = NULL;
    size_t length = strlen(text);
    return nzio_source_peek(source, offset, length, &bytes) >= length &&
           memcmp(bytes, text, length) == 0;
}

size_t nzio_source_read(nzio_source *source, uint64_t offset, void *bytes, size_t least,
                        size_t most)
{
    size_t done = 0;
    for (size_t count = 1; done < least && count > 0; done += count) {
        const uint8_t *held = NULL;
        count = source->is_pipe || source->whole
                    ? nzio_source_peek(source, offset + done, 1, &held)
                    : read_some(source, offset + done, (uint8_t *)bytes + done, most - done);
        count = MIN(count, most - done);
        if (held)
            memcpy((uint8_t *)bytes + done, held, count);
    }
    return done;
}

GBytes *nzio_source_load(nzio_source *source, bool may_map, GError **error)
{
    if (source->whole)
        return source->whole;
    g_autoptr(GMappedFile) file = may_map && !source->is_pipe && source->size > 0
                                      ? g_mapped_file_new_from_fd(source->fd, FALSE, NULL)
                                      : NULL;
    if (!source->is_pipe)
        source->start = source->filled = 0;
    while (!file && fill(source, true))
        continue;
    if (!nzio_source_check(source, error))
        return NULL;
    if (file)
        g_free(source->window);
    source->whole =
        file ? g_mapped_file_get_bytes(file) : g_bytes_new_take(source->window, source->filled);
    source->window = (uint8_t *)g_bytes_get_data(source->whole, &source->filled);
    source->is_mapped = file != NULL;
    source->is_pipe = false;
    close(source->fd);
    source->fd = -1;
    return source->whole;
}

void nzio_source_release(const nzio_source *source)
{
    if (source->is_mapped)
        (void)madvise(source->window, source->filled, MADV_DONTNEED);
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

uint64_t nzio_source_written_size(nzio_source *source)
{
    uint64_t size = source->size;
    uint8_t block[4096] = {0};
    for (size_t count = 0; size > 0 && count == 0;) {
        count = MIN(size, sizeof block);
        if (nzio_source_read(source, size - count, block, count, count) < count)
            break;
        for (; count > 0 && block[count - 1] == 0; count--)
            size--;
    }
    return size;
}
