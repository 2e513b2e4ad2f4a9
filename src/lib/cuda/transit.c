#include "lib/cuda/transit.h"

#include "lib/base/error.h"
#include "lib/rule/pixel.h"

void nz_transit_free(nz_transit *transit)
{
    nz_block_free(&transit->arena->gpu, &transit->extra_staging);
    nz_block_free(&transit->arena->gpu, &transit->extra_device_frame);
}

/* The planned block of that part, or else an extra one. */
static nz_status find_block(nz_transit *transit, int id, uint64_t bytes, nz_job_buffers *buffers,
                            const nz_block **block)
{
    const nz_part *part = &transit->arena->parts[id];
    nz_block *extra =
        id == NZ_PART_STAGING ? &transit->extra_staging : &transit->extra_device_frame;
    bytes = bytes > part->bytes ? bytes : part->bytes;
    *block = part->count && part->bytes == bytes ? part->blocks : extra;
    if ((*block)->bytes >= bytes)
        return NZ_OK;
    nz_block_free(&transit->arena->gpu, extra);
    NZ_TRY(nz_block_allocate(&transit->arena->gpu, part->memory, bytes, part->name, extra));
    buffers->extra_bytes += extra->bytes;
    return NZ_OK;
}

/* Whether the GPU can read these pixels in the slot where they lie. */
static bool can_read_slot(const nz_arena *arena, const nz_job_buffers *buffers)
{
    const nz_block *slot = buffers->frame;
    if (!slot || !nz_view_is_aligned(&buffers->view))
        return false;
    if (slot->memory == NZ_MEMORY_MANAGED && !arena->gpu.concurrent_managed &&
        buffers->image->flags & NZ_IMAGE_SHARED)
        return false; /* the other reader would fault */
    size_t reach = (size_t)(nz_view_extent(&buffers->view).end - slot->host);
    return arena->memory != NZ_MEMORY_DEVICE || reach <= arena->parts[NZ_PART_DEVICE_FRAME].bytes;
}

static nz_status import_host_pixels(nz_transit *transit, nz_job_buffers *buffers)
{
    transit->frame = buffers->frame;
    buffers->copied = !can_read_slot(transit->arena, buffers);
    if (buffers->copied) {
        buffers->frame = NULL;
        NZ_TRY(find_block(transit, NZ_PART_STAGING, 0, buffers, &transit->frame));
        nz_view_pack(&buffers->view, transit->frame->host);
    }
    const nz_block *target = transit->frame;
    buffers->uploaded = transit->arena->memory == NZ_MEMORY_DEVICE;
    if (buffers->uploaded)
        NZ_TRY(find_block(transit, NZ_PART_DEVICE_FRAME, 0, buffers, &target));
    transit->source = buffers->view;
    nz_view_move(&buffers->view, transit->frame->host, target->device);
    if (buffers->uploaded)
        transit->moved = buffers->view;
    return NZ_OK;
}

static nz_status import_arrays(nz_transit *transit, nz_job_buffers *buffers)
{
    const nz_view *view = &buffers->view;
    uint64_t bytes = nz_laid_out_bytes(view->format, view->width, view->height, NZ_COPY_PITCH);
    const nz_block *target;
    NZ_TRY(find_block(transit, NZ_PART_DEVICE_FRAME, bytes, buffers, &target));
    transit->source = buffers->view;
    nz_view_lay_out(&buffers->view, target->device, NZ_COPY_PITCH);
    transit->moved = buffers->view;
    buffers->copied = true;
    return NZ_OK;
}

nz_status nz_transit_import(nz_transit *transit, nz_job_buffers *buffers)
{
    const nz_block *working = transit->arena->parts[NZ_PART_WORKING_LIST].blocks;
    uint32_t home = buffers->image->shape.flags;
    transit->list = buffers->list;
    transit->frame = NULL;
    transit->moved.format = NULL;
    buffers->list_address = (working->device ? working : buffers->list)->device;
    if (home & NZ_SHAPE_CUDA_ARRAYS)
        return import_arrays(transit, buffers);
    return home & NZ_SHAPE_ON_DEVICE ? NZ_OK : import_host_pixels(transit, buffers);
}

static bool is_managed(const nz_transit *transit)
{
    return transit->frame && transit->frame->memory == NZ_MEMORY_MANAGED;
}

/* Only this frame's slot goes to the GPU, so the CPU can fill the others meanwhile. */
static CUresult attach_frame(const nz_transit *transit, unsigned side)
{
    if (!is_managed(transit))
        return CUDA_SUCCESS;
    return nz_cu.cuStreamAttachMemAsync(transit->arena->gpu.stream,
                                        nz_address_of(transit->frame->device), 0, side);
}

static nz_status copy_arrays(const nz_view *from, const nz_view *to, CUstream stream)
{
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++) {
        nz_copy_2d copy = {
            .from = {.memory_type = CU_MEMORYTYPE_ARRAY, .array = from->planes[plane]},
            .to = {.memory_type = CU_MEMORYTYPE_DEVICE,
                   .device = nz_address_of(to->planes[plane]),
                   .pitch = (size_t)to->strides[plane]},
            .row_bytes = nz_format_row_bytes(to->format, plane, to->width),
            .rows = nz_format_rows(to->format, plane, to->height),
        };
        if (from->planes[plane])
            NZ_TRY(NZ_CU(cuMemcpy2DAsync, &copy, stream));
    }
    return NZ_OK;
}

nz_status nz_transit_send(const nz_transit *transit)
{
    CUstream stream = transit->arena->gpu.stream;
    if (!transit->moved.format)
        return nz_driver_check(attach_frame(transit, CU_MEM_ATTACH_SINGLE),
                               "cuStreamAttachMemAsync");
    if (!transit->frame)
        return copy_arrays(&transit->source, &transit->moved, stream);
    nz_extent pixels = nz_view_extent(&transit->source);
    return NZ_CU(cuMemcpyHtoDAsync, nz_address_of(nz_view_extent(&transit->moved).begin),
                 pixels.begin, (size_t)(pixels.end - pixels.begin), stream);
}

/* Brings the used part of one of the working list's arrays to the same place in the slot. */
static nz_status fetch_array(const nz_transit *transit, const void *array, size_t bytes)
{
    const nz_block *working = transit->arena->parts[NZ_PART_WORKING_LIST].blocks;
    if (!working->device || !array || !bytes)
        return NZ_OK;
    ptrdiff_t offset = (const uint8_t *)array - working->device;
    if (!working->host)
        return NZ_CU(cuMemcpyDtoHAsync, transit->list->host + offset, nz_address_of(array), bytes,
                     transit->arena->gpu.stream);
    memcpy(transit->list->host + offset, working->host + offset, bytes);
    return NZ_OK;
}

nz_status nz_transit_receive(const nz_transit *transit, const nz_job *job, uint32_t count)
{
    /* Attaching to the host any sooner would hand the step to a driver thread, with its jitter. */
    NZ_TRY(nz_driver_check(attach_frame(transit, CU_MEM_ATTACH_HOST), "cuStreamAttachMemAsync"));
    NZ_TRY(fetch_array(transit, job->coords, count * sizeof(uint32_t)));
    NZ_TRY(fetch_array(transit, job->values, (size_t)count * nz_type_size(job->rule.type)));
    bool has_queued = is_managed(transit) || transit->arena->memory == NZ_MEMORY_DEVICE;
    return has_queued ? NZ_CU(cuStreamSynchronize, transit->arena->gpu.stream) : NZ_OK;
}

nz_status nz_transit_settle(const nz_transit *transit, nz_status status)
{
    if (status == NZ_OK || !nz_gpu_enter_quietly(&transit->arena->gpu))
        return status;
    attach_frame(transit, CU_MEM_ATTACH_HOST);
    nz_cu.cuStreamSynchronize(transit->arena->gpu.stream);
    nz_gpu_leave_quietly();
    return status;
}
