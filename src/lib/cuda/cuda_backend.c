#include "lib/cuda/cuda_backend.h"

#include "lib/base/error.h"
#include "lib/cuda/launch.h"
#include "lib/rule/pixel.h"

#include <stdlib.h>

extern const unsigned char nz_compact_kernels[];

struct nz_engine {
    nz_gpu gpu;
    nz_launcher launcher;
    nz_engine_memory memory;
    CUevent queued;   /* follows the latest job on a caller's stream */
    CUevent produced; /* follows the default stream */
    bool has_queued;
    nz_job job; /* in flight */
    nz_flight flight;
};

nz_status nz_engine_open_gpu(nz_gpu *gpu)
{
    return nz_gpu_open(nz_compact_kernels, gpu);
}

nz_status nz_engine_create(nz_engine **created)
{
    nz_engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the CUDA back end");
    nz_status status = nz_engine_open_gpu(&engine->gpu);
    if (status == NZ_OK)
        *created = engine;
    else
        free(engine);
    return status;
}

static nz_status start(nz_engine *engine)
{
    CUevent event = NULL;
    NZ_TRY(NZ_CU(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING));
    engine->queued = event;
    NZ_TRY(NZ_CU(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING));
    engine->produced = event;
    return nz_launcher_start(&engine->launcher, &engine->gpu, engine->memory.scratch);
}

nz_status nz_engine_start(nz_engine *engine, const nz_engine_memory *memory)
{
    engine->memory = *memory;
    NZ_TRY(nz_gpu_enter(&engine->gpu));
    return nz_gpu_leave(start(engine));
}

void nz_engine_stop(nz_engine *engine)
{
    if (!engine->queued || !nz_gpu_enter_quietly(&engine->gpu))
        return;
    if (engine->has_queued)
        nz_cu.cuEventSynchronize(engine->queued);
    nz_cu.cuEventDestroy(engine->queued);
    if (engine->produced)
        nz_cu.cuEventDestroy(engine->produced);
    engine->queued = NULL;
    nz_gpu_leave_quietly();
}

void nz_engine_destroy(nz_engine *engine)
{
    if (engine)
        nz_gpu_close(&engine->gpu);
    free(engine);
}

const nz_gpu *nz_engine_gpu(const nz_engine *engine)
{
    return &engine->gpu;
}

uint8_t *nz_engine_frame_address(const nz_engine *engine, const nz_block *frame)
{
    uint8_t *twin = engine->memory.device_frame->device;
    return twin ? twin : frame->device;
}

uint8_t *nz_engine_list_address(const nz_engine *engine, const nz_block *list)
{
    uint8_t *twin = engine->memory.device_list->device;
    return twin ? twin : list->device;
}

/* Only the flight's own slots go to the GPU, so the CPU can fill and read the others meanwhile. */
static CUresult attach_flight(const nz_engine *engine, unsigned side)
{
    const nz_block *blocks[] = {engine->flight.frame, engine->flight.list};
    CUresult first_error = CUDA_SUCCESS;
    for (int i = 0; i < 2; i++) {
        if (!blocks[i] || blocks[i]->memory != NZ_MEMORY_MANAGED)
            continue;
        CUresult result = nz_cu.cuStreamAttachMemAsync(engine->gpu.stream,
                                                       nz_address_of(blocks[i]->device), 0, side);
        first_error = first_error ? first_error : result;
    }
    return first_error;
}

/* After a failure, gives the slots back to the CPU as far as the driver still allows. */
static void abandon_flight(const nz_engine *engine)
{
    if (!nz_gpu_enter_quietly(&engine->gpu))
        return;
    attach_flight(engine, CU_MEM_ATTACH_HOST);
    nz_cu.cuStreamSynchronize(engine->gpu.stream);
    nz_gpu_leave_quietly();
}

/* Jobs share the scratch and the reference, so they run in order whatever their streams. */
static nz_status follow_queued(const nz_engine *engine, CUstream stream)
{
    return engine->has_queued ? NZ_CU(cuStreamWaitEvent, stream, engine->queued, 0) : NZ_OK;
}

static nz_status submit(nz_engine *engine)
{
    const nz_flight *flight = &engine->flight;
    CUstream stream = engine->gpu.stream;
    NZ_TRY(follow_queued(engine, stream));
    if (flight->reads_callers_memory) {
        /* Callers expect what they queued on the default stream to be done, as cudaMemcpy has it.
         */
        NZ_TRY(NZ_CU(cuEventRecord, engine->produced, NULL));
        NZ_TRY(NZ_CU(cuStreamWaitEvent, stream, engine->produced, 0));
    }
    uint8_t *twin = engine->memory.device_frame->device;
    if (flight->frame && twin)
        NZ_TRY(NZ_CU(
            cuMemcpyHtoDAsync, nz_address_of(twin + (flight->pixels.begin - flight->frame->host)),
            flight->pixels.begin, (size_t)(flight->pixels.end - flight->pixels.begin), stream));
    NZ_TRY(nz_driver_check(attach_flight(engine, CU_MEM_ATTACH_SINGLE), "cuStreamAttachMemAsync"));
    uint32_t *counts = (uint32_t *)(void *)engine->memory.counts->device;
    return nz_launcher_run(&engine->launcher, &engine->job, &counts[0], &counts[1], stream);
}

nz_status nz_engine_submit(nz_engine *engine, const nz_job *job, const nz_flight *flight)
{
    engine->job = *job;
    engine->flight = *flight;
    NZ_TRY(nz_gpu_enter(&engine->gpu));
    nz_status status = nz_gpu_leave(submit(engine));
    if (status != NZ_OK)
        abandon_flight(engine);
    return status;
}

/* Brings the used part of one of the device list's arrays to the same place in the slot. */
static nz_status download(const nz_engine *engine, const void *array, size_t bytes)
{
    if (!array || !bytes)
        return NZ_OK;
    ptrdiff_t offset = (const uint8_t *)array - engine->memory.device_list->device;
    return NZ_CU(cuMemcpyDtoHAsync, engine->flight.list->host + offset, nz_address_of(array), bytes,
                 engine->gpu.stream);
}

static nz_status finish(nz_engine *engine, uint32_t *total)
{
    /* Attaching to the host any sooner would hand the step to a driver thread, with its jitter. */
    NZ_TRY(NZ_CU(cuStreamSynchronize, engine->gpu.stream));
    engine->has_queued = false;
    const uint32_t *counts = (const uint32_t *)(void *)engine->memory.counts->host;
    size_t count = counts[0];
    *total = counts[1];
    if (engine->memory.device_list->device) {
        NZ_TRY(download(engine, engine->job.coords, count * sizeof(uint32_t)));
        NZ_TRY(download(engine, engine->job.values, count * nz_type_size(engine->job.rule.type)));
    } else if (engine->flight.list->memory == NZ_MEMORY_MANAGED) {
        NZ_TRY(
            nz_driver_check(attach_flight(engine, CU_MEM_ATTACH_HOST), "cuStreamAttachMemAsync"));
    } else {
        return NZ_OK;
    }
    return NZ_CU(cuStreamSynchronize, engine->gpu.stream);
}

nz_status nz_engine_finish(nz_engine *engine, uint32_t *total)
{
    nz_status status = nz_gpu_enter(&engine->gpu);
    if (status == NZ_OK)
        status = nz_gpu_leave(finish(engine, total));
    if (status != NZ_OK)
        abandon_flight(engine);
    return status;
}

static nz_status queue(nz_engine *engine, const nz_job *job, uint32_t *count, uint32_t *total,
                       CUstream stream)
{
    NZ_TRY(follow_queued(engine, stream));
    nz_status status = nz_launcher_run(&engine->launcher, job, count, total, stream);
    /* Even after a failure, since the job's earlier launches may be under way. */
    CUresult recorded = nz_cu.cuEventRecord(engine->queued, stream);
    engine->has_queued |= recorded == CUDA_SUCCESS;
    return status != NZ_OK ? status : nz_driver_check(recorded, "cuEventRecord");
}

nz_status nz_engine_check_stream(const nz_engine *engine, CUstream stream)
{
    int capture = 0;
    NZ_TRY(nz_gpu_enter(&engine->gpu));
    NZ_TRY(nz_gpu_leave(NZ_CU(cuStreamIsCapturing, stream, &capture)));
    /* A graph would replay one frame's settings and reference, out of turn with other jobs. */
    return capture ? nz_fail(NZ_ERROR_ARGUMENT, "the stream is being captured into a graph; queue "
                                                "the compaction outside the capture")
                   : NZ_OK;
}

nz_status nz_engine_queue(nz_engine *engine, const nz_job *job, uint32_t *count, uint32_t *total,
                          CUstream stream)
{
    NZ_TRY(nz_gpu_enter(&engine->gpu));
    return nz_gpu_leave(queue(engine, job, count, total, stream));
}

nz_status nz_engine_drain(nz_engine *engine)
{
    if (!engine->has_queued)
        return NZ_OK;
    NZ_TRY(nz_gpu_enter(&engine->gpu));
    return nz_gpu_leave(NZ_CU(cuEventSynchronize, engine->queued));
}

nz_status nz_engine_upload(nz_engine *engine, uint8_t *to, const void *from, size_t bytes)
{
    CUstream stream = engine->gpu.stream;
    NZ_TRY(nz_gpu_enter(&engine->gpu));
    nz_status status = NZ_CU(cuMemcpyHtoDAsync, nz_address_of(to), from, bytes, stream);
    return nz_gpu_leave(status == NZ_OK ? NZ_CU(cuStreamSynchronize, stream) : status);
}

static nz_status misaligned(const char *what, size_t size)
{
    return nz_fail(NZ_ERROR_ARGUMENT, "%s is not aligned to its %zu-byte items, as a GPU demands",
                   what, size);
}

nz_status nz_engine_check_view(const nz_engine *engine, const nz_view *view, const char *what)
{
    if (!nz_view_is_aligned(view))
        return misaligned(what, nz_sample_size(view->format->type));
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++) {
        nz_view alone = *view;
        memset(alone.planes, 0, sizeof alone.planes);
        alone.planes[plane] = view->planes[plane];
        nz_extent extent = nz_view_extent(&alone);
        if (extent.begin)
            NZ_TRY(nz_gpu_check_span(&engine->gpu, extent.begin, extent.end - 1, what));
    }
    return NZ_OK;
}

nz_status nz_engine_check_array(const nz_engine *engine, const void *array, size_t count,
                                size_t size, const char *what)
{
    if (count == 0)
        return NZ_OK;
    if (!array)
        return nz_fail(NZ_ERROR_ARGUMENT, "%s is NULL, but needs room for %zu items", what, count);
    if ((uintptr_t)array % size)
        return misaligned(what, size);
    return nz_gpu_check_span(&engine->gpu, array, (const uint8_t *)array + count * size - 1, what);
}
