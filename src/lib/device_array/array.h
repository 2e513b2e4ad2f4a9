/* The inside of a device array. */
#pragma once

#include "lib/memory/block.h"

#include <nonzero/device.h>

#include <stdatomic.h>

/* The values are DLPack's type codes. */
typedef enum nz_item_kind {
    NZ_ITEM_SIGNED = 0,
    NZ_ITEM_UNSIGNED = 1,
    NZ_ITEM_FLOAT = 2,
    NZ_ITEM_BOOL = 6,
} nz_item_kind;

typedef struct nz_item_type {
    const char *name;
    nz_item_kind kind;
    uint32_t size;
    double least, most;
} nz_item_type;

struct nz_device_array {
    atomic_size_t references;
    const nz_gpu *gpu;
    const nz_item_type *type;
    nz_array_layout layout;
    uint64_t count;
    uint8_t *pointer;
    nz_block block; /* zeroed if the memory is the caller's */
    void (*release)(void *owner);
    void *owner;
};

/* Each type in turn, then NULL. */
const nz_item_type *nz_item_type_at(size_t index);
