/* The CUDA back end: brings a frame to the GPU, launches, and brings the list back. */
#include "lib/base/error.h"
#include "lib/cuda/device_checks.h"
#include "lib/cuda/launch.h"
#include "lib/cuda/transit.h"
#include "lib/rule/stretch.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct nz_cuda {
    const nz_spec *spec;
    const nz_gpu *gpu;
    const nz_block *counts; /* zeroed if not planned */
    nz_transit transit;
    nz_launcher launcher;
    CUevent queued;   /* follows the latest job on a caller's stream */
    CUevent produced; /* follows the stream that made the pixels */
    bool has_queued;
    char description[128];
    nz_job job; /* in flight */
} nz_cuda;

static nz_status start_in_context(nz_cuda *cuda)
{
    NZ_TRY(nz_gpu_make_event(&cuda->queued));
    NZ_TRY(nz_gpu_make_event(&cuda->produced));
    return nz_launcher_start(&cuda->launcher, cuda->gpu);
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
        .transit = {arena},
        .launcher = {.scratch = parts[NZ_PART_SCRATCH].blocks,
                     .marks = parts[NZ_PART_MARKS].blocks,
                     .class_tables = parts[NZ_PART_CLASSES].blocks},
        .counts = parts[NZ_PART_COUNTS].blocks,
    };
    (void)snprintf(cuda->description, sizeof cuda->description, "%s, %s", cuda->gpu->name,
                   arena->plan.memory);
    return NZ_IN_CONTEXT(cuda->gpu, start_in_context(cuda));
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
    nz_transit_free(&cuda->transit);
    free(cuda);
}

static const char *describe_cuda(const void *self)
{
    return ((const nz_cuda *)self)->description;
}

static nz_status import_to_gpu(void *self, nz_job_buffers *buffers)
{
    nz_cuda *cuda = self;
    if (!cuda->counts->host)
        return nz_fail(NZ_ERROR_ARGUMENT, "list-slots is 0, so the plan has no room to bring a "
                                          "list to the host; use nz_compact_on_stream()");
    return nz_transit_import(&cuda->transit, buffers);
}

/* Jobs share the scratch and the reference, so they run in order whatever their streams. */
static nz_status follow_queued(const nz_cuda *cuda, CUstream stream)
{
    return cuda->has_queued ? NZ_CU(cuStreamWaitEvent, stream, cuda->queued, 0) : NZ_OK;
}

static nz_status follow_producer(const nz_cuda *cuda, CUstream producer, CUstream stream)
{
    NZ_TRY(NZ_CU(cuEventRecord, cuda->produced, producer));
    return NZ_CU(cuStreamWaitEvent, stream, cuda->produced, 0);
}

static nz_status launch_job(nz_cuda *cuda)
{
    nz_job job = nz_transit_aim(&cuda->transit, &cuda->job);
    nz_counts *counts = (void *)cuda->counts->device;
    nz_device_points results = {
        .count = &counts->count, .total = &counts->outcome.total, .bound = &counts->outcome.bound};
    return nz_launcher_run(&cuda->launcher, &job, &results, cuda->gpu->stream);
}

static nz_status submit_in_context(nz_cuda *cuda, const nz_image *image)
{
    CUstream stream = cuda->gpu->stream;
    NZ_TRY(follow_queued(cuda, stream));
    if (image->stream)
        NZ_TRY(follow_producer(cuda, image->stream, stream));
    /* Callers expect what they queued on the default stream to be done, as cudaMemcpy has it. */
    bool is_callers = image->shape.flags & NZ_SHAPE_ON_GPU && !(image->flags & NZ_IMAGE_REGISTERED);
    bool follows_default = is_callers && !image->stream;
    for (nz_table_id id = 0; id < NZ_TABLE_COUNT; id++)
        follows_default |= cuda->spec->tables[id].on_device;
    if (follows_default)
        NZ_TRY(follow_producer(cuda, NULL, stream));
    NZ_TRY(nz_transit_send(&cuda->transit));
    return launch_job(cuda);
}

static nz_status submit_to_gpu(void *self, const nz_job *job, nz_job_buffers *buffers)
{
    nz_cuda *cuda = self;
    cuda->job = *job;
    return nz_transit_settle(&cuda->transit,
                             NZ_IN_CONTEXT(cuda->gpu, submit_in_context(cuda, buffers->image)));
}

static nz_status finish_in_context(nz_cuda *cuda, nz_outcome *outcome)
{
    NZ_TRY(nz_gpu_wait(cuda->gpu));
    cuda->has_queued = false;
    const nz_counts *counts = (void *)cuda->counts->host;
    /* The job leaves the old history as it was, so it can run again. */
    if (nz_transit_outgrows(&cuda->transit, &cuda->job, counts->outcome.total)) {
        NZ_TRY(launch_job(cuda));
        NZ_TRY(nz_gpu_wait(cuda->gpu));
    }
    *outcome = counts->outcome;
    return nz_transit_receive(&cuda->transit, &cuda->job, counts->count);
}

static nz_status finish_on_gpu(void *self, nz_outcome *outcome)
{
    nz_cuda *cuda = self;
    return nz_transit_settle(&cuda->transit,
                             NZ_IN_CONTEXT(cuda->gpu, finish_in_context(cuda, outcome)));
}

static nz_status queue_in_context(nz_cuda *cuda, const nz_job *job, const nz_device_points *points,
                                  CUstream stream)
{
    NZ_TRY(follow_queued(cuda, stream));
    if (points->bound && !nz_measures_noise(job)) /* all ones is a NaN */
        NZ_TRY(NZ_CU(cuMemsetD8Async, nz_address_of(points->bound), 0xff, sizeof(float), stream));
    nz_status status = nz_launcher_run(&cuda->launcher, job, points, stream);
    /* Even after a failure, since the job's earlier launches may be under way. */
    CUresult recorded = nz_cu.cuEventRecord(cuda->queued, stream);
    cuda->has_queued |= recorded == CUDA_SUCCESS;
    return status != NZ_OK ? status : nz_driver_check(recorded, "cuEventRecord");
}

static nz_status queue_on_stream(void *self, const nz_job *job, const nz_device_points *points,
                                 void *producer, void *stream)
{
    nz_cuda *cuda = self;
    if (producer && producer != stream)
        NZ_TRY(NZ_IN_CONTEXT(cuda->gpu, follow_producer(cuda, producer, stream)));
    return NZ_IN_CONTEXT(cuda->gpu, queue_in_context(cuda, job, points, stream));
}

static nz_status drain_queue(void *self)
{
    const nz_cuda *cuda = self;
    if (!cuda->has_queued)
        return NZ_OK;
    return NZ_IN_CONTEXT(cuda->gpu, NZ_CU(cuEventSynchronize, cuda->queued));
}

/* Every later job follows the `queued` event, on whatever stream it runs. */
static nz_status follow_table(nz_cuda *cuda, CUstream producer)
{
    NZ_TRY(follow_producer(cuda, producer, cuda->gpu->stream));
    NZ_TRY(NZ_CU(cuEventRecord, cuda->queued, cuda->gpu->stream));
    cuda->has_queued = true;
    return NZ_OK;
}

static nz_status stretch_in_context(nz_cuda *cuda, const nz_image *image, const nz_plane *plane,
                                    const nz_block *block)
{
    const nz_rule *rule = &cuda->spec->host_rule.rule;
    nz_stretch_args args = {
        .source = *plane,
        .x_step = nz_stretch_step((uint32_t)image->shape.width, rule->width),
        .y_step = nz_stretch_step((uint32_t)image->shape.height, rule->height),
        .mask = block->device,
        .width = rule->width,
        .height = rule->height,
    };
    NZ_TRY(follow_producer(cuda, image->stream, cuda->gpu->stream));
    nz_status status = nz_launcher_stretch(&cuda->launcher, args, cuda->gpu->stream);
    /* Even after a failure, since the caller may free its mask at once. */
    CUresult waited = nz_cu.cuStreamSynchronize(cuda->gpu->stream);
    return status != NZ_OK ? status : nz_driver_check(waited, "cuStreamSynchronize");
}

static nz_status take_device_table(void *self, const nz_image *image, const nz_plane *plane,
                                   const nz_block *block)
{
    nz_cuda *cuda = self;
    if (block)
        return NZ_IN_CONTEXT(cuda->gpu, stretch_in_context(cuda, image, plane, block));
    return image->stream ? NZ_IN_CONTEXT(cuda->gpu, follow_table(cuda, image->stream)) : NZ_OK;
}

static nz_status check_device_view(const void *self, const nz_image *image, const nz_view *view,
                                   const char *what)
{
    const nz_cuda *cuda = self;
    if (image->stream)
        NZ_TRY(nz_check_stream(cuda->gpu, image->stream));
    bool needs_check =
        !(image->flags & NZ_IMAGE_REGISTERED || image->shape.flags & NZ_SHAPE_CUDA_ARRAYS);
    return needs_check ? nz_check_device_view(cuda->gpu, view, what) : NZ_OK;
}

static nz_status check_queue(const void *self, const nz_device_points *points, void *stream)
{
    const nz_cuda *cuda = self;
    NZ_TRY(nz_check_device_points(cuda->gpu, cuda->spec, points));
    return nz_check_stream(cuda->gpu, stream);
}

const nz_backend nz_cuda_backend = {
    .name = "cuda",
    .uses_gpu = true,
    .plan = nz_place_on_gpu,
    .start = start_cuda,
    .stop = stop_cuda,
    .describe = describe_cuda,
    .check_device_view = check_device_view,
    .take_device_table = take_device_table,
    .import = import_to_gpu,
    .submit = submit_to_gpu,
    .finish = finish_on_gpu,
    .check_queue = check_queue,
    .queue = queue_on_stream,
    .drain = drain_queue,
};
