#include "lib/cuda/cuda_backend.h"

#include "lib/base/error.h"
#include "lib/cuda/launch.h"
#include "lib/cuda/placement.h"
#include "lib/rule/pixel.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct nz_cuda {
    const nz_spec *spec;
    const nz_gpu *gpu;
    const nz_block *staging, *device_frame, *device_list, *counts; /* zeroed if not planned */
    nz_launcher launcher;
    CUevent queued;   /* follows the latest job on a caller's stream */
    CUevent produced; /* follows the default stream */
    bool has_queued;
    char description[128];

    /* In flight. */
    nz_job job;
    const nz_block *frame, *list; /* `frame` is NULL for the caller's device memory */
    nz_extent pixels;             /* within `frame` */
} nz_cuda;

static nz_status start_in_context(nz_cuda *cuda, const nz_block *scratch)
{
    CUevent event = NULL;
    NZ_TRY(NZ_CU(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING));
    cuda->queued = event;
    NZ_TRY(NZ_CU(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING));
    cuda->produced = event;
    return nz_launcher_start(&cuda->launcher, cuda->gpu, scratch);
}

static nz_status start_cuda(const nz_spec *spec, const nz_arena *arena, void **self)
{
    nz_cuda *cuda = *self = malloc(sizeof *cuda);
    if (!cuda)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the CUDA back end");
    const nz_part *parts = arena->parts;
    *cuda = (nz_cuda){
        .spec = spec,
        .gpu = &arena->gpu,
        .staging = parts[NZ_PART_STAGING].blocks,
        .device_frame = parts[NZ_PART_DEVICE_FRAME].blocks,
        .device_list = parts[NZ_PART_DEVICE_LIST].blocks,
        .counts = parts[NZ_PART_COUNTS].blocks,
    };
    (void)snprintf(cuda->description, sizeof cuda->description, "%s, %s", cuda->gpu->name,
                   arena->plan.memory);
    return NZ_IN_CONTEXT(cuda->gpu, start_in_context(cuda, parts[NZ_PART_SCRATCH].blocks));
}

static void stop_cuda(void *self)
{
    nz_cuda *cuda = self;
    if (cuda->queued && nz_gpu_enter_quietly(cuda->gpu)) {
        if (cuda->has_queued)
            nz_cu.cuEventSynchronize(cuda->queued);
        nz_cu.cuEventDestroy(cuda->queued);
        if (cuda->produced)
            nz_cu.cuEventDestroy(cuda->produced);
        nz_gpu_leave_quietly();
    }
    free(cuda);
}

static const char *describe_cuda(const void *self)
{
    return ((const nz_cuda *)self)->description;
}

/* Whether the GPU can read these pixels in the slot where they lie. */
static bool can_read_slot(const nz_cuda *cuda, const nz_flight *flight)
{
    const nz_block *slot = flight->frame, *twin = cuda->device_frame;
    if (!slot || !nz_view_is_aligned(&flight->view))
        return false;
    if (slot->memory == NZ_MEMORY_MANAGED && !cuda->gpu->concurrent_managed && flight->is_shared)
        return false; /* the other reader would fault */
    return !twin->device || (size_t)(nz_view_extent(&flight->view).end - slot->host) <= twin->bytes;
}

static nz_status import_to_gpu(void *self, nz_flight *flight)
{
    nz_cuda *cuda = self;
    if (!cuda->counts->host)
        return nz_fail(NZ_ERROR_ARGUMENT, "list-slots is 0, so the plan has no room to bring a "
                                          "list to the host; use nz_compact_on_stream()");
    cuda->list = flight->list;
    flight->list_address = (cuda->device_list->device ? cuda->device_list : cuda->list)->device;
    cuda->frame = NULL;
    if (flight->on_device)
        return NZ_OK;

    flight->copied = !can_read_slot(cuda, flight);
    flight->uploaded = cuda->device_frame->device != NULL;
    if (flight->copied) {
        nz_view_pack(&flight->view, cuda->staging->host);
        flight->frame = NULL;
    }
    cuda->frame = flight->copied ? cuda->staging : flight->frame;
    cuda->pixels = nz_view_extent(&flight->view);
    nz_view_move(&flight->view, cuda->frame->host,
                 (flight->uploaded ? cuda->device_frame : cuda->frame)->device);
    return NZ_OK;
}

/* Only the flight's own slots go to the GPU, so the CPU can fill and read the others meanwhile. */
static CUresult attach_flight(const nz_cuda *cuda, unsigned side)
{
    const nz_block *blocks[] = {cuda->frame, cuda->list};
    CUresult first_error = CUDA_SUCCESS;
    for (int i = 0; i < 2; i++) {
        if (!blocks[i] || blocks[i]->memory != NZ_MEMORY_MANAGED)
            continue;
        CUresult result = nz_cu.cuStreamAttachMemAsync(cuda->gpu->stream,
                                                       nz_address_of(blocks[i]->device), 0, side);
        first_error = first_error ? first_error : result;
    }
    return first_error;
}

/* After a failure, gives the slots back to the CPU as far as the driver still allows. */
static void abandon_flight(const nz_cuda *cuda)
{
    if (!nz_gpu_enter_quietly(cuda->gpu))
        return;
    attach_flight(cuda, CU_MEM_ATTACH_HOST);
    nz_cu.cuStreamSynchronize(cuda->gpu->stream);
    nz_gpu_leave_quietly();
}

/* Jobs share the scratch and the reference, so they run in order whatever their streams. */
static nz_status follow_queued(const nz_cuda *cuda, CUstream stream)
{
    return cuda->has_queued ? NZ_CU(cuStreamWaitEvent, stream, cuda->queued, 0) : NZ_OK;
}

static nz_status submit_in_context(nz_cuda *cuda)
{
    CUstream stream = cuda->gpu->stream;
    NZ_TRY(follow_queued(cuda, stream));
    if (!cuda->frame || cuda->spec->needs_gpu) {
        /* Callers expect what they queued on the default stream to be done, as cudaMemcpy has it.
         */
        NZ_TRY(NZ_CU(cuEventRecord, cuda->produced, NULL));
        NZ_TRY(NZ_CU(cuStreamWaitEvent, stream, cuda->produced, 0));
    }
    uint8_t *twin = cuda->device_frame->device;
    if (cuda->frame && twin)
        NZ_TRY(NZ_CU(cuMemcpyHtoDAsync,
                     nz_address_of(twin + (cuda->pixels.begin - cuda->frame->host)),
                     cuda->pixels.begin, (size_t)(cuda->pixels.end - cuda->pixels.begin), stream));
    NZ_TRY(nz_driver_check(attach_flight(cuda, CU_MEM_ATTACH_SINGLE), "cuStreamAttachMemAsync"));
    uint32_t *counts = (uint32_t *)(void *)cuda->counts->device;
    return nz_launcher_run(&cuda->launcher, &cuda->job, &counts[0], &counts[1], stream);
}

static nz_status submit_to_gpu(void *self, const nz_job *job, NZ_UNUSED nz_flight *flight)
{
    nz_cuda *cuda = self;
    cuda->job = *job;
    nz_status status = NZ_IN_CONTEXT(cuda->gpu, submit_in_context(cuda));
    if (status != NZ_OK)
        abandon_flight(cuda);
    return status;
}

/* Brings the used part of one of the device list's arrays to the same place in the slot. */
static nz_status download(const nz_cuda *cuda, const void *array, size_t bytes)
{
    if (!array || !bytes)
        return NZ_OK;
    ptrdiff_t offset = (const uint8_t *)array - cuda->device_list->device;
    return NZ_CU(cuMemcpyDtoHAsync, cuda->list->host + offset, nz_address_of(array), bytes,
                 cuda->gpu->stream);
}

static nz_status finish_in_context(nz_cuda *cuda, uint32_t *total)
{
    /* Attaching to the host any sooner would hand the step to a driver thread, with its jitter. */
    NZ_TRY(NZ_CU(cuStreamSynchronize, cuda->gpu->stream));
    cuda->has_queued = false;
    const uint32_t *counts = (const uint32_t *)(void *)cuda->counts->host;
    size_t count = counts[0];
    *total = counts[1];
    if (cuda->device_list->device) {
        NZ_TRY(download(cuda, cuda->job.coords, count * sizeof(uint32_t)));
        NZ_TRY(download(cuda, cuda->job.values, count * nz_type_size(cuda->job.rule.type)));
    } else if (cuda->list->memory == NZ_MEMORY_MANAGED) {
        NZ_TRY(nz_driver_check(attach_flight(cuda, CU_MEM_ATTACH_HOST), "cuStreamAttachMemAsync"));
    } else {
        return NZ_OK;
    }
    return NZ_CU(cuStreamSynchronize, cuda->gpu->stream);
}

static nz_status finish_on_gpu(void *self, uint32_t *total)
{
    nz_cuda *cuda = self;
    nz_status status = NZ_IN_CONTEXT(cuda->gpu, finish_in_context(cuda, total));
    if (status != NZ_OK)
        abandon_flight(cuda);
    return status;
}

static nz_status queue_in_context(nz_cuda *cuda, const nz_job *job, const nz_device_points *points,
                                  CUstream stream)
{
    NZ_TRY(follow_queued(cuda, stream));
    nz_status status = nz_launcher_run(&cuda->launcher, job, points->count, points->total, stream);
    /* Even after a failure, since the job's earlier launches may be under way. */
    CUresult recorded = nz_cu.cuEventRecord(cuda->queued, stream);
    cuda->has_queued |= recorded == CUDA_SUCCESS;
    return status != NZ_OK ? status : nz_driver_check(recorded, "cuEventRecord");
}

static nz_status queue_on_stream(void *self, const nz_job *job, const nz_device_points *points,
                                 void *stream)
{
    nz_cuda *cuda = self;
    return NZ_IN_CONTEXT(cuda->gpu, queue_in_context(cuda, job, points, stream));
}

static nz_status drain_queue(void *self)
{
    const nz_cuda *cuda = self;
    if (!cuda->has_queued)
        return NZ_OK;
    return NZ_IN_CONTEXT(cuda->gpu, NZ_CU(cuEventSynchronize, cuda->queued));
}

static nz_status misaligned(const char *what, size_t size)
{
    return nz_fail(NZ_ERROR_ARGUMENT, "%s is not aligned to its %zu-byte items, as a GPU demands",
                   what, size);
}

/* Checks the caller's device memory, since a kernel's fault costs the whole process its GPU. */
static nz_status check_device_view(const void *self, const nz_view *view, const char *what)
{
    const nz_cuda *cuda = self;
    if (!nz_view_is_aligned(view))
        return misaligned(what, nz_sample_size(view->format->type));
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++) {
        nz_view alone = *view;
        memset(alone.planes, 0, sizeof alone.planes);
        alone.planes[plane] = view->planes[plane];
        nz_extent extent = nz_view_extent(&alone);
        if (extent.begin)
            NZ_TRY(nz_gpu_check_span(cuda->gpu, extent.begin, extent.end - 1, what));
    }
    return NZ_OK;
}

static nz_status check_array(const nz_cuda *cuda, const void *array, size_t count, size_t size,
                             const char *what)
{
    if (count == 0)
        return NZ_OK;
    if (!array)
        return nz_fail(NZ_ERROR_ARGUMENT, "%s is NULL, but needs room for %zu items", what, count);
    if ((uintptr_t)array % size)
        return misaligned(what, size);
    return nz_gpu_check_span(cuda->gpu, array, (const uint8_t *)array + count * size - 1, what);
}

static nz_status check_queue(const void *self, const nz_device_points *points, void *stream)
{
    const nz_cuda *cuda = self;
    size_t word = sizeof(uint32_t), sample = nz_sample_size(cuda->spec->format->type);
    size_t coords = cuda->spec->coords == NZ_COORDS_NONE ? 0 : points->capacity;
    NZ_TRY(check_array(cuda, points->coords, coords, word, "coords"));
    NZ_TRY(check_array(cuda, points->values, points->capacity, sample, "values"));
    NZ_TRY(check_array(cuda, points->count, 1, word, "count"));
    NZ_TRY(check_array(cuda, points->total, points->total != NULL, word, "total"));

    int capture = 0;
    NZ_TRY(NZ_IN_CONTEXT(cuda->gpu, NZ_CU(cuStreamIsCapturing, stream, &capture)));
    /* A graph would replay one frame's settings and reference, out of turn with other jobs. */
    return capture ? nz_fail(NZ_ERROR_ARGUMENT, "the stream is being captured into a graph; queue "
                                                "the compaction outside the capture")
                   : NZ_OK;
}

const nz_backend nz_cuda_backend = {
    .name = "cuda",
    .uses_gpu = true,
    .plan = nz_place_on_gpu,
    .start = start_cuda,
    .stop = stop_cuda,
    .describe = describe_cuda,
    .check_device_view = check_device_view,
    .import = import_to_gpu,
    .submit = submit_to_gpu,
    .finish = finish_on_gpu,
    .check_queue = check_queue,
    .queue = queue_on_stream,
    .drain = drain_queue,
};
