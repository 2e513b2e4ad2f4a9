#include "lib/cuda/transit.h"

#include "lib/base/divisor.h"
#include "lib/base/error.h"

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

/* The arrays of a list, or of a part of one. */
typedef struct arrays {
    uint8_t *coords, *values; /* the first may be NULL */
} arrays;

static uint32_t room_in(const nz_block *block, const nz_job *job)
{
    return nz_points_in(block->bytes, job->coords, &job->rule);
}

/* Of the short list or a piece, whose address is `memory`. */
static arrays arrays_in(const nz_block *block, uint8_t *memory, const nz_job *job)
{
    return job->coords ? (arrays){memory, memory + room_in(block, job) * sizeof(uint32_t)}
                       : (arrays){NULL, memory};
}

/* From point `first` of the memory at `list`, which is laid out as the working list is. */
static arrays arrays_like(const nz_transit *transit, uint8_t *list, const nz_job *job, size_t first)
{
    const uint8_t *working = transit->arena->parts[NZ_PART_WORKING_LIST].blocks->device;
    return (arrays){job->coords ? list + ((uint8_t *)(job->coords + first) - working) : NULL,
                    list + (job->values - working) + first * nz_type_size(job->rule.type)};
}

nz_job nz_transit_aim(nz_transit *transit, const nz_job *job)
{
    const nz_block *block = transit->arena->parts[NZ_PART_SHORT_LIST].blocks;
    nz_job aimed = *job;
    transit->is_short = block->device && transit->expects_short;
    if (!transit->is_short)
        return aimed;
    arrays short_list = arrays_in(block, block->device, job);
    aimed.coords = (uint32_t *)(void *)short_list.coords;
    aimed.values = short_list.values;
    if (room_in(block, job) < job->capacity) {
        aimed.capacity = room_in(block, job);
        aimed.rule.keeps_strongest = false; /* either all fit, or it runs again */
    }
    return aimed;
}

bool nz_transit_outgrows(nz_transit *transit, const nz_job *job, uint32_t total)
{
    uint32_t room = room_in(transit->arena->parts[NZ_PART_SHORT_LIST].blocks, job);
    /* With a margin, so that a count that wavers about the room does not run every job twice. */
    if (!job->priming)
        transit->expects_short = total <= room / 4 * 3;
    return transit->is_short && total > room && job->capacity > room;
}

typedef enum copier {
    BY_CPU,
    TO_HOST,
    ON_DEVICE
} copier;

static nz_status copy_bytes(copier way, uint8_t *to, const uint8_t *from, size_t bytes,
                            CUstream stream)
{
    if (!to || !bytes)
        return NZ_OK;
    if (way == TO_HOST)
        return NZ_CU(cuMemcpyDtoHAsync, to, nz_address_of(from), bytes, stream);
    if (way == ON_DEVICE)
        return NZ_CU(cuMemcpyDtoDAsync, nz_address_of(to), nz_address_of(from), bytes, stream);
    memcpy(to, from, bytes);
    return NZ_OK;
}

static nz_status copy_points(copier way, arrays to, arrays from, const nz_job *job, size_t count,
                             CUstream stream)
{
    NZ_TRY(copy_bytes(way, to.coords, from.coords, count * sizeof(uint32_t), stream));
    return copy_bytes(way, to.values, from.values, count * nz_type_size(job->rule.type), stream);
}

static nz_status attach(const nz_gpu *gpu, const nz_block *piece, unsigned side)
{
    return NZ_CU(cuStreamAttachMemAsync, gpu->stream, nz_address_of(piece->device), 0, side);
}

/* Fills pieces with the points from `*first` on, and empties them into the slot. Moves it on. */
static nz_status fetch_pieces(const nz_transit *transit, const nz_job *job, size_t *first,
                              size_t count)
{
    const nz_gpu *gpu = &transit->arena->gpu;
    const nz_part *part = &transit->arena->parts[NZ_PART_LIST_PIECES];
    uint8_t *working = transit->arena->parts[NZ_PART_WORKING_LIST].blocks->device;
    const size_t room = room_in(part->blocks, job);
    const nz_block *piece, *end = part->blocks;
    for (size_t at = *first; at < count && end < part->blocks + part->count; at += room, end++) {
        NZ_TRY(attach(gpu, end, CU_MEM_ATTACH_SINGLE));
        NZ_TRY(copy_points(ON_DEVICE, arrays_in(end, end->device, job),
                           arrays_like(transit, working, job, at), job,
                           count - at < room ? count - at : room, gpu->stream));
    }
    NZ_TRY(nz_gpu_wait(gpu));
    for (piece = part->blocks; piece < end; piece++)
        NZ_TRY(attach(gpu, piece, CU_MEM_ATTACH_HOST));
    NZ_TRY(NZ_CU(cuStreamSynchronize, gpu->stream));
    for (piece = part->blocks; piece < end; piece++, *first += room)
        NZ_TRY(copy_points(BY_CPU, arrays_like(transit, transit->list->host, job, *first),
                           arrays_in(piece, piece->host, job), job,
                           count - *first < room ? count - *first : room, NULL));
    return NZ_OK;
}

nz_status nz_transit_receive(const nz_transit *transit, const nz_job *job, uint32_t count)
{
    const nz_gpu *gpu = &transit->arena->gpu;
    const nz_part *parts = transit->arena->parts;
    const nz_block *working = parts[NZ_PART_WORKING_LIST].blocks,
                   *short_list = parts[NZ_PART_SHORT_LIST].blocks;
    /* Attaching to the host any sooner would hand the step to a driver thread, with its jitter. */
    NZ_TRY(nz_driver_check(attach_frame(transit, CU_MEM_ATTACH_HOST), "cuStreamAttachMemAsync"));
    if (!working->device) /* the kernels wrote the slot itself */
        return NZ_OK;
    if (short_list->device && count > room_in(short_list, job)) {
        for (size_t first = 0; first < count;)
            NZ_TRY(fetch_pieces(transit, job, &first, count));
        return NZ_OK;
    }
    arrays slot = arrays_like(transit, transit->list->host, job, 0), near = slot;
    if (short_list->device)
        near = arrays_in(short_list, short_list->host, job);
    else if (working->host)
        near = arrays_like(transit, working->host, job, 0);
    bool is_on_device = !transit->is_short && !working->host;
    if (is_on_device) {
        NZ_TRY(copy_points(TO_HOST, near, arrays_like(transit, working->device, job, 0), job, count,
                           gpu->stream));
        NZ_TRY(nz_gpu_wait(gpu));
    }
    if (near.values != slot.values)
        NZ_TRY(copy_points(BY_CPU, slot, near, job, count, NULL));
    return is_managed(transit) && !is_on_device ? NZ_CU(cuStreamSynchronize, gpu->stream) : NZ_OK;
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
