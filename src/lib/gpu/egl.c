#include "lib/base/error.h"
#include "lib/base/view.h"
#include "lib/gpu/gpu.h"

#include <nonzero/egl.h>
#include <stdlib.h>

struct nz_egl_registration {
    nz_gpu gpu; /* its own hold, since a buffer may outlive every compactor */
    CUgraphicsResource resource;
};

static nz_status take_frame(const CUeglFrame *frame, nz_image *image)
{
    const nz_format *format;
    NZ_TRY(nz_shape_check(&image->shape, &format));
    unsigned planes = 0;
    while (planes < NZ_MAX_PLANES && nz_format_rows(format, planes, 1))
        planes++;
    if (frame->plane_count < planes || planes > 3 || frame->height < image->shape.height)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "the EGL image has %u planes of %u rows, which cannot hold the %s frame",
                       frame->plane_count, frame->height, format->name);
    bool in_arrays = frame->frame_type == CU_EGL_FRAME_TYPE_ARRAY;
    for (unsigned plane = 0; plane < planes; plane++) {
        image->planes[plane] = frame->planes[plane];
        if (in_arrays || plane == 0)
            image->strides[plane] = in_arrays ? 0 : frame->pitch;
    }
    image->shape.flags &= ~(uint32_t)NZ_SHAPE_ON_GPU;
    image->shape.flags |= in_arrays ? NZ_SHAPE_CUDA_ARRAYS : NZ_SHAPE_ON_DEVICE;
    image->flags |= NZ_IMAGE_REGISTERED;
    return NZ_OK;
}

static nz_status register_in_context(void *egl_image, nz_image *image, nz_egl_registration *made)
{
    if (!nz_cu.cuGraphicsEGLRegisterImage || !nz_cu.cuGraphicsResourceGetMappedEglFrame ||
        !nz_cu.cuGraphicsUnregisterResource)
        return nz_fail(NZ_ERROR_UNAVAILABLE, "this CUDA driver cannot register EGL images");
    CUgraphicsResource resource = NULL;
    CUeglFrame frame = {0};
    /* With no flags: the one for reading alone failed on L4T 32.2. */
    NZ_TRY(NZ_CU(cuGraphicsEGLRegisterImage, &resource, egl_image, 0));
    made->resource = resource;
    NZ_TRY(NZ_CU(cuGraphicsResourceGetMappedEglFrame, &frame, resource, 0, 0));
    return take_frame(&frame, image);
}

nz_status nz_egl_register(void *egl_image, nz_image *image, nz_egl_registration **registration)
{
    NZ_REQUIRE(registration);
    *registration = NULL;
    NZ_REQUIRE(egl_image);
    NZ_REQUIRE(image);
    nz_egl_registration *made = calloc(1, sizeof *made);
    if (!made)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for an EGL image's registration");
    nz_status status = nz_gpu_open(NULL, &made->gpu);
    if (status == NZ_OK)
        status = NZ_IN_CONTEXT(&made->gpu, register_in_context(egl_image, image, made));
    if (status == NZ_OK)
        *registration = made;
    else
        nz_egl_unregister(made);
    return status;
}

void nz_egl_unregister(nz_egl_registration *registration)
{
    if (!registration)
        return;
    if (registration->resource && nz_gpu_enter_quietly(&registration->gpu)) {
        nz_cu.cuGraphicsUnregisterResource(registration->resource);
        nz_gpu_leave_quietly();
    }
    nz_gpu_close(&registration->gpu);
    free(registration);
}
