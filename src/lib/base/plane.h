/* One component of an image, as the host and the kernels both see it. */
#pragma once

#include "lib/base/portable.h"

/* The values of nz_sample_type, which kernels cannot include. */
enum {
    NZ_U8 = 1,
    NZ_U16 = 2,
    NZ_I32 = 3,
    NZ_F32 = 4,
};

/* Where one component's samples lie. On the host they need not be aligned. */
typedef struct nz_plane {
    const uint8_t *first; /* the sample of pixel (0, 0); NULL if the plane is not used */
    int64_t stride;       /* bytes from row to row, of either sign */
    int32_t step;         /* bytes from sample to sample, of either sign */
    uint8_t type;
    uint8_t big_endian;
    uint8_t x_shift, y_shift; /* log2 of the chroma subsampling */
} nz_plane;
