#include "lib/gpu/driver.h"

#include "lib/base/error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define OLDEST_DRIVER 10020

nz_driver nz_cu;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_started, is_absent;

static const char *remedy_for(CUresult result)
{
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return "; the GPU is out of memory: free some, or plan for less";
    if (result == CUDA_ERROR_INVALID_IMAGE || result == CUDA_ERROR_NO_BINARY_FOR_GPU ||
        result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        return "; build with the CUDA toolkit that matches the driver and the GPU";
    if (result == CUDA_ERROR_LAUNCH_TIMEOUT)
        return "; a kernel in this process timed out, and CUDA is lost until it restarts";
    if (result == CUDA_ERROR_ILLEGAL_ADDRESS)
        return "; a kernel in this process used an illegal address, and CUDA is lost until it "
               "restarts";
    if (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED)
        return "; a kernel in this process failed, and CUDA is lost until it restarts";
    return "; 'nonzero doctor' checks the driver, and backend=cpu does without it";
}

nz_status nz_driver_check(CUresult result, const char *call)
{
    if (result == CUDA_SUCCESS)
        return NZ_OK;
    const char *name = NULL;
    if (nz_cu.cuGetErrorName(result, &name) != CUDA_SUCCESS || !name)
        name = "an unknown error";
    return nz_fail(result == CUDA_ERROR_OUT_OF_MEMORY ? NZ_ERROR_MEMORY : NZ_ERROR_DEVICE,
                   "%s failed with %s (%d)%s", call, name, result, remedy_for(result));
}

static nz_status find_functions(void *library)
{
    const struct {
        const char *symbol;
        void *member;
        bool is_optional;
    } functions[] = {
#define NZ_DRIVER_ENTRY(name, suffix, parameters) {#name suffix, &nz_cu.name},
        NZ_DRIVER_FUNCTIONS(NZ_DRIVER_ENTRY)
#undef NZ_DRIVER_ENTRY
#define NZ_EGL_ENTRY(name, suffix, parameters) {#name suffix, &nz_cu.name, true},
            NZ_EGL_FUNCTIONS(NZ_EGL_ENTRY)
#undef NZ_EGL_ENTRY
    };
    for (size_t i = 0; i < sizeof functions / sizeof functions[0]; i++) {
        void *address = dlsym(library, functions[i].symbol);
        if (!address && !functions[i].is_optional)
            return nz_fail(NZ_ERROR_UNAVAILABLE,
                           "libcuda.so.1 lacks %s; install a driver for CUDA 10.2 or later",
                           functions[i].symbol);
        memcpy(functions[i].member, &address, sizeof address);
    }
    return NZ_OK;
}

static nz_status open_library(void)
{
    /* Never closed: the driver starts threads of its own. */
    static void *library;
    if (!library) {
        void *opened = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
        is_absent = !opened;
        if (is_absent)
            return nz_fail(NZ_ERROR_UNAVAILABLE, "there is no NVIDIA driver (%s)", dlerror());
        NZ_TRY(find_functions(opened));
        library = opened;
    }
    return NZ_OK;
}

nz_status nz_driver_find(void)
{
    pthread_mutex_lock(&lock);
    nz_status status = open_library();
    pthread_mutex_unlock(&lock);
    return status;
}

static nz_status load(void)
{
    NZ_TRY(open_library());
    int version = 0;
    NZ_TRY(NZ_CU(cuDriverGetVersion, &version));
    if (version < OLDEST_DRIVER)
        return nz_fail(NZ_ERROR_UNAVAILABLE,
                       "the driver is for CUDA %d.%d; install one for 10.2 or later",
                       version / 1000, version % 1000 / 10);
    return NZ_CU(cuInit, 0);
}

nz_status nz_driver_load(void)
{
    pthread_mutex_lock(&lock);
    nz_status status = load();
    has_started = status == NZ_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

bool nz_driver_has_started(void)
{
    return has_started;
}

bool nz_driver_is_absent(void)
{
    return is_absent;
}
