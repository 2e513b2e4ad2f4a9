/* One allocation, of any kind of memory. */
#pragma once

#include "lib/gpu/gpu.h"

typedef enum nz_memory {
    NZ_MEMORY_HOST,
    NZ_MEMORY_MANAGED, /* attached to the host whenever no kernel needs it */
    NZ_MEMORY_PINNED,
    NZ_MEMORY_DEVICE,
    NZ_MEMORY_CALLER, /* in plans only */
} nz_memory;

typedef struct nz_block {
    uint8_t *host;   /* NULL for device memory */
    uint8_t *device; /* NULL for host memory */
    size_t bytes;
    nz_memory memory;
} nz_block;

const char *nz_memory_name(nz_memory memory);

/* `gpu` need not be open for host memory. `purpose` goes into the error. */
nz_status nz_block_allocate(const nz_gpu *gpu, nz_memory memory, uint64_t bytes,
                            const char *purpose, nz_block *block);

/* Where the back end that owns a block finds it. */
static inline uint8_t *nz_block_address(const nz_block *block)
{
    return block->device ? block->device : block->host;
}

/* Accepts a zeroed block. Leaves the thread's error message alone. */
void nz_block_free(const nz_gpu *gpu, nz_block *block);
