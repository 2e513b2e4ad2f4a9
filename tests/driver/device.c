/* The device and its primary context. */
#include "state.h"

#include <stdio.h>

static struct CUctx_st {
    long references;
} primary;

static _Thread_local long pushes;

bool context_is_current(void)
{
    return pushes > 0 && primary.references > 0;
}

CUresult cuInit(unsigned flags)
{
    ENTER(NEEDS_NOTHING);
    return flags ? INVALID_VALUE : model->init_result;
}

CUresult cuDriverGetVersion(int *version)
{
    ENTER(NEEDS_NOTHING);
    *version = model->driver_version;
    return CUDA_SUCCESS;
}

/* Never made to fail, since it only words another failure. */
CUresult cuGetErrorName(CUresult error, const char **name)
{
    static const char *const names[] = {
        [CUDA_SUCCESS] = "CUDA_SUCCESS",
        [INVALID_VALUE] = "CUDA_ERROR_INVALID_VALUE",
        [CUDA_ERROR_OUT_OF_MEMORY] = "CUDA_ERROR_OUT_OF_MEMORY",
        [NO_DEVICE] = "CUDA_ERROR_NO_DEVICE",
        [INVALID_DEVICE] = "CUDA_ERROR_INVALID_DEVICE",
        [NO_BINARY_FOR_GPU] = "CUDA_ERROR_NO_BINARY_FOR_GPU",
        [NOT_FOUND] = "CUDA_ERROR_NOT_FOUND",
        [CUDA_ERROR_ILLEGAL_ADDRESS] = "CUDA_ERROR_ILLEGAL_ADDRESS",
        [CUDA_ERROR_LAUNCH_TIMEOUT] = "CUDA_ERROR_LAUNCH_TIMEOUT",
        [CUDA_ERROR_LAUNCH_FAILED] = "CUDA_ERROR_LAUNCH_FAILED",
        [UNKNOWN] = "CUDA_ERROR_UNKNOWN",
    };
    *name = error >= 0 && error <= UNKNOWN ? names[error] : NULL;
    return *name ? CUDA_SUCCESS : INVALID_VALUE;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER(NEEDS_NOTHING);
    *device = 0;
    return ordinal ? INVALID_DEVICE : model->init_result;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    ENTER(NEEDS_NOTHING);
    snprintf(name, (size_t)size, "%s", model->name);
    return device ? INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, int attribute, CUdevice device)
{
    ENTER(NEEDS_NOTHING);
    if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
        *value = model->multiprocessors;
    else if (attribute == CU_DEVICE_ATTRIBUTE_INTEGRATED)
        *value = model->integrated;
    else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        *value = model->major;
    else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
        *value = model->minor;
    else if (attribute == CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)
        *value = model->concurrent_managed_access;
    else
        finding("unsupported", "device attribute %d", attribute);
    return device ? INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER(NEEDS_NOTHING);
    if (device)
        return INVALID_DEVICE;
    live_objects += primary.references++ > 0;
    *context = &primary;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    BEGIN(NEEDS_NOTHING);
    if (device || primary.references == 0)
        finding("context", "a context was released more often than it was retained");
    live_objects -= --primary.references > 0;
    return result;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    ENTER(NEEDS_NOTHING);
    if (context != &primary || primary.references == 0)
        finding("context", "a context that is not retained was pushed");
    pushes++;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    BEGIN(NEEDS_NOTHING);
    if (pushes == 0)
        finding("context", "a context was popped more often than it was pushed");
    pushes--;
    if (context)
        *context = &primary;
    return result;
}
