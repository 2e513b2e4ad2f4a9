#include "io/read/recording.h"

#include "io/file/error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_BYTES ((size_t)256 * 1024)
#define WAIT_MS 100

struct nzio_recording {
    char *path;
    int fd;
    uint64_t size, left; /* NZ_LEFT_UNKNOWN for a pipe, until none is left. */
    nz_splitter *splitter;
};

static gboolean fail(const char *path, GError **error)
{
    return NZIO_FAIL(error, NZ_ERROR_FILE, "cannot read %s: %s",
                     strcmp(path, "-") == 0 ? "standard input" : path, g_strerror(errno));
}

nzio_recording *nzio_recording_open(const char *path, uint64_t max_record_bytes, GError **error)
{
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (fd < 0) {
        fail(path, error);
        return NULL;
    }

    nzio_recording *recording = g_new0(nzio_recording, 1);
    gboolean is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    recording->path = g_strdup(path);
    recording->fd = fd;
    recording->size = recording->left = is_file ? (uint64_t)status.st_size : NZ_LEFT_UNKNOWN;
    if (nz_splitter_create(0, max_record_bytes, &recording->splitter) != NZ_OK)
        g_error("%s", nz_last_error()); /* Out of memory, which GLib never survives. */
    return recording;
}

void nzio_recording_close(nzio_recording *recording)
{
    close(recording->fd);
    nz_splitter_destroy(recording->splitter);
    g_free(recording->path);
    g_free(recording);
}

static gboolean read_more(nzio_recording *recording, GError **error)
{
    size_t size = MIN(READ_BYTES, recording->left);
    void *room = nz_splitter_reserve(recording->splitter, size);

    if (!room)
        return NZIO_FAIL(error, NZ_ERROR_MEMORY, "%s", nz_last_error());
    if (poll(&(struct pollfd){.fd = recording->fd, .events = POLLIN}, 1, WAIT_MS) <= 0)
        return TRUE;

    ssize_t count = read(recording->fd, room, size);
    if (count < 0)
        return errno == EINTR || errno == EAGAIN || fail(recording->path, error);
    nz_splitter_commit(recording->splitter, (size_t)count);
    if (count == 0)
        recording->left = 0;
    else if (recording->left != NZ_LEFT_UNKNOWN)
        recording->left -= (uint64_t)count;
    return TRUE;
}

gboolean nzio_recording_next(nzio_recording *recording, nz_piece *piece, GError **error)
{
    nz_splitter_next(recording->splitter, recording->left, piece);
    return piece->type != NZ_PIECE_NONE || read_more(recording, error);
}

double nzio_recording_progress(const nzio_recording *recording)
{
    if (recording->size == NZ_LEFT_UNKNOWN)
        return -1;
    return 1 - (double)recording->left / (double)MAX(recording->size, 1);
}

char *nzio_describe_gap(const nz_gap *gap)
{
    if (gap->is_tail)
        return g_strdup_printf("the end is cut short or damaged: skipped the last %" PRIu64
                               " bytes, from byte %" PRIu64 " (%s)",
                               gap->size, gap->offset, gap->reason);
    return g_strdup_printf("skipped %" PRIu64 " damaged bytes at byte %" PRIu64 " (%s)", gap->size,
                           gap->offset, gap->reason);
}
