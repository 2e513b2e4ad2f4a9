/* Images that have been checked, and the arithmetic of their planes. */
#pragma once

#include "lib/base/format.h"
#include "lib/base/plane.h"

#define NZ_MAX_SAMPLES INT32_MAX
/* Either of these in an image's shape means that the CPU cannot read it. */
#define NZ_SHAPE_ON_GPU (NZ_SHAPE_ON_DEVICE | NZ_SHAPE_CUDA_ARRAYS)
/* All that says where pixels lie. */
#define NZ_SHAPE_PLACE (uint32_t)(NZ_SHAPE_ON_GPU | NZ_SHAPE_ORDINARY_MEMORY)

typedef struct nz_view {
    const nz_format *format;
    uint32_t width, height;
    const uint8_t *planes[NZ_MAX_PLANES]; /* NULL where the rule reads nothing */
    int64_t strides[NZ_MAX_PLANES];
    int32_t step; /* 0, unless a one-channel image has gaps */
} nz_view;

/* The bytes from the lowest that a view covers to just beyond its highest. */
typedef struct nz_extent {
    const uint8_t *begin, *end;
} nz_extent;

nz_status nz_shape_check(const nz_shape *shape, const nz_format **format);

/* `components` has a bit for each that will be read. The shape must have been checked. */
nz_status nz_view_of(const nz_image *image, const nz_format *format, unsigned components,
                     nz_view *view);

nz_plane nz_view_plane(const nz_view *view, unsigned component);
nz_extent nz_view_extent(const nz_view *view);

/* Whether every sample is aligned to its size, as a GPU demands. */
bool nz_view_is_aligned(const nz_view *view);

/* The same pixels, in memory that is `to` where it was `from`. */
void nz_view_move(nz_view *view, const uint8_t *from, const uint8_t *to);

/* Points the view at its planes as they would lie in `memory`, with rows so aligned. */
void nz_view_lay_out(nz_view *view, const uint8_t *memory, uint32_t alignment);
/* Enough for all planes of such a frame. */
uint64_t nz_laid_out_bytes(const nz_format *format, uint32_t width, uint32_t height,
                           uint32_t alignment);
/* Lays the planes out with no padding, and copies them there. */
void nz_view_pack(nz_view *view, uint8_t *memory);

/* The bytes that a frame slot needs for any customary layout of this shape. */
uint64_t nz_slot_bytes(const nz_shape *shape, const nz_format *format);
