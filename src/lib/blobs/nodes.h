/* A frame's runs, in row-major order, as the passes of a search for blobs share them. */
#pragma once

#include <stdint.h>

#define NZ_LEFT_OUT UINT32_MAX

typedef struct nz_node {
    uint32_t parent; /* an earlier run of the same blob, or itself */
    union {
        uint32_t area; /* of a root's blob, while runs are joined; 0 strikes a lone run out */
        uint32_t slot; /* the blob's place in the result, or NZ_LEFT_OUT, once they are measured */
    };
    uint16_t y, left, right;
} nz_node;

static inline uint32_t nz_node_length(const nz_node *run)
{
    return run->right - run->left + 1U;
}
