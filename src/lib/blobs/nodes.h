/* A frame's runs, in row-major order, as the passes of a search for blobs share them. */
#pragma once

#include <stdint.h>

#define NZ_LEFT_OUT UINT32_MAX
#define NZ_STRUCK_OUT INT32_MIN

typedef struct nz_node {
    union {
        /* An earlier run of the same blob. A root holds minus the blob's area, or NZ_STRUCK_OUT. */
        int32_t link;
        uint32_t slot; /* the blob's place in the result, or NZ_LEFT_OUT, once they are measured */
    };
    union {
        int32_t value; /* of every pixel with `by-value`, and otherwise 0, while runs are joined */
        uint32_t rank; /* after that, a root's slot under `order=largest` */
    };
    uint16_t y, left, right;
} nz_node;

static inline uint32_t nz_node_length(const nz_node *run)
{
    return run->right - run->left + 1U;
}

/* The area of the blob that `run` is the root of, if that is within the limits; otherwise 0. */
static inline uint32_t nz_passing_area(const nz_node *run, uint32_t least, uint32_t most)
{
    const uint32_t area = run->link < 0 && run->link != NZ_STRUCK_OUT ? (uint32_t)-run->link : 0;
    return area >= least && area <= most ? area : 0;
}
