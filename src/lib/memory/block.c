#include "lib/memory/block.h"

#include "lib/base/error.h"

#include <inttypes.h>
#include <stdlib.h>

#define PAGE_BYTES 4096

const char *nz_memory_name(nz_memory memory)
{
    static const char *const names[] = {"host", "managed", "pinned", "device", "caller"};
    return names[memory];
}

static nz_status allocate_on_host(nz_block *block)
{
    void *host;
    if (posix_memalign(&host, PAGE_BYTES, block->bytes) != 0)
        return nz_fail(NZ_ERROR_MEMORY, "the host is out of memory; free some, or plan for less");
    block->host = host;
    return NZ_OK;
}

static nz_status allocate_in_context(nz_block *block)
{
    CUdeviceptr address = 0;
    if (block->memory == NZ_MEMORY_DEVICE) {
        NZ_TRY(NZ_CU(cuMemAlloc, &address, block->bytes));
    } else if (block->memory == NZ_MEMORY_MANAGED) {
        /* Attached globally, it would fault on a Jetson whenever anyone's kernel ran. */
        NZ_TRY(NZ_CU(cuMemAllocManaged, &address, block->bytes, CU_MEM_ATTACH_HOST));
        block->host = nz_pointer_to(address);
    } else {
        void *host = NULL;
        NZ_TRY(NZ_CU(cuMemHostAlloc, &host, block->bytes, CU_MEMHOSTALLOC_DEVICEMAP));
        block->host = host;
        NZ_TRY(NZ_CU(cuMemHostGetDevicePointer, &address, host, 0));
    }
    block->device = nz_pointer_to(address);
    return NZ_OK;
}

nz_status nz_block_allocate(const nz_gpu *gpu, nz_memory memory, uint64_t bytes,
                            const char *purpose, nz_block *block)
{
    *block = (nz_block){.bytes = bytes, .memory = memory};
    nz_status status = memory == NZ_MEMORY_HOST ? allocate_on_host(block)
                                                : NZ_IN_CONTEXT(gpu, allocate_in_context(block));
    if (status == NZ_OK)
        return NZ_OK;
    nz_block_free(gpu, block);
    return nz_fail(status, "cannot allocate %" PRIu64 " bytes of %s memory for %s: %s", bytes,
                   nz_memory_name(memory), purpose, nz_last_error());
}

void nz_block_free(const nz_gpu *gpu, nz_block *block)
{
    if (block->memory == NZ_MEMORY_HOST) {
        free(block->host);
    } else if ((block->host || block->device) && nz_gpu_enter_quietly(gpu)) {
        if (block->memory == NZ_MEMORY_PINNED)
            nz_cu.cuMemFreeHost(block->host);
        else
            nz_cu.cuMemFree(nz_address_of(block->device));
        nz_gpu_leave_quietly();
    }
    *block = (nz_block){0};
}
