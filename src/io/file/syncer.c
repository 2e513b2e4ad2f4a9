#include "io/file/syncer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#define BATCH_BYTES ((off_t)1 << 20)

struct nzio_syncer {
    int fd;
    char *folder;
    int failure; /* Atomic. */
    GMutex lock;
    GCond changed;
    gboolean stopping;
    off_t ready; /* The bytes that may go to the disk early. */
    GThread *thread;
};

int nzio_sync_file(int fd)
{
    return fdatasync(fd) == 0 || errno == EINVAL || errno == ENOSYS ? 0 : errno;
}

/* Waits for the deadline, or for more than `sent` bytes to be ready. Returns -1 to stop. */
static off_t await_work(nzio_syncer *syncer, off_t sent, gint64 deadline)
{
    g_mutex_lock(&syncer->lock);
    while (!syncer->stopping && syncer->ready == sent &&
           g_cond_wait_until(&syncer->changed, &syncer->lock, deadline))
        continue;
    off_t ready = syncer->stopping ? -1 : syncer->ready;
    g_mutex_unlock(&syncer->lock);
    return ready;
}

static gpointer keep_synced(gpointer data)
{
    nzio_syncer *syncer = data;
    int folder = open(syncer->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    gint64 deadline = g_get_monotonic_time() + G_USEC_PER_SEC;
    for (off_t sent = 0, ready; (ready = await_work(syncer, sent, deadline)) >= 0; sent = ready) {
        /* Only a head start, so that closing has little to wait for. A sync reports any failure. */
        if (ready > sent)
            sync_file_range(syncer->fd, sent, ready - sent, SYNC_FILE_RANGE_WRITE);
        if (g_get_monotonic_time() < deadline)
            continue;
        g_atomic_int_set(&syncer->failure, nzio_sync_file(syncer->fd));
        if (nzio_syncer_failure(syncer))
            break;
        deadline = g_get_monotonic_time() + G_USEC_PER_SEC;
    }
    return NULL;
}

nzio_syncer *nzio_syncer_start(int fd, const char *folder)
{
    nzio_syncer *syncer = g_new0(nzio_syncer, 1);

    syncer->fd = fd;
    syncer->folder = g_strdup(folder);
    g_mutex_init(&syncer->lock);
    g_cond_init(&syncer->changed);
    syncer->thread = g_thread_new("nz-sync", keep_synced, syncer);
    return syncer;
}

void nzio_syncer_advance(nzio_syncer *syncer, off_t written)
{
    if (!syncer || written - syncer->ready < BATCH_BYTES)
        return;
    g_mutex_lock(&syncer->lock);
    syncer->ready = written - written % BATCH_BYTES;
    g_cond_signal(&syncer->changed);
    g_mutex_unlock(&syncer->lock);
}

int nzio_syncer_failure(nzio_syncer *syncer)
{
    return syncer ? g_atomic_int_get(&syncer->failure) : 0;
}

int nzio_syncer_stop(nzio_syncer *syncer)
{
    if (!syncer)
        return 0;
    g_mutex_lock(&syncer->lock);
    syncer->stopping = TRUE;
    g_cond_signal(&syncer->changed);
    g_mutex_unlock(&syncer->lock);
    g_thread_join(syncer->thread);

    int failure = syncer->failure;
    g_mutex_clear(&syncer->lock);
    g_cond_clear(&syncer->changed);
    g_free(syncer->folder);
    g_free(syncer);
    return failure;
}
