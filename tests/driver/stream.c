/* Streams, events, modules and launches. Handles are heap blocks, so ASan sees stale ones. */
#include "grid.h"
#include "state.h"

#include <stdlib.h>
#include <string.h>

struct CUevent_st {
    bool recorded, blocks;
    long work; /* queued before it */
};

struct CUmod_st {
    bool loaded;
};

static kernel_entry *kernels;
static long work_queued, work_awaited; /* launches and copies, on any stream */

void give_work(CUstream stream)
{
    set_busy(stream, true);
    work_queued++;
}

void register_kernel(kernel_entry *kernel)
{
    kernel->next = kernels;
    kernels = kernel;
}

static CUresult create(void *handle, size_t bytes)
{
    void *made = calloc(1, bytes);
    if (!made)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memcpy(handle, &made, sizeof made);
    live_objects++;
    return CUDA_SUCCESS;
}

static void destroy(void *handle)
{
    if (!handle)
        finding("handle", "a null handle was destroyed");
    free(handle);
    live_objects--;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    (void)flags;
    return create(stream, sizeof **stream);
}

CUresult cuStreamDestroy(CUstream stream)
{
    BEGIN(GIVES_BACK);
    memory_forget_stream(stream);
    destroy(stream);
    return result;
}

/* A failure leaves the stream busy: the Nano's managed memory may then stay out of reach. */
CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    costs.spinning_waits += work_awaited < work_queued;
    work_awaited = work_queued;
    set_busy(stream, false);
    memory_guard();
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, int *status)
{
    ENTER(NEEDS_CONTEXT);
    (void)stream;
    *status = 0;
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    if (event->recorded)
        set_busy(stream, true);
    memory_guard();
    return flags ? INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    CUresult made = create(event, sizeof **event);
    if (made == CUDA_SUCCESS)
        (*event)->blocks = flags & CU_EVENT_BLOCKING_SYNC;
    return made;
}

CUresult cuEventDestroy(CUevent event)
{
    BEGIN(GIVES_BACK);
    destroy(event);
    return result;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    event->recorded = true;
    (void)stream;
    event->work = work_queued;
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER(NEEDS_CONTEXT);
    if (!event)
        return INVALID_VALUE;
    costs.spinning_waits += !event->blocks;
    work_awaited = event->work;
    return CUDA_SUCCESS;
}

/* The image is ignored: every kernel's source is compiled into this library. */
CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER(NEEDS_CONTEXT);
    if (!image)
        return INVALID_VALUE;
    return model->load_result ? model->load_result : create(module, sizeof **module);
}

CUresult cuModuleUnload(CUmodule module)
{
    BEGIN(GIVES_BACK);
    destroy(module);
    return result;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER(NEEDS_CONTEXT);
    kernel_entry *kernel = module ? kernels : NULL;
    while (kernel && strcmp(kernel->name, name) != 0)
        kernel = kernel->next;
    *function = kernel;
    return kernel ? CUDA_SUCCESS : NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    ENTER(NEEDS_CONTEXT);
    if (grid_y != 1 || grid_z != 1 || block_y != 1 || block_z != 1 || shared_bytes || extra)
        finding("unsupported", "%s needs more than a 1-D launch", function->name);
    if (!grid_x || grid_x > INT32_MAX || !block_x || block_x > function->max_threads)
        return INVALID_VALUE;
    give_work(stream);
    memory_begin_kernel(stream, arguments[0], function->argument_bytes);
    run_grid(function, arguments[0], grid_x, block_x);
    memory_guard();
    return CUDA_SUCCESS;
}
