/* A hold on device 0: its primary context, one module of kernels, and a stream. */
#pragma once

#include "lib/gpu/driver.h"

typedef struct nz_gpu {
    CUdevice device;
    CUcontext context; /* the primary one, shared with TensorRT and the runtime API */
    CUmodule module;
    CUstream stream; /* does not synchronise with the NULL stream */
    CUevent done;    /* for nz_gpu_wait() */
    char name[96];
    int capability; /* 53 for sm_53 */
    int multiprocessors;
    bool integrated;
    bool concurrent_managed; /* the CPU may touch managed memory while a kernel uses it */
} nz_gpu;

/* Fills in the device and what describes it. It makes no context, and leaves nothing to close. */
nz_status nz_gpu_identify(nz_gpu *gpu);

/*
 * `kernels` is an embedded image, or NULL to hold the context alone. Any failure is
 * NZ_ERROR_UNAVAILABLE, and leaves nothing open.
 */
nz_status nz_gpu_open(const unsigned char *kernels, nz_gpu *gpu);
void nz_gpu_close(nz_gpu *gpu);

/* Driver calls need the context on their thread, and the caller's own back afterwards. */
#define NZ_IN_CONTEXT(gpu, work)                                                                   \
    __extension__({                                                                                \
        nz_status entered_ = NZ_CU(cuCtxPushCurrent, (gpu)->context);                              \
        entered_ == NZ_OK ? nz_gpu_leave(work) : entered_;                                         \
    })
nz_status nz_gpu_leave(nz_status status);

/* For clean-up, which must not replace the message of the failure that led to it. */
bool nz_gpu_enter_quietly(const nz_gpu *gpu);
void nz_gpu_leave_quietly(void);

/* Every kernel takes one struct by value. Needs the context. */
nz_status nz_gpu_launch(CUfunction kernel, uint32_t blocks, uint32_t threads, void *argument,
                        CUstream stream);

/* An event for which a thread waits asleep. Sets `*event` only if it succeeds. Needs the context.
 */
nz_status nz_gpu_make_event(CUevent *event);

/* Waits for the stream asleep, where a plain wait may spin. One thread at a time, in the context.
 */
nz_status nz_gpu_wait(const nz_gpu *gpu);

/* Copies to device memory, and waits. Takes the context itself. */
nz_status nz_gpu_upload(const nz_gpu *gpu, uint8_t *to, const void *from, size_t bytes);

/* Refuses a first or last byte that would make a kernel fault. Takes the context itself. */
nz_status nz_gpu_check_span(const nz_gpu *gpu, const void *first, const void *last,
                            const char *what);

static inline CUdeviceptr nz_address_of(const void *pointer)
{
    return (uintptr_t)pointer;
}

static inline uint8_t *nz_pointer_to(CUdeviceptr address)
{
    return (uint8_t *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}
