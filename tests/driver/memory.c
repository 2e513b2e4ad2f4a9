/* Each allocation is a heap block of the exact size, so ASan sees a kernel leave it. */
#include "egl_image.h"
#include "state.h"

#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes)
#endif

#define TOTAL_BYTES ((size_t)4 << 30)

typedef enum memory_kind {
    DEVICE,
    MANAGED,
    PINNED
} memory_kind;

typedef struct allocation {
    struct allocation *next;
    char *start;
    size_t bytes;
    memory_kind kind;
    CUstream stream; /* Of managed memory; NULL when it is attached to the host. */
    bool poisoned;
} allocation;

static allocation *allocations;
static size_t used_bytes;

static allocation *holder_of(uintptr_t address)
{
    allocation *at = allocations;
    while (at && address - (uintptr_t)at->start >= at->bytes)
        at = at->next;
    return at;
}

static void set_poison(allocation *at, bool poisoned)
{
    if (poisoned && !at->poisoned) {
        ASAN_POISON_MEMORY_REGION(at->start, at->bytes);
    }
    if (!poisoned && at->poisoned) {
        ASAN_UNPOISON_MEMORY_REGION(at->start, at->bytes);
    }
    at->poisoned = poisoned;
}

void memory_guard(void)
{
    for (allocation *at = allocations; at; at = at->next) {
        bool in_flight = at->stream && at->stream->busy && !model->concurrent_managed_access;
        set_poison(at, at->kind == DEVICE || in_flight);
    }
}

void memory_begin_kernel(CUstream stream, const void *arguments, size_t bytes)
{
    for (size_t offset = 0; offset + sizeof(uintptr_t) <= bytes; offset += sizeof(uintptr_t)) {
        uintptr_t address;
        memcpy(&address, (const char *)arguments + offset, sizeof address);
        const allocation *at = holder_of(address);
        if (at && at->kind == MANAGED && !model->concurrent_managed_access &&
            (!at->stream || at->stream != stream))
            finding("managed-attach", "byte %zu of a kernel's arguments points into %s", offset,
                    at->stream ? "another stream's memory" : "memory attached to the host");
    }
    for (allocation *at = allocations; at; at = at->next)
        set_poison(at, false);
}

void memory_forget_stream(CUstream stream)
{
    for (allocation *at = allocations; at; at = at->next)
        if (at->stream == stream)
            at->stream = NULL;
    memory_guard();
}

static CUresult allocate(void *address, size_t bytes, memory_kind kind)
{
    if (bytes == 0)
        return INVALID_VALUE;
    void *start = NULL;
    allocation *made = malloc(sizeof *made);
    if (!made || bytes > TOTAL_BYTES - used_bytes ||
        posix_memalign(&start, kind == DEVICE ? 256 : 4096, bytes) != 0) {
        free(made);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    memset(start, 0xcd, bytes);
    *made = (allocation){allocations, start, bytes, kind};
    allocations = made;
    used_bytes += bytes;
    live_objects++;
    memory_guard();
    memcpy(address, &start, sizeof start);
    return CUDA_SUCCESS;
}

static void release(uintptr_t address, bool pinned)
{
    allocation **link = &allocations;
    while (*link && (uintptr_t)(*link)->start != address)
        link = &(*link)->next;
    allocation *found = *link;
    if (!found || (found->kind == PINNED) != pinned)
        finding("memory", "%p was freed, but is no allocation of that kind", (void *)address);
    *link = found->next;
    used_bytes -= found->bytes;
    live_objects--;
    set_poison(found, false);
    free(found->start);
    free(found);
}

/* Lets a copy at `bytes` from `address`, which must lie in one allocation. */
static void *open_range(CUdeviceptr address, size_t bytes, CUstream stream)
{
    allocation *at = holder_of(address);
    if (!at || bytes > (uintptr_t)at->start + at->bytes - address)
        finding("memory", "%zu bytes at %#llx are not inside one allocation", bytes, address);
    give_work(stream);
    set_poison(at, false);
    return (void *)(uintptr_t)address;
}

CUresult cuMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    ENTER(NEEDS_CONTEXT);
    *free_bytes = TOTAL_BYTES - used_bytes;
    *total_bytes = TOTAL_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return allocate(address, bytes, DEVICE);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    if (flags != CU_MEM_ATTACH_HOST && !model->concurrent_managed_access)
        finding("managed-attach", "global managed memory faults while any kernel runs");
    return allocate(address, bytes, MANAGED);
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    (void)flags;
    costs.pinned_bytes += (long)bytes;
    return allocate(address, bytes, PINNED);
}

CUresult cuMemFree(CUdeviceptr address)
{
    BEGIN(GIVES_BACK);
    release(address, false);
    return result;
}

CUresult cuMemFreeHost(void *address)
{
    BEGIN(GIVES_BACK);
    release((uintptr_t)address, true);
    return result;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *host, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    const allocation *at = holder_of((uintptr_t)host);
    *address = (uintptr_t)host;
    return at && at->kind == PINNED && !flags ? CUDA_SUCCESS : INVALID_VALUE;
}

CUresult cuPointerGetAttribute(void *value, int attribute, CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    if (attribute != CU_POINTER_ATTRIBUTE_DEVICE_POINTER)
        finding("unsupported", "pointer attribute %d", attribute);
    if (!holder_of(address))
        return INVALID_VALUE;
    memcpy(value, &address, sizeof address);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    if (bytes)
        memcpy(open_range(to, bytes, stream), from, bytes);
    memory_guard();
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    if (bytes)
        memcpy(to, open_range(from, bytes, stream), bytes);
    memory_guard();
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    if (bytes)
        memcpy(open_range(to, bytes, stream), open_range(from, bytes, stream), bytes);
    memory_guard();
    return CUDA_SUCCESS;
}

CUresult cuMemcpy2DAsync(const nz_copy_2d *copy, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    if (copy->from.memory_type != CU_MEMORYTYPE_ARRAY ||
        copy->to.memory_type != CU_MEMORYTYPE_DEVICE)
        finding("unsupported", "a 2-D copy that is not from an array to the device");
    const stand_in_plane *from = copy->from.array;
    if (copy->row_bytes > from->row_bytes || copy->rows > from->rows ||
        copy->row_bytes > copy->to.pitch || copy->to.pitch % 512 != 0)
        return INVALID_VALUE;
    uint8_t *to = open_range(copy->to.device, copy->to.pitch * copy->rows, stream);
    for (size_t y = 0; y < copy->rows; y++)
        for (size_t x = 0; x < copy->row_bytes; x++)
            to[y * copy->to.pitch + x] = *stand_in_byte(from, x, y);
    memory_guard();
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    if (bytes)
        memset(open_range(to, bytes, stream), value, bytes);
    memory_guard();
    return CUDA_SUCCESS;
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    allocation *at = holder_of(address);
    if (!at || at->kind != MANAGED || (uintptr_t)at->start != address ||
        (bytes && bytes != at->bytes) || (flags == CU_MEM_ATTACH_SINGLE && !stream))
        finding("managed-attach", "only a whole managed allocation attaches, to a real stream");
    costs.attached_bytes += flags == CU_MEM_ATTACH_SINGLE ? (long)at->bytes : 0;
    at->stream = flags == CU_MEM_ATTACH_SINGLE ? stream : NULL;
    memory_guard();
    return CUDA_SUCCESS;
}
