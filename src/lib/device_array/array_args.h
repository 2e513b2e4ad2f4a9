/* What the host tells the kernel that sets an array's items. */
#pragma once

#include "lib/base/portable.h"

enum {
    NZ_ARRAY_THREADS = 256,
    NZ_ARRAY_THREAD_ITEMS = 16,
    NZ_ARRAY_DIMENSIONS = 8,
};

/* Where items come from. */
enum {
    NZ_ITEMS_CONSTANT,
    NZ_ITEMS_COPIED,
    NZ_ITEMS_RANDOM_INTEGERS,
    NZ_ITEMS_RANDOM_FLOATS,
};

typedef struct nz_array_args {
    uint64_t first, end; /* this launch's items, in C order */
    uint32_t source;
    uint32_t size;
    uint32_t dimensions; /* at least 1; the fastest comes first */
    uint64_t shape[NZ_ARRAY_DIMENSIONS];
    uint8_t *to;
    int64_t to_strides[NZ_ARRAY_DIMENSIONS];
    const uint8_t *from;
    int64_t from_strides[NZ_ARRAY_DIMENSIONS];
    uint64_t constant; /* an item's bits */
    uint64_t seed;
    uint64_t density; /* of 2^32 */
    int64_t lowest;
    uint64_t choices; /* integers from `lowest` on; at most 2^32 */
    double low, high;
} nz_array_args;
