#include "lib/gpu/gpu.h"

#include "lib/base/error.h"

#include <stdatomic.h>

nz_status nz_gpu_leave(nz_status status)
{
    CUcontext popped;
    CUresult result = nz_cu.cuCtxPopCurrent(&popped);
    return status != NZ_OK ? status : nz_driver_check(result, "cuCtxPopCurrent");
}

bool nz_gpu_enter_quietly(const nz_gpu *gpu)
{
    return nz_cu.cuCtxPushCurrent(gpu->context) == CUDA_SUCCESS;
}

void nz_gpu_leave_quietly(void)
{
    CUcontext popped;
    nz_cu.cuCtxPopCurrent(&popped);
}

nz_status nz_gpu_identify(nz_gpu *gpu)
{
    int major = 0, minor = 0, integrated = 0, concurrent = 0;
    const struct {
        int *value;
        int attribute;
    } questions[] = {
        {&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {&gpu->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED},
        {&concurrent, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS},
    };
    NZ_TRY(nz_driver_load());
    NZ_TRY(NZ_CU(cuDeviceGet, &gpu->device, 0));
    NZ_TRY(NZ_CU(cuDeviceGetName, gpu->name, sizeof gpu->name, gpu->device));
    for (size_t i = 0; i < sizeof questions / sizeof questions[0]; i++)
        NZ_TRY(
            NZ_CU(cuDeviceGetAttribute, questions[i].value, questions[i].attribute, gpu->device));
    gpu->capability = major * 10 + minor;
    gpu->integrated = integrated;
    gpu->concurrent_managed = concurrent;
    return NZ_OK;
}

static nz_status load_kernels(const unsigned char *kernels, nz_gpu *gpu)
{
    CUmodule module = NULL;
    CUresult result = nz_cu.cuModuleLoadData(&module, kernels);
    if (result != CUDA_SUCCESS && !kernels[0])
        return nz_fail(NZ_ERROR_UNAVAILABLE,
                       "this build has no kernels; install the CUDA toolkit and build again");
    NZ_TRY(nz_driver_check(result, "cuModuleLoadData"));
    gpu->module = module;
    CUstream stream = NULL;
    NZ_TRY(NZ_CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING));
    gpu->stream = stream;
    return nz_gpu_make_event(&gpu->done);
}

static nz_status open_gpu(const unsigned char *kernels, nz_gpu *gpu)
{
    NZ_TRY(nz_gpu_identify(gpu));
    CUcontext context = NULL;
    NZ_TRY(NZ_CU(cuDevicePrimaryCtxRetain, &context, gpu->device));
    gpu->context = context;
    return kernels ? NZ_IN_CONTEXT(gpu, load_kernels(kernels, gpu)) : NZ_OK;
}

nz_status nz_gpu_open(const unsigned char *kernels, nz_gpu *gpu)
{
    *gpu = (nz_gpu){0};
    if (open_gpu(kernels, gpu) == NZ_OK)
        return NZ_OK;
    nz_gpu_close(gpu);
    return nz_fail(NZ_ERROR_UNAVAILABLE, "CUDA is unavailable: %s", nz_last_error());
}

void nz_gpu_close(nz_gpu *gpu)
{
    if (!gpu->context)
        return;
    if (nz_gpu_enter_quietly(gpu)) {
        if (gpu->done)
            nz_cu.cuEventDestroy(gpu->done);
        if (gpu->stream)
            nz_cu.cuStreamDestroy(gpu->stream);
        if (gpu->module)
            nz_cu.cuModuleUnload(gpu->module);
        nz_gpu_leave_quietly();
    }
    /*
     * Once CUDA has worked, one reference stays for good, as with the CUDA runtime. The last
     * release would destroy the context, and each new frame size would pay for making it again.
     */
    static atomic_flag keeps_context = ATOMIC_FLAG_INIT;
    if (!gpu->stream || atomic_flag_test_and_set(&keeps_context))
        nz_cu.cuDevicePrimaryCtxRelease(gpu->device);
    *gpu = (nz_gpu){0};
}

nz_status nz_gpu_launch(CUfunction kernel, uint32_t blocks, uint32_t threads, void *argument,
                        CUstream stream)
{
    return NZ_CU(cuLaunchKernel, kernel, blocks, 1, 1, threads, 1, 1, 0, stream, &argument, NULL);
}

nz_status nz_gpu_make_event(CUevent *event)
{
    CUevent made = NULL;
    NZ_TRY(NZ_CU(cuEventCreate, &made, CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC));
    *event = made;
    return NZ_OK;
}

nz_status nz_gpu_wait(const nz_gpu *gpu)
{
    NZ_TRY(NZ_CU(cuEventRecord, gpu->done, gpu->stream));
    NZ_TRY(NZ_CU(cuEventSynchronize, gpu->done));
    /* This returns at once, and only it tells a Jetson that the stream's memory is free. */
    return NZ_CU(cuStreamSynchronize, gpu->stream);
}

nz_status nz_gpu_upload(const nz_gpu *gpu, uint8_t *to, const void *from, size_t bytes)
{
    NZ_TRY(
        NZ_IN_CONTEXT(gpu, NZ_CU(cuMemcpyHtoDAsync, nz_address_of(to), from, bytes, gpu->stream)));
    return NZ_IN_CONTEXT(gpu, NZ_CU(cuStreamSynchronize, gpu->stream));
}

static nz_status check_pointer(const void *pointer, const char *what)
{
    CUdeviceptr address = 0;
    CUresult result = nz_cu.cuPointerGetAttribute(&address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                                  nz_address_of(pointer));
    if (result != CUDA_ERROR_INVALID_VALUE)
        NZ_TRY(nz_driver_check(result, "cuPointerGetAttribute"));
    if (!pointer || address != nz_address_of(pointer))
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "%s reaches %p, which is not device memory; check its pointer and size",
                       what, pointer);
    return NZ_OK;
}

nz_status nz_gpu_check_span(const nz_gpu *gpu, const void *first, const void *last,
                            const char *what)
{
    NZ_TRY(NZ_IN_CONTEXT(gpu, check_pointer(first, what)));
    return NZ_IN_CONTEXT(gpu, check_pointer(last, what));
}
