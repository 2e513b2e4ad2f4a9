/* The axes and extreme pixels of blobs. */
#pragma once

#include "lib/blobs/nodes.h"

#include <nonzero/points.h>

/* Sums over a blob's pixels. With 2^31 pixels and sides below 2^16, none can overflow. */
typedef struct nz_moments {
    uint64_t count, x, y, xx, xy, yy;
} nz_moments;

/* Fills in the shapes of the first `count` slots. `moments` is scratch for as many. */
void nz_measure_shapes(nz_nodes nodes, nz_moments *moments, nz_blob_shape *shapes, uint32_t count);
