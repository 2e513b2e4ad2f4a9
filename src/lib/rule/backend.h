/* What a compactor asks of a back end. Nothing above this asks which one it has. */
#pragma once

#include "lib/memory/arena.h"
#include "lib/rule/run_list.h"
#include "lib/rule/spec.h"

/* The parts of a compactor's arena, in the order of its plan. */
enum {
    NZ_PART_FRAMES,
    NZ_PART_LISTS,
    NZ_PART_TRANSIT, /* three of the back end's own, for frames and lists on their way */
    NZ_PART_RESERVE = NZ_PART_TRANSIT + 3,
    NZ_PART_HISTORY, /* frames take its blocks by turns */
    NZ_PART_MEANS,
    NZ_PART_TABLES,                                    /* one for each nz_table_id */
    NZ_PART_SCRATCH = NZ_PART_TABLES + NZ_TABLE_COUNT, /* this and the rest are the back end's */
};

/* Where the frame and the list of a job lie. */
typedef struct nz_job_buffers {
    nz_view view;
    const nz_image *image; /* which says where the pixels lie */
    const nz_block *frame; /* the slot that holds them, if any; NULL too once they are copied */
    const nz_block *list;
    nz_run_list *runs; /* NULL if the coordinates must be written */

    /* The back end's answers. */
    uint8_t *list_address; /* where the job is to write the list */
    bool copied, uploaded;
    uint64_t extra_bytes; /* allocated just now, beyond the plan */
    bool is_done;         /* submit() left nothing to wait for */
} nz_job_buffers;

/* `self` is what start() made. Calls on one of them come one at a time, except for the checks. */
typedef struct nz_backend {
    const char *name; /* a choice of the `backend` setting */
    bool uses_gpu;

    /* Moves the common parts out of host memory if it must, and adds its own. Allocates nothing. */
    nz_status (*plan)(const nz_spec *spec, nz_arena *arena);
    /* With the arena allocated. Whatever the result, a `*self` that was set must be stopped. */
    nz_status (*start)(const nz_spec *spec, const nz_arena *arena, void **self);
    void (*stop)(void *self);
    const char *(*describe)(const void *self);

    /* Refuses GPU memory that it cannot read. A back end with no GPU refuses all of it. */
    nz_status (*check_device_view)(const void *self, const nz_image *image, const nz_view *view,
                                   const char *what);

    /*
     * Takes a checked table in device memory, behind the work on its image's stream. Later jobs
     * read it in place; or it is a mask, and has been stretched into `block` when this returns.
     */
    nz_status (*take_device_table)(void *self, const nz_image *image, const nz_plane *plane,
                                   const nz_block *block);

    /* Points the view at pixels that it can read, and says where the list goes. */
    nz_status (*import)(void *self, nz_job_buffers *buffers);
    /* If this succeeds, the CPU must keep off the buffers until finish(). */
    nz_status (*submit)(void *self, const nz_job *job, nz_job_buffers *buffers);
    nz_status (*finish)(void *self, nz_outcome *outcome);

    /* For a device frame and a device list: queues the job on the caller's stream. */
    nz_status (*check_queue)(const void *self, const nz_device_points *points, void *stream);
    nz_status (*queue)(void *self, const nz_job *job, const nz_device_points *points,
                       void *producer, void *stream);
    /* Waits for what was queued. NULL if nothing ever is. */
    nz_status (*drain)(void *self);
} nz_backend;

extern const nz_backend nz_cpu_backend, nz_cuda_backend;
