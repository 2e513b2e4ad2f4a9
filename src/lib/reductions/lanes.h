/*
 * Arithmetic on as many floats as one instruction takes: a vector on the CPU, a single one in a
 * kernel. Formulas are written once on top of it. Every operation is correctly rounded.
 */
#pragma once

#include "lib/reductions/vector3.h"

#if defined(__cplusplus)
typedef float nz_floats;
typedef int32_t nz_ints;

#define nz_all(value) (value)
#define nz_fma(a, b, c) fmaf(a, b, c)
#define nz_sqrt(a) sqrtf(a)
/* Two additions cost a GPU less than its rounding instruction. Exact below 2^22. */
#define nz_round(a) ((a) + 12582912.0F - 12582912.0F)
#define nz_float_bits(a) __float_as_int(a)
#define nz_bits_float(a) __int_as_float(a)
#define nz_to_floats(a) ((float)(a))

#else
#if defined(__x86_64__)
#include <immintrin.h>
#define NZ_LANES 8
#else
#include <arm_neon.h>
#define NZ_LANES 4
#endif
typedef float nz_floats __attribute__((vector_size(4 * NZ_LANES)));
typedef int32_t nz_ints __attribute__((vector_size(4 * NZ_LANES)));
typedef uint32_t nz_words __attribute__((vector_size(4 * NZ_LANES)));
typedef int16_t nz_shorts __attribute__((vector_size(4 * NZ_LANES)));
typedef double nz_doubles __attribute__((vector_size(4 * NZ_LANES)));

#define nz_float_bits(a) ((nz_ints)(a))
#define nz_bits_float(a) ((nz_floats)(a))

#if defined(__x86_64__)
#define nz_all(value) _mm256_set1_ps(value)
#define nz_fma(a, b, c) _mm256_fmadd_ps(a, b, c)
#define nz_sqrt(a) _mm256_sqrt_ps(a)
#define nz_round(a) _mm256_round_ps(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)
#define nz_to_floats(a) _mm256_cvtepi32_ps((__m256i)(a))
#define nz_least_words(a, b) ((nz_words)_mm256_min_epu32((__m256i)(a), (__m256i)(b)))
#define nz_least_halves(a, b) ((nz_words)_mm256_min_epu16((__m256i)(a), (__m256i)(b)))
#define nz_most_halves(a, b) ((nz_words)_mm256_max_epu16((__m256i)(a), (__m256i)(b)))
#define nz_low_halves(a, b)                                                                        \
    ((nz_shorts)_mm256_blend_epi16((__m256i)(a), (__m256i)((b) << 16), 0xaa))
#define nz_square_high(a) ((nz_shorts)_mm256_mulhi_epi16((__m256i)(a), (__m256i)(a)))
#define nz_add_saturated(a, b) ((nz_shorts)_mm256_adds_epi16((__m256i)(a), (__m256i)(b)))
#define nz_any_half_below(a, b)                                                                    \
    (!_mm256_testz_si256(_mm256_subs_epu16((__m256i)(b), (__m256i)(a)), _mm256_set1_epi16(-1)))
#define nz_any(flags) (_mm256_movemask_ps((__m256)(flags)) != 0)
#define nz_widen_low(a) _mm256_cvtps_pd(_mm256_castps256_ps128(a))
#define nz_widen_high(a) _mm256_cvtps_pd(_mm256_extractf128_ps(a, 1))
#else
#define nz_all(value) ((nz_floats)vdupq_n_f32(value))
#define nz_fma(a, b, c) ((nz_floats)vfmaq_f32((float32x4_t)(c), (float32x4_t)(a), (float32x4_t)(b)))
#define nz_sqrt(a) ((nz_floats)vsqrtq_f32((float32x4_t)(a)))
#define nz_round(a) ((nz_floats)vrndnq_f32((float32x4_t)(a)))
#define nz_to_floats(a) ((nz_floats)vcvtq_f32_s32((int32x4_t)(a)))
#define nz_least_words(a, b) ((nz_words)vminq_u32((uint32x4_t)(a), (uint32x4_t)(b)))
#define nz_least_halves(a, b) ((nz_words)vminq_u16((uint16x8_t)(a), (uint16x8_t)(b)))
#define nz_most_halves(a, b) ((nz_words)vmaxq_u16((uint16x8_t)(a), (uint16x8_t)(b)))
#define nz_low_halves(a, b) ((nz_shorts)vtrn1q_s16((int16x8_t)(a), (int16x8_t)(b)))
#define nz_square_high(a) ((nz_shorts)vqdmulhq_s16((int16x8_t)(a), (int16x8_t)(a)) >> 1)
#define nz_add_saturated(a, b) ((nz_shorts)vqaddq_s16((int16x8_t)(a), (int16x8_t)(b)))
#define nz_any_half_below(a, b) (vmaxvq_u16(vcltq_u16((uint16x8_t)(a), (uint16x8_t)(b))) != 0)
#define nz_any(flags) (vmaxvq_u32((uint32x4_t)(flags)) != 0)
#define nz_widen_low(a) ((nz_doubles)vcvt_f64_f32(vget_low_f32((float32x4_t)(a))))
#define nz_widen_high(a) ((nz_doubles)vcvt_high_f64_f32((float32x4_t)(a)))
#endif
#endif
