#include "lib/base/view.h"

#include "lib/base/error.h"

#include <inttypes.h>
#include <stdlib.h>

#define KNOWN_SHAPE_FLAGS (NZ_SHAPE_ORDINARY_MEMORY * 2U - 1)
#define ROW_ALIGNMENT 64
#define PAGE_BYTES 4096
#define MOST_SPAN_BYTES ((int64_t)1 << 48) /* beyond any address space */

static uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

nz_status nz_shape_check(const nz_shape *shape, const nz_format **format)
{
    *format = nz_format_find(shape->format);
    if (!*format)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "the format '%.80s' is unknown; use uint8, uint16, int32, float32, or a "
                       "GStreamer name such as GRAY8, GRAY16_LE, NV12, YUY2 or RGB",
                       shape->format ? shape->format : "");
    if (shape->flags & ~KNOWN_SHAPE_FLAGS)
        return nz_fail(NZ_ERROR_ARGUMENT, "the shape has unknown flags (0x%x); zero what is unused",
                       shape->flags);
    if (shape->width == 0 || shape->height == 0)
        return nz_fail(NZ_ERROR_LIMIT,
                       "the size is %" PRIu64 "x%" PRIu64 ", but each side must be at least 1",
                       shape->width, shape->height);
    if (shape->width > NZ_MAX_SAMPLES / shape->height)
        return nz_fail(NZ_ERROR_LIMIT,
                       "the size is %" PRIu64 "x%" PRIu64
                       ", but the limit is %d samples; compact it in parts",
                       shape->width, shape->height, NZ_MAX_SAMPLES);
    return NZ_OK;
}

static int64_t row_bytes(const nz_view *view, unsigned plane)
{
    return (int64_t)nz_format_row_bytes(view->format, plane, view->width);
}

static int64_t rows(const nz_view *view, unsigned plane)
{
    return (int64_t)nz_format_rows(view->format, plane, view->height);
}

static nz_status take_step(const nz_image *image, nz_view *view)
{
    if (image->step == 0)
        return NZ_OK;
    if (view->format->family != NZ_FAMILY_GREY)
        return nz_fail(NZ_ERROR_ARGUMENT, "step is %td, but %s has its own; leave it 0",
                       image->step, view->format->name);
    if (image->step < -INT32_MAX || image->step > INT32_MAX)
        return nz_fail(NZ_ERROR_LIMIT, "step is %td bytes, but the limit is %d; copy the samples",
                       image->step, INT32_MAX);
    if (image->step != (ptrdiff_t)nz_sample_size(view->format->type))
        view->step = (int32_t)image->step;
    return NZ_OK;
}

static nz_status take_plane(const nz_image *image, unsigned plane, nz_view *view)
{
    if (!image->planes[plane])
        return nz_fail(NZ_ERROR_ARGUMENT, "plane %u of the %s image is NULL, but the rule reads it",
                       plane, view->format->name);
    int64_t row = view->step ? llabs(view->step) * view->width : row_bytes(view, plane);
    int64_t stride = image->strides[plane] && view->height > 1 ? image->strides[plane] : row;
    int64_t most = MOST_SPAN_BYTES / rows(view, plane);
    if (stride < -most || stride > most)
        return nz_fail(NZ_ERROR_LIMIT, "stride is %" PRId64 " bytes, which no memory could span",
                       stride);
    /* With a step, rows may interleave, as those of a transposed array do. */
    if (!view->step && llabs(stride) < row)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "stride is %" PRId64 " bytes but a row needs %" PRId64
                       "; give it in bytes, or 0 for no padding",
                       stride, row);
    view->planes[plane] = image->planes[plane];
    view->strides[plane] = stride;
    return NZ_OK;
}

nz_status nz_view_of(const nz_image *image, const nz_format *format, unsigned components,
                     nz_view *view)
{
    NZ_TRY(nz_check_reserved(image->reserved + 1, sizeof image->reserved - sizeof image->stream,
                             "image"));
    if (image->stream && !(image->shape.flags & NZ_SHAPE_ON_GPU))
        return nz_fail(NZ_ERROR_ARGUMENT, "an image in host memory has a stream, or reserved words "
                                          "that are not zero; zero what is unused");
    if (image->flags & ~(uint32_t)(NZ_IMAGE_SHARED | NZ_IMAGE_REGISTERED | NZ_IMAGE_COPIED))
        return nz_fail(NZ_ERROR_ARGUMENT, "the image has unknown flags (0x%x); zero what is unused",
                       image->flags);
    *view = (nz_view){format, (uint32_t)image->shape.width, (uint32_t)image->shape.height};
    NZ_TRY(take_step(image, view));
    for (unsigned i = 0; i < 4; i++)
        if (components >> i & 1)
            NZ_TRY(take_plane(image, format->components[i].plane, view));
    return NZ_OK;
}

nz_plane nz_view_plane(const nz_view *view, unsigned component)
{
    const nz_component *layout = &view->format->components[component];
    size_t size = nz_sample_size(view->format->type);
    return (nz_plane){
        .first = view->planes[layout->plane] + layout->offset * size,
        .stride = view->strides[layout->plane],
        .step = view->step ? view->step : (int32_t)(layout->step * size),
        .type = (uint8_t)view->format->type,
        .big_endian = view->format->big_endian,
        .x_shift = layout->x_shift,
        .y_shift = layout->y_shift,
    };
}

nz_extent nz_view_extent(const nz_view *view)
{
    nz_extent extent = {0};
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++) {
        if (!view->planes[plane])
            continue;
        int64_t down = view->strides[plane] * (rows(view, plane) - 1);
        int64_t across = (int64_t)view->step * (view->width - 1);
        int64_t last =
            view->step ? (int64_t)nz_sample_size(view->format->type) : row_bytes(view, plane);
        const uint8_t *begin =
            view->planes[plane] + (down < 0 ? down : 0) + (across < 0 ? across : 0);
        const uint8_t *end = begin + llabs(down) + llabs(across) + last;
        if (!extent.begin || (uintptr_t)begin < (uintptr_t)extent.begin)
            extent.begin = begin;
        if ((uintptr_t)end > (uintptr_t)extent.end)
            extent.end = end;
    }
    return extent;
}

bool nz_view_is_aligned(const nz_view *view)
{
    uintptr_t bits = (uintptr_t)view->step;
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++)
        bits |= (uintptr_t)view->planes[plane] | (uintptr_t)view->strides[plane];
    return (bits & (nz_sample_size(view->format->type) - 1)) == 0;
}

void nz_view_move(nz_view *view, const uint8_t *from, const uint8_t *to)
{
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++)
        if (view->planes[plane])
            view->planes[plane] = to + (view->planes[plane] - from);
}

static void pack_row(const nz_view *view, uint8_t *to, const uint8_t *from, size_t bytes)
{
    if (!view->step) {
        memcpy(to, from, bytes);
        return;
    }
    size_t size = nz_sample_size(view->format->type);
    for (uint32_t x = 0; x < view->width; x++)
        memcpy(to + x * size, from + (int64_t)x * view->step, size);
}

void nz_view_lay_out(nz_view *view, const uint8_t *memory, uint32_t alignment)
{
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++) {
        if (!view->planes[plane])
            continue;
        view->planes[plane] = memory;
        view->strides[plane] = (int64_t)round_up((uint64_t)row_bytes(view, plane), alignment);
        memory += view->strides[plane] * rows(view, plane);
    }
    view->step = 0;
}

uint64_t nz_laid_out_bytes(const nz_format *format, uint32_t width, uint32_t height,
                           uint32_t alignment)
{
    uint64_t bytes = 0;
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++)
        bytes += round_up(nz_format_row_bytes(format, plane, width), alignment) *
                 nz_format_rows(format, plane, height);
    return bytes;
}

void nz_view_pack(nz_view *view, uint8_t *memory)
{
    const nz_view from = *view;
    nz_view_lay_out(view, memory, 1);
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++) {
        int64_t row = view->strides[plane], count = from.planes[plane] ? rows(view, plane) : 0;
        for (int64_t y = 0; y < count; y++, memory += row)
            pack_row(&from, memory, from.planes[plane] + y * from.strides[plane], (size_t)row);
    }
}

uint64_t nz_slot_bytes(const nz_shape *shape, const nz_format *format)
{
    uint64_t bytes = 0;
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++) {
        uint64_t row = nz_format_row_bytes(format, plane, shape->width);
        uint64_t count = nz_format_rows(format, plane, shape->height);
        /* Jetson cameras pad rows, and nvvidconv writes an extra one if the height is odd. */
        bool padded = !(shape->flags & NZ_SHAPE_ARRAY);
        bytes += padded ? round_up(row, ROW_ALIGNMENT) * (count + 1) : row * count;
    }
    return round_up(bytes, PAGE_BYTES);
}

bool nz_same_shape(const nz_shape *a, const nz_shape *b)
{
    if (a->width != b->width || a->height != b->height || a->flags != b->flags)
        return false;
    if (a->format == b->format || !a->format || !b->format)
        return a->format == b->format;
    const nz_format *first = nz_format_find(a->format), *second = nz_format_find(b->format);
    return first && second && nz_format_matches(first, second);
}
