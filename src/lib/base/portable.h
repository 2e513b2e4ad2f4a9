/* What code needs to compile as C11, under nvcc, and under NVRTC, which has no standard headers. */
#pragma once

#ifdef __CUDACC_RTC__
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned long uintptr_t;
#else
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#endif

#define NZ_UNUSED __attribute__((unused))

#ifdef __CUDACC__
#define NZ_INLINE static __device__ __forceinline__
#define NZ_ROLLED _Pragma("unroll 1") /* before a loop that is not worth its copies */
#define NZ_UNROLLED _Pragma("unroll") /* or whose index would move an array out of registers */
#else
#define NZ_INLINE static inline __attribute__((always_inline, unused))
#define NZ_ROLLED
#define NZ_UNROLLED
#endif
