#include "io/read/recording.h"

#include "io/file/source.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#define READ_BYTES ((size_t)256 * 1024)
#define WAIT_MS 100

struct nzio_recording {
    nzio_source *source;
    uint64_t left; /* NZ_LEFT_UNKNOWN for a pipe, until none is left. */
    nz_splitter *splitter;
};

nzio_recording *nzio_recording_open(const char *path, uint64_t max_record_bytes, GError **error)
{
    nzio_source *source = nzio_source_open(path, error);
    if (!source)
        return NULL;
    nzio_recording *recording = g_new(nzio_recording, 1);
    *recording = (nzio_recording){source, source->is_pipe ? NZ_LEFT_UNKNOWN : source->size};
    if (nz_splitter_create(0, max_record_bytes, &recording->splitter) != NZ_OK)
        g_error("%s", nz_last_error()); /* Out of memory, which GLib never survives. */
    return recording;
}

void nzio_recording_close(nzio_recording *recording)
{
    nzio_source_close(recording->source);
    nz_splitter_destroy(recording->splitter);
    g_free(recording);
}

static gboolean read_more(nzio_recording *recording, GError **error)
{
    size_t size = MIN(READ_BYTES, recording->left);
    void *room = nz_splitter_reserve(recording->splitter, size);

    if (!room)
        return NZIO_FAIL(error, NZ_ERROR_MEMORY, "%s", nz_last_error());
    if (poll(&(struct pollfd){.fd = recording->source->fd, .events = POLLIN}, 1, WAIT_MS) <= 0)
        return TRUE;

    ssize_t count = read(recording->source->fd, room, size);
    if (count < 0)
        return errno == EINTR || errno == EAGAIN ||
               NZIO_FAIL(error, NZ_ERROR_FILE, "cannot read %s: %s", recording->source->name,
                         g_strerror(errno));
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
    if (recording->source->is_pipe)
        return -1;
    return 1 - (double)recording->left / (double)MAX(recording->source->size, 1);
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
