#include "io/syncer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

struct nz_syncer {
    int fd;
    char *folder;
    int failure;       /* Atomic. */
    GAsyncQueue *stop; /* Any item ends the thread. */
    GThread *thread;
};

int nz_sync_file(int fd)
{
    return fdatasync(fd) == 0 || errno == EINVAL || errno == ENOSYS ? 0 : errno;
}

static gpointer keep_synced(gpointer data)
{
    nz_syncer *syncer = data;
    int folder = open(syncer->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    while (!nz_syncer_failure(syncer) && !g_async_queue_timeout_pop(syncer->stop, G_USEC_PER_SEC))
        g_atomic_int_set(&syncer->failure, nz_sync_file(syncer->fd));
    return NULL;
}

nz_syncer *nz_syncer_start(int fd, const char *folder)
{
    nz_syncer *syncer = g_new0(nz_syncer, 1);

    syncer->fd = fd;
    syncer->folder = g_strdup(folder);
    syncer->stop = g_async_queue_new();
    syncer->thread = g_thread_new("nz-sync", keep_synced, syncer);
    return syncer;
}

int nz_syncer_failure(nz_syncer *syncer)
{
    return syncer ? g_atomic_int_get(&syncer->failure) : 0;
}

int nz_syncer_stop(nz_syncer *syncer)
{
    if (!syncer)
        return 0;
    g_async_queue_push(syncer->stop, syncer);
    g_thread_join(syncer->thread);

    int failure = syncer->failure;
    g_async_queue_unref(syncer->stop);
    g_free(syncer->folder);
    g_free(syncer);
    return failure;
}
