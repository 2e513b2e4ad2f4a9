/* The part of CUDA C++ that the kernels use, for the host's compiler. */
#ifndef NZ_TESTS_DRIVER_CUDA_SHIM_HPP
#define NZ_TESTS_DRIVER_CUDA_SHIM_HPP

#include "grid.h"

#include <math.h>
#include <string.h>

#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ thread_local

/* As on a GPU, a misaligned vector is an error, which UBSan reports. */
struct alignas(8) uint2 {
    unsigned x, y;
};
struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

inline uint2 make_uint2(unsigned x, unsigned y)
{
    return {x, y};
}

inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w)
{
    return {x, y, z, w};
}

inline void __syncthreads()
{
    block_barrier();
}

inline void __syncwarp(unsigned mask = UINT32_MAX)
{
    warp_exchange(mask, 0);
}

inline void __threadfence()
{
}

inline unsigned __ballot_sync(unsigned mask, int predicate)
{
    return warp_exchange(mask, predicate != 0)->ballot;
}

inline int __any_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, predicate) != 0;
}

inline int __all_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, predicate) == mask;
}

/* A source outside the warp gives the caller's own value. */
template <class T> inline T shuffle_from(unsigned mask, T value, unsigned source)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    const warp_values *values = warp_exchange(mask, bits);
    if (source < WARP_LANES)
        memcpy(&value, &values->of_lane[source], sizeof value);
    return value;
}

template <class T> inline T __shfl_sync(unsigned mask, T value, unsigned source)
{
    return shuffle_from(mask, value, source % WARP_LANES);
}

template <class T> inline T __shfl_up_sync(unsigned mask, T value, unsigned distance)
{
    return shuffle_from(mask, value, threadIdx.x % WARP_LANES - distance);
}

template <class T> inline T __shfl_down_sync(unsigned mask, T value, unsigned distance)
{
    return shuffle_from(mask, value, threadIdx.x % WARP_LANES + distance);
}

template <class T> inline T __shfl_xor_sync(unsigned mask, T value, unsigned lane_bits)
{
    return shuffle_from(mask, value, (threadIdx.x % WARP_LANES) ^ lane_bits);
}

template <class T> inline T __ldg(const T *address)
{
    return *address;
}

/* No other thread runs between two waits, so plain operations are atomic. */
template <class T, class Value> inline T atomicExch(T *address, Value value)
{
    T old = *address;
    *address = value;
    return old;
}

template <class T, class Value> inline T atomicAdd(T *address, Value value)
{
    return atomicExch(address, *address + value);
}

template <class T, class Value> inline T atomicAnd(T *address, Value value)
{
    return atomicExch(address, *address & value);
}

inline int __popc(unsigned bits)
{
    return __builtin_popcount(bits);
}

inline int __ffs(int bits)
{
    return __builtin_ffs(bits);
}

inline int __clz(int bits)
{
    return bits ? __builtin_clz(bits) : 32;
}

inline unsigned __brev(unsigned bits)
{
    bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    return __builtin_bswap32((bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f));
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    uint64_t bytes = (uint64_t)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (unsigned)(bytes >> (selector >> 4 * i & 7) * 8 & 0xff) << 8 * i;
    return result;
}

inline unsigned __umulhi(unsigned a, unsigned b)
{
    return (unsigned)((uint64_t)a * b >> 32);
}

inline int __float_as_int(float value)
{
    int bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

inline float __int_as_float(int bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <class A, class B> inline auto min(A a, B b) -> decltype(a + b)
{
    using Common = decltype(a + b);
    return Common(a) < Common(b) ? Common(a) : Common(b);
}

template <class A, class B> inline auto max(A a, B b) -> decltype(a + b)
{
    using Common = decltype(a + b);
    return Common(a) > Common(b) ? Common(a) : Common(b);
}

/* Makes a kernel known to cuModuleGetFunction(). ListKernels.cmake writes the uses. */
template <class Arguments> Arguments arguments_of(void (*kernel)(Arguments));

#define REGISTER_KERNEL(name, max_threads, ...)                                                    \
    __attribute__((constructor)) static void register_##name()                                     \
    {                                                                                              \
        using Arguments = decltype(arguments_of(name));                                            \
        auto run = [](const void *arguments) {                                                     \
            name(*static_cast<const Arguments *>(arguments));                                      \
        };                                                                                         \
        static kernel_entry entry = {#name, run, sizeof(Arguments), max_threads, nullptr};         \
        register_kernel(&entry);                                                                   \
    }

#endif
