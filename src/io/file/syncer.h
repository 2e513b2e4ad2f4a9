/* Pushes a growing file to the disk every second, from a thread, so the writer never waits. */
#pragma once

#include <sys/types.h>

typedef struct nzio_syncer nzio_syncer;

/* Borrows `fd` until the stop. `folder` is synced once, to make the file's name last. */
nzio_syncer *nzio_syncer_start(int fd, const char *folder);

/* Tells how long the file now is. For the writing thread alone; `syncer` may be NULL. */
void nzio_syncer_advance(nzio_syncer *syncer, off_t written);

/* 0, or the errno of a sync that failed. The kernel reports a lost write only once. */
int nzio_syncer_failure(nzio_syncer *syncer);

/* Frees the syncer, which may be NULL, and returns its failure. */
int nzio_syncer_stop(nzio_syncer *syncer);

/* fdatasync(), but content with a file system that has no such thing. Returns 0 or an errno. */
int nzio_sync_file(int fd);
