/* The CUDA back end: brings a frame to the GPU, launches, and brings the list back. */
#ifndef NZ_CUDA_CUDA_BACKEND_H
#define NZ_CUDA_CUDA_BACKEND_H

#include "lib/base/view.h"
#include "lib/memory/block.h"

typedef struct nz_engine nz_engine;

/* The parts of the arena that the engine uses. Those that the plan lacks are zeroed blocks. */
typedef struct nz_engine_memory {
    const nz_block *scratch, *counts;
    const nz_block *device_frame, *device_list;
} nz_engine_memory;

/* The host's side of one frame's work. */
typedef struct nz_flight {
    const nz_block *frame; /* NULL if the pixels are in the caller's device memory */
    nz_extent pixels;      /* within `frame` */
    const nz_block *list;
    bool reads_callers_memory; /* on the device: the pixels, or a table */
} nz_flight;

/* Opens the GPU as an engine would, for a plan. */
nz_status nz_engine_open_gpu(nz_gpu *gpu);

/* Life goes create, start, stop, destroy; the arena exists from before start until after stop. */
nz_status nz_engine_create(nz_engine **created);
nz_status nz_engine_start(nz_engine *engine, const nz_engine_memory *memory);
void nz_engine_stop(nz_engine *engine);
void nz_engine_destroy(nz_engine *engine);

const nz_gpu *nz_engine_gpu(const nz_engine *engine);

/* Where kernels find a slot's contents. */
uint8_t *nz_engine_frame_address(const nz_engine *engine, const nz_block *frame);
uint8_t *nz_engine_list_address(const nz_engine *engine, const nz_block *list);

/* After a submit that succeeds, the CPU must keep off the flight's blocks until the finish. */
nz_status nz_engine_submit(nz_engine *engine, const nz_job *job, const nz_flight *flight);
nz_status nz_engine_finish(nz_engine *engine, uint32_t *total);

nz_status nz_engine_check_stream(const nz_engine *engine, CUstream stream);
/* Queues a job on the caller's stream, behind the engine's earlier work. */
nz_status nz_engine_queue(nz_engine *engine, const nz_job *job, uint32_t *count, uint32_t *total,
                          CUstream stream);
/* Waits for what was queued. */
nz_status nz_engine_drain(nz_engine *engine);

/* Copies to device memory, and waits. */
nz_status nz_engine_upload(nz_engine *engine, uint8_t *to, const void *from, size_t bytes);

/* Check the caller's device memory, since a kernel's fault costs the whole process its GPU. */
nz_status nz_engine_check_view(const nz_engine *engine, const nz_view *view, const char *what);
nz_status nz_engine_check_array(const nz_engine *engine, const void *array, size_t count,
                                size_t size, const char *what);

#endif
