/* The part of the CUDA driver API that we use, loaded at run time. All of it is in CUDA 10.2. */
#pragma once

#include <nonzero/status.h>

typedef int CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUgraphicsResource_st *CUgraphicsResource;

/* CUDA_MEMCPY2D is two of these, and then the size. */
typedef struct nz_copy_side {
    size_t x_bytes, y;
    int memory_type;
    const void *host;
    CUdeviceptr device;
    const void *array;
    size_t pitch;
} nz_copy_side;

typedef struct nz_copy_2d {
    nz_copy_side from, to;
    size_t row_bytes, rows;
} nz_copy_2d;

typedef struct CUeglFrame {
    void *planes[3];
    unsigned width, height, depth, pitch, plane_count, channels;
    int frame_type, color_format, array_format;
} CUeglFrame;

enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_INVALID_VALUE = 1,
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_INVALID_IMAGE = 200,
    CUDA_ERROR_NO_BINARY_FOR_GPU = 209,
    CUDA_ERROR_INVALID_PTX = 218,
    CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,
    CUDA_ERROR_ILLEGAL_ADDRESS = 700,
    CUDA_ERROR_LAUNCH_TIMEOUT = 702,
    CUDA_ERROR_HARDWARE_STACK_ERROR = 714,
    CUDA_ERROR_LAUNCH_FAILED = 719,

    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_INTEGRATED = 18,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS = 89,

    CU_POINTER_ATTRIBUTE_DEVICE_POINTER = 3,
    CU_STREAM_NON_BLOCKING = 1,
    CU_EVENT_BLOCKING_SYNC = 1,
    CU_EVENT_DISABLE_TIMING = 2,
    CU_MEM_ATTACH_HOST = 2,
    CU_MEM_ATTACH_SINGLE = 4,
    CU_MEMHOSTALLOC_DEVICEMAP = 2,
    CU_MEMORYTYPE_DEVICE = 2,
    CU_MEMORYTYPE_ARRAY = 3,
    CU_EGL_FRAME_TYPE_ARRAY = 0,
};

/* X(name, suffix of the exported symbol, parameters). Newer suffixes may change a signature. */
#define NZ_DRIVER_FUNCTIONS(X)                                                                     \
    X(cuInit, "", (unsigned flags))                                                                \
    X(cuDriverGetVersion, "", (int *version))                                                      \
    X(cuGetErrorName, "", (CUresult error, const char **name))                                     \
    X(cuDeviceGet, "", (CUdevice * device, int ordinal))                                           \
    X(cuDeviceGetName, "", (char *name, int size, CUdevice device))                                \
    X(cuDeviceGetAttribute, "", (int *value, int attribute, CUdevice device))                      \
    X(cuDevicePrimaryCtxRetain, "", (CUcontext * context, CUdevice device))                        \
    X(cuDevicePrimaryCtxRelease, "", (CUdevice device))                                            \
    X(cuCtxPushCurrent, "_v2", (CUcontext context))                                                \
    X(cuCtxPopCurrent, "_v2", (CUcontext * context))                                               \
    X(cuModuleLoadData, "", (CUmodule * module, const void *image))                                \
    X(cuModuleUnload, "", (CUmodule module))                                                       \
    X(cuModuleGetFunction, "", (CUfunction * function, CUmodule module, const char *name))         \
    X(cuMemGetInfo, "_v2", (size_t * free_bytes, size_t * total_bytes))                            \
    X(cuMemAlloc, "_v2", (CUdeviceptr * address, size_t bytes))                                    \
    X(cuMemAllocManaged, "", (CUdeviceptr * address, size_t bytes, unsigned flags))                \
    X(cuMemFree, "_v2", (CUdeviceptr address))                                                     \
    X(cuMemHostAlloc, "", (void **address, size_t bytes, unsigned flags))                          \
    X(cuMemHostGetDevicePointer, "_v2", (CUdeviceptr * address, void *host, unsigned flags))       \
    X(cuMemFreeHost, "", (void *address))                                                          \
    X(cuPointerGetAttribute, "", (void *value, int attribute, CUdeviceptr address))                \
    X(cuMemcpyHtoDAsync, "_v2", (CUdeviceptr to, const void *from, size_t bytes, CUstream stream)) \
    X(cuMemcpyDtoHAsync, "_v2", (void *to, CUdeviceptr from, size_t bytes, CUstream stream))       \
    X(cuMemcpyDtoDAsync, "_v2", (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)) \
    X(cuMemcpy2DAsync, "_v2", (const nz_copy_2d *copy, CUstream stream))                           \
    X(cuMemsetD8Async, "", (CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream))   \
    X(cuStreamCreate, "", (CUstream * stream, unsigned flags))                                     \
    X(cuStreamDestroy, "_v2", (CUstream stream))                                                   \
    X(cuStreamSynchronize, "", (CUstream stream))                                                  \
    X(cuStreamIsCapturing, "", (CUstream stream, int *status))                                     \
    X(cuStreamWaitEvent, "", (CUstream stream, CUevent event, unsigned flags))                     \
    X(cuStreamAttachMemAsync, "",                                                                  \
      (CUstream stream, CUdeviceptr address, size_t bytes, unsigned flags))                        \
    X(cuEventCreate, "", (CUevent * event, unsigned flags))                                        \
    X(cuEventDestroy, "_v2", (CUevent event))                                                      \
    X(cuEventRecord, "", (CUevent event, CUstream stream))                                         \
    X(cuEventSynchronize, "", (CUevent event))                                                     \
    X(cuLaunchKernel, "",                                                                          \
      (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,   \
       unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,                 \
       void **arguments, void **extra))

/* A driver may lack these, which leaves them NULL. */
#define NZ_EGL_FUNCTIONS(X)                                                                        \
    X(cuGraphicsEGLRegisterImage, "",                                                              \
      (CUgraphicsResource * resource, void *image, unsigned flags))                                \
    X(cuGraphicsResourceGetMappedEglFrame, "",                                                     \
      (CUeglFrame * frame, CUgraphicsResource resource, unsigned index, unsigned level))           \
    X(cuGraphicsUnregisterResource, "", (CUgraphicsResource resource))

typedef struct nz_driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a name and a parameter list
#define NZ_DRIVER_MEMBER(name, suffix, parameters) CUresult(*name) parameters;
    NZ_DRIVER_FUNCTIONS(NZ_DRIVER_MEMBER)
    NZ_EGL_FUNCTIONS(NZ_DRIVER_MEMBER)
#undef NZ_DRIVER_MEMBER
} nz_driver;

/* Filled in by the first nz_driver_find() that succeeds, and constant from then on. */
extern nz_driver nz_cu;

/* Opens libcuda.so.1, and calls nothing in it. Safe from any thread. */
nz_status nz_driver_find(void);

/* Opens it and initialises it. Safe from any thread. */
nz_status nz_driver_load(void);

/* Whether that last succeeded, so that the machine has a GPU. */
bool nz_driver_has_started(void);

/* Whether it last found no libcuda.so.1 at all, as against a driver or a device that failed. */
bool nz_driver_is_absent(void);

/* Turns a driver result into a status, with a message that names the call and the remedy. */
nz_status nz_driver_check(CUresult result, const char *call);

#define NZ_CU(function, ...) nz_driver_check(nz_cu.function(__VA_ARGS__), #function)
