#include "lib/cuda/device_checks.h"

#include "lib/base/error.h"

static nz_status misaligned(const char *what, size_t size)
{
    return nz_fail(NZ_ERROR_ARGUMENT, "%s is not aligned to its %zu-byte items, as a GPU demands",
                   what, size);
}

nz_status nz_check_device_view(const nz_gpu *gpu, const nz_view *view, const char *what)
{
    if (!nz_view_is_aligned(view))
        return misaligned(what, nz_sample_size(view->format->type));
    for (unsigned plane = 0; plane < NZ_MAX_PLANES; plane++) {
        nz_view alone = *view;
        memset(alone.planes, 0, sizeof alone.planes);
        alone.planes[plane] = view->planes[plane];
        nz_extent extent = nz_view_extent(&alone);
        if (extent.begin)
            NZ_TRY(nz_gpu_check_span(gpu, extent.begin, extent.end - 1, what));
    }
    return NZ_OK;
}

static nz_status check_array(const nz_gpu *gpu, const void *array, size_t count, size_t size,
                             const char *what)
{
    if (count == 0)
        return NZ_OK;
    if (!array)
        return nz_fail(NZ_ERROR_ARGUMENT, "%s is NULL, but needs room for %zu items", what, count);
    if ((uintptr_t)array % size)
        return misaligned(what, size);
    return nz_gpu_check_span(gpu, array, (const uint8_t *)array + count * size - 1, what);
}

nz_status nz_check_device_points(const nz_gpu *gpu, const nz_spec *spec,
                                 const nz_device_points *points)
{
    size_t word = sizeof(uint32_t), sample = nz_sample_size(spec->format->type);
    size_t coords = spec->coords == NZ_COORDS_NONE ? 0 : points->capacity;
    NZ_TRY(check_array(gpu, points->coords, coords, word, "coords"));
    NZ_TRY(check_array(gpu, points->values, points->capacity, sample, "values"));
    NZ_TRY(check_array(gpu, points->count, 1, word, "count"));
    NZ_TRY(check_array(gpu, points->bound, points->bound != NULL, sizeof(float), "bound"));
    return check_array(gpu, points->total, points->total != NULL, word, "total");
}

nz_status nz_check_stream(const nz_gpu *gpu, CUstream stream)
{
    int capture = 0;
    NZ_TRY(NZ_IN_CONTEXT(gpu, NZ_CU(cuStreamIsCapturing, stream, &capture)));
    /* A graph would replay one frame's settings and reference, out of turn with other jobs. */
    return capture ? nz_fail(NZ_ERROR_ARGUMENT, "the stream is being captured into a graph; queue "
                                                "the compaction outside the capture")
                   : NZ_OK;
}
