/* The operations of simd.h, in AVX2 and BMI. */
#pragma once

#include <immintrin.h>

NZ_INLINE nz_vector nz_excess(nz_vector a, nz_vector b, uint32_t size)
{
    return (nz_vector)(size == 1 ? _mm256_subs_epu8((__m256i)a, (__m256i)b)
                                 : _mm256_subs_epu16((__m256i)a, (__m256i)b));
}

NZ_INLINE nz_vector nz_high_product(nz_vector a, nz_vector b, uint32_t size)
{
    if (size == 2)
        return (nz_vector)_mm256_mulhi_epu16((__m256i)a, (__m256i)b);
    __m256i even = _mm256_mul_epu32((__m256i)a, (__m256i)b);
    __m256i odd =
        _mm256_mul_epu32(_mm256_srli_epi64((__m256i)a, 32), _mm256_srli_epi64((__m256i)b, 32));
    return (nz_vector)_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xaa);
}

NZ_INLINE nz_vector nz_scaled(nz_vector v, uint32_t gain, uint32_t size)
{
    __m256i factor = (__m256i)nz_splat(gain, 2), samples = (__m256i)v, zero = {0};
    if (size == 1) {
        nz_u16s first = (nz_u16s)_mm256_unpacklo_epi8(samples, zero) << (15 - NZ_EXPOSURE_BITS);
        nz_u16s second = (nz_u16s)_mm256_unpackhi_epi8(samples, zero) << (15 - NZ_EXPOSURE_BITS);
        return (nz_vector)_mm256_packus_epi16(_mm256_mulhrs_epi16((__m256i)first, factor),
                                              _mm256_mulhrs_epi16((__m256i)second, factor));
    }
    __m256i low = _mm256_mullo_epi16(samples, factor), high = _mm256_mulhi_epu16(samples, factor);
    nz_u32s first = (nz_u32s)_mm256_unpacklo_epi16(low, high) + NZ_UNIT_GAIN / 2;
    nz_u32s second = (nz_u32s)_mm256_unpackhi_epi16(low, high) + NZ_UNIT_GAIN / 2;
    return (nz_vector)_mm256_packus_epi32((__m256i)(first >> NZ_EXPOSURE_BITS),
                                          (__m256i)(second >> NZ_EXPOSURE_BITS));
}

NZ_INLINE nz_u16s nz_add_product(nz_u16s *low, nz_u16s whole, nz_u16s part, nz_u16s factor)
{
    nz_u16s start =
        *low + (nz_u16s)_mm256_mulhi_epi16((__m256i)part, (__m256i)factor) + (part * factor >> 15);
    *low = start + whole * factor;
    /* The sum carried if it fell, and a true comparison is -1. */
    return (nz_u16s)_mm256_mulhi_epi16((__m256i)whole, (__m256i)factor) -
           (nz_u16s)((nz_i16s)*low < (nz_i16s)start);
}

/* A lane's entry and that of the lane 16 further on, each at the start of a half. */
NZ_INLINE __m256i nz_two_entries(const void *table, const uint8_t *keys, size_t lane, bool is_split)
{
    size_t first = is_split ? lane + (lane & 8) : lane, second = first + (is_split ? 8 : 16);
    const __m128i *low = (const void *)((const uint64_t *)table + nz_read(keys + 2 * first, 2));
    const __m128i *high = (const void *)((const uint64_t *)table + nz_read(keys + 2 * second, 2));
    return _mm256_blend_epi32(_mm256_castsi128_si256(_mm_loadl_epi64(low)),
                              _mm256_broadcastq_epi64(_mm_loadl_epi64(high)), 0xf0);
}

/* Plain loads, since gathers are slower. Each round of interleaving doubles a field's length. */
NZ_INLINE void nz_look_up(nz_vector fields[8], const void *table, const uint8_t *keys,
                          bool is_split)
{
    __m256i fours[8], eights[8];
    for (size_t i = 0; i < 4; i++) {
        __m256i twos[2];
        for (size_t j = 0; j < 2; j++)
            twos[j] =
                _mm256_unpacklo_epi8(nz_two_entries(table, keys, 4 * i + 2 * j, is_split),
                                     nz_two_entries(table, keys, 4 * i + 2 * j + 1, is_split));
        fours[i] = _mm256_unpacklo_epi16(twos[0], twos[1]);
        fours[i + 4] = _mm256_unpackhi_epi16(twos[0], twos[1]);
    }
    for (size_t i = 0; i < 4; i++) {
        eights[i + i / 2 * 2] = _mm256_unpacklo_epi32(fours[2 * i], fours[2 * i + 1]);
        eights[i + i / 2 * 2 + 2] = _mm256_unpackhi_epi32(fours[2 * i], fours[2 * i + 1]);
    }
    for (size_t i = 0; i < 8; i += 2) {
        fields[i] = (nz_vector)_mm256_unpacklo_epi64(eights[i], eights[i + 1]);
        fields[i + 1] = (nz_vector)_mm256_unpackhi_epi64(eights[i], eights[i + 1]);
    }
}

NZ_INLINE __m256i nz_last_of_each_half(__m256i v, uint32_t size)
{
    return size == 2 ? _mm256_shuffle_epi8(v, _mm256_set1_epi16(0x0f0e))
                     : _mm256_shuffle_epi32(v, 0xff);
}

NZ_INLINE nz_vector nz_prefix_sums(nz_vector v, uint32_t size)
{
    __m256i sums = (__m256i)v;
    if (size == 2)
        sums = (__m256i)nz_sum(v, (nz_vector)_mm256_slli_si256(sums, 2), size);
    sums = (__m256i)nz_sum((nz_vector)sums, (nz_vector)_mm256_slli_si256(sums, 4), size);
    sums = (__m256i)nz_sum((nz_vector)sums, (nz_vector)_mm256_slli_si256(sums, 8), size);
    __m128i first_half = _mm256_castsi256_si128(nz_last_of_each_half(sums, size));
    return nz_sum((nz_vector)sums,
                  (nz_vector)_mm256_inserti128_si256(_mm256_setzero_si256(), first_half, 1), size);
}

NZ_INLINE nz_vector nz_last_lane(nz_vector v, uint32_t size)
{
    __m256i lasts = nz_last_of_each_half((__m256i)v, size);
    return (nz_vector)_mm256_permute2x128_si256(lasts, lasts, 0x11);
}

NZ_INLINE nz_vector nz_swap_bytes(nz_vector v)
{
    __m128i order = _mm_setr_epi8(1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14);
    return (nz_vector)_mm256_shuffle_epi8((__m256i)v, _mm256_broadcastsi128_si256(order));
}

/* Packing works on each half of a register, so what two or four registers gave is interleaved. */
NZ_INLINE nz_vector nz_unmix_2(__m256i packed)
{
    return (nz_vector)_mm256_permute4x64_epi64(packed, 0xd8);
}

NZ_INLINE nz_vector nz_unmix_4(__m256i packed)
{
    return (nz_vector)_mm256_permutevar8x32_epi32(packed,
                                                  _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

NZ_INLINE nz_vector nz_narrow_2(nz_vector a, nz_vector b)
{
    return nz_unmix_2(_mm256_packs_epi16((__m256i)a, (__m256i)b));
}

NZ_INLINE nz_vector nz_narrow_4(nz_vector a, nz_vector b, nz_vector c, nz_vector d)
{
    return nz_unmix_4(_mm256_packs_epi16(_mm256_packs_epi32((__m256i)a, (__m256i)b),
                                         _mm256_packs_epi32((__m256i)c, (__m256i)d)));
}

NZ_INLINE nz_u16s nz_widened(const uint8_t *at)
{
    return (nz_u16s)_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)at));
}

NZ_INLINE nz_vector nz_narrowed(nz_u16s a, nz_u16s b)
{
    return nz_unmix_2(_mm256_packus_epi16((__m256i)a, (__m256i)b));
}

NZ_INLINE __m256i nz_even_lanes(__m256i a, __m256i b, uint32_t size)
{
    if (size == 1) {
        __m256i low = _mm256_set1_epi16(0xff);
        return _mm256_packus_epi16(a & low, b & low);
    }
    __m256i low = _mm256_set1_epi32(0xffff);
    return _mm256_packus_epi32(a & low, b & low);
}

/* What the `part`th 16 bytes of each 48 give to nz_every(); zero elsewhere. */
NZ_INLINE __m256i nz_third(const uint8_t *at, size_t part, uint32_t size)
{
    __m128i bytes = _mm_setr_epi8(0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33, 36, 39, 42, 45);
    __m128i pairs = _mm_setr_epi8(0, 1, 6, 7, 12, 13, 18, 19, 24, 25, 30, 31, 36, 37, 42, 43);
    nz_i8s order = (nz_i8s)_mm256_broadcastsi128_si256(size == 1 ? bytes : pairs);
    order -= (nz_i8s)nz_splat(16 * (uint32_t)part, 1);
    __m128i low = _mm_loadu_si128((const void *)(at + 16 * part));
    __m128i high = _mm_loadu_si128((const void *)(at + 16 * part + 48));
    return _mm256_shuffle_epi8(_mm256_inserti128_si256(_mm256_castsi128_si256(low), high, 1),
                               (__m256i)(order | (order > 15)));
}

NZ_INLINE nz_vector nz_every(const uint8_t *at, uint32_t spacing, uint32_t size)
{
    if (spacing == 3)
        return (nz_vector)(nz_third(at, 0, size) | nz_third(at, 1, size) | nz_third(at, 2, size));
    __m256i front = nz_even_lanes((__m256i)nz_vector_at(at, 0), (__m256i)nz_vector_at(at, 1), size);
    if (spacing == 2)
        return nz_unmix_2(front);
    __m256i back = nz_even_lanes((__m256i)nz_vector_at(at, 2), (__m256i)nz_vector_at(at, 3), size);
    return nz_unmix_4(nz_even_lanes(front, back, size));
}

NZ_INLINE void nz_split_pairs(const uint8_t *at, nz_vector *evens, nz_vector *odds)
{
    __m256i order = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15));
    __m256i a = _mm256_shuffle_epi8((__m256i)nz_vector_at(at, 0), order);
    __m256i b = _mm256_shuffle_epi8((__m256i)nz_vector_at(at, 1), order);
    *evens = (nz_vector)_mm256_unpacklo_epi64(a, b);
    *odds = (nz_vector)_mm256_unpackhi_epi64(a, b);
}

NZ_INLINE nz_vector nz_split_order(nz_vector v)
{
    return nz_unmix_2((__m256i)v);
}

NZ_INLINE void nz_join_pairs(uint8_t *at, nz_vector evens, nz_vector odds)
{
    __m256i a = (__m256i)evens, b = (__m256i)odds;
    nz_store_vector(at, 0, (nz_vector)_mm256_unpacklo_epi8(a, b));
    nz_store_vector(at, 1, (nz_vector)_mm256_unpackhi_epi8(a, b));
}

NZ_INLINE void nz_split_pixels(const uint8_t *at, size_t step, nz_vector parts[4])
{
    __m128i threes = _mm_setr_epi8(0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11, 0, 0, 0, 0);
    __m128i fours = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    nz_vector order = (nz_vector)_mm256_broadcastsi128_si256(step == 3 ? threes : fours);
    __m256i v[4];
    for (size_t i = 0; i < 4; i++) {
        uint8_t early = step == 3 && i == 3 ? 4 : 0; /* so as to end with the last pixel */
        const uint8_t *from = at + 4 * step * i - early;
        v[i] = _mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128((const void *)from)),
                                       _mm_loadu_si128((const void *)(from + 16 * step)), 1);
        v[i] = _mm256_shuffle_epi8(v[i], (__m256i)(order + early));
    }
    __m256i low[2] = {_mm256_unpacklo_epi32(v[0], v[1]), _mm256_unpacklo_epi32(v[2], v[3])};
    __m256i high[2] = {_mm256_unpackhi_epi32(v[0], v[1]), _mm256_unpackhi_epi32(v[2], v[3])};
    parts[0] = (nz_vector)_mm256_unpacklo_epi64(low[0], low[1]);
    parts[1] = (nz_vector)_mm256_unpackhi_epi64(low[0], low[1]);
    parts[2] = (nz_vector)_mm256_unpacklo_epi64(high[0], high[1]);
    parts[3] = (nz_vector)_mm256_unpackhi_epi64(high[0], high[1]);
}

/* The weights factor so that bytes can be multiplied: 426 (23 R + 66 G) + 83 (45 B - 107 G). */
NZ_INLINE __m256i nz_luma_of_pairs(__m256i red_green, __m256i blue_green)
{
    __m256i a = _mm256_maddubs_epi16(red_green, _mm256_set1_epi16(66 * 256 + 23));
    __m256i b = _mm256_maddubs_epi16(blue_green, _mm256_set1_epi16(-107 * 256 + 45));
    __m256i factors = _mm256_set1_epi32(83 << 16 | 426);
    nz_i32s low = (nz_i32s)_mm256_madd_epi16(_mm256_unpacklo_epi16(a, b), factors);
    nz_i32s high = (nz_i32s)_mm256_madd_epi16(_mm256_unpackhi_epi16(a, b), factors);
    __m256i doubled = _mm256_packs_epi32((__m256i)(low >> 14), (__m256i)(high >> 14));
    return _mm256_avg_epu16(doubled, _mm256_setzero_si256());
}

NZ_INLINE nz_vector nz_luma(nz_vector red, nz_vector green, nz_vector blue)
{
    __m256i r = (__m256i)red, g = (__m256i)green, b = (__m256i)blue;
    return (nz_vector)_mm256_packus_epi16(
        nz_luma_of_pairs(_mm256_unpacklo_epi8(r, g), _mm256_unpacklo_epi8(b, g)),
        nz_luma_of_pairs(_mm256_unpackhi_epi8(r, g), _mm256_unpackhi_epi8(b, g)));
}

NZ_INLINE bool nz_has_any(nz_vector flags)
{
    return _mm256_movemask_epi8((__m256i)flags) != 0;
}

NZ_INLINE uint64_t nz_bits_of(const nz_vector flags[NZ_LINE_VECTORS])
{
    uint64_t low = (uint32_t)_mm256_movemask_epi8((__m256i)flags[0]);
    uint64_t high = (uint32_t)_mm256_movemask_epi8((__m256i)flags[1]);
    return high << 32 | low;
}

NZ_INLINE size_t nz_lowest_bit(uint64_t bits)
{
    return _tzcnt_u64(bits);
}

NZ_INLINE nz_u32s nz_opaque(nz_u32s v)
{
    __asm__("" : "+x"(v));
    return v;
}

NZ_INLINE void nz_pick_bytes(uint8_t *to, const uint64_t *picks, const uint8_t *from)
{
    /* Look in each quarter, then choose by bits 5 and 4 of the pick. */
    __m256i order = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)picks));
    __m256i half = _mm256_blendv_epi8(_mm256_shuffle_epi8((__m256i)nz_vector_at(from, 0), order),
                                      _mm256_shuffle_epi8((__m256i)nz_vector_at(from, 1), order),
                                      _mm256_slli_epi16(order, 2));
    __m128i picked =
        _mm_blendv_epi8(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1),
                        _mm_slli_epi16(_mm256_castsi256_si128(order), 3));
    _mm_storeu_si128((void *)to, picked);
}

NZ_INLINE void nz_pick_coords(uint32_t *to, const uint64_t *picks, nz_u32s base)
{
    __m256i offsets = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)picks));
    _mm256_storeu_si256((void *)to, _mm256_add_epi32(offsets, (__m256i)base));
}

NZ_INLINE void nz_pick_values(uint8_t *to, const uint64_t *picks, const uint8_t *from,
                              uint32_t size)
{
    __m128i order = _mm_loadl_epi64((const void *)picks);
    if (size == 1) {
        _mm_storel_epi64((void *)to, _mm_shuffle_epi8(_mm_loadl_epi64((const void *)from), order));
    } else if (size == 2) {
        order = _mm_add_epi8(order, order);
        order = _mm_unpacklo_epi8(order, _mm_add_epi8(order, _mm_set1_epi8(1)));
        _mm_storeu_si128((void *)to, _mm_shuffle_epi8(_mm_loadu_si128((const void *)from), order));
    } else {
        __m256i samples = (__m256i)nz_vector_at(from, 0);
        _mm256_storeu_si256((void *)to,
                            _mm256_permutevar8x32_epi32(samples, _mm256_cvtepu8_epi32(order)));
    }
}
