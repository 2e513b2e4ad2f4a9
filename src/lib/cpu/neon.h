/* The operations of simd.h, in NEON. */
#pragma once

#include <arm_neon.h>

NZ_INLINE nz_vector nz_excess(nz_vector a, nz_vector b, uint32_t size)
{
    if (size == 1)
        return (nz_vector)vqsubq_u8((uint8x16_t)a, (uint8x16_t)b);
    return (nz_vector)vqsubq_u16((uint16x8_t)a, (uint16x8_t)b);
}

NZ_INLINE nz_vector nz_high_product(nz_vector a, nz_vector b, uint32_t size)
{
    if (size == 2) {
        uint32x4_t low = vmull_u16(vget_low_u16((uint16x8_t)a), vget_low_u16((uint16x8_t)b));
        uint32x4_t high = vmull_high_u16((uint16x8_t)a, (uint16x8_t)b);
        return (nz_vector)vuzp2q_u16((uint16x8_t)low, (uint16x8_t)high);
    }
    uint64x2_t low = vmull_u32(vget_low_u32((uint32x4_t)a), vget_low_u32((uint32x4_t)b));
    uint64x2_t high = vmull_high_u32((uint32x4_t)a, (uint32x4_t)b);
    return (nz_vector)vuzp2q_u32((uint32x4_t)low, (uint32x4_t)high);
}

NZ_INLINE nz_vector nz_scaled(nz_vector v, uint32_t gain, uint32_t size)
{
    if (size == 1) {
        int16x8_t first = (int16x8_t)vshll_n_u8(vget_low_u8((uint8x16_t)v), 15 - NZ_EXPOSURE_BITS);
        int16x8_t second = (int16x8_t)vshll_high_n_u8((uint8x16_t)v, 15 - NZ_EXPOSURE_BITS);
        return (nz_vector)vqmovun_high_s16(vqmovun_s16(vqrdmulhq_n_s16(first, (int16_t)gain)),
                                           vqrdmulhq_n_s16(second, (int16_t)gain));
    }
    uint32x4_t first = vmull_n_u16(vget_low_u16((uint16x8_t)v), (uint16_t)gain);
    uint32x4_t second = vmull_high_n_u16((uint16x8_t)v, (uint16_t)gain);
    return (nz_vector)vqrshrn_high_n_u32(vqrshrn_n_u32(first, NZ_EXPOSURE_BITS), second,
                                         NZ_EXPOSURE_BITS);
}

/* Each half of the eight vectors is a square of bytes, which three rounds transpose. */
NZ_INLINE void nz_look_up(nz_vector fields[8], const void *table, const uint8_t *keys,
                          NZ_UNUSED bool is_split)
{
    const uint64_t *entries = table;
    uint8x16_t ones[8];
    uint16x8_t twos[8];
    uint32x4_t fours[8];
    for (size_t i = 0; i < 8; i++)
        ones[i] = vcombine_u8(vld1_u8((const void *)(entries + nz_read(keys + 2 * i, 2))),
                              vld1_u8((const void *)(entries + nz_read(keys + 2 * i + 16, 2))));
    for (size_t i = 0; i < 8; i++)
        twos[i] =
            (uint16x8_t)(i & 1 ? vtrn2q_u8(ones[i ^ 1], ones[i]) : vtrn1q_u8(ones[i], ones[i ^ 1]));
    for (size_t i = 0; i < 8; i++)
        fours[i] = (uint32x4_t)(i & 2 ? vtrn2q_u16(twos[i ^ 2], twos[i])
                                      : vtrn1q_u16(twos[i], twos[i ^ 2]));
    for (size_t i = 0; i < 8; i++)
        fields[i] = (nz_vector)(i & 4 ? vtrn2q_u32(fours[i ^ 4], fours[i])
                                      : vtrn1q_u32(fours[i], fours[i ^ 4]));
}

NZ_INLINE void nz_split_pairs(const uint8_t *at, nz_vector *evens, nz_vector *odds)
{
    uint8x16x2_t both = vld2q_u8(at);
    *evens = (nz_vector)both.val[0];
    *odds = (nz_vector)both.val[1];
}

NZ_INLINE void nz_split_pixels(const uint8_t *at, size_t step, nz_vector parts[4])
{
    if (step == 3) {
        uint8x16x3_t all = vld3q_u8(at);
        for (size_t i = 0; i < 3; i++)
            parts[i] = (nz_vector)all.val[i];
        return;
    }
    uint8x16x4_t all = vld4q_u8(at);
    for (size_t i = 0; i < 4; i++)
        parts[i] = (nz_vector)all.val[i];
}

/* Each weight is 128 times one byte plus another, so that the sums fit 16 bits. */
NZ_INLINE nz_vector nz_luma(nz_vector red, nz_vector green, nz_vector blue)
{
    const nz_vector rgb[3] = {red, green, blue};
    const uint16_t weights[3] = {9798, 19235, 3735};
    uint16x8_t sums[2][2] = {{{0}}};
    for (size_t i = 0; i < 3; i++) {
        for (size_t part = 0; part < 2; part++) {
            uint8x16_t v = (uint8x16_t)rgb[i];
            uint8x16_t weight = vdupq_n_u8((uint8_t)(part ? weights[i] % 128 : weights[i] / 128));
            uint16x8_t *sum = sums[part];
            sum[0] = i ? vmlal_u8(sum[0], vget_low_u8(v), vget_low_u8(weight))
                       : vmull_u8(vget_low_u8(v), vget_low_u8(weight));
            sum[1] = i ? vmlal_high_u8(sum[1], v, weight) : vmull_high_u8(v, weight);
        }
    }
    return (nz_vector)vrshrn_high_n_u16(vrshrn_n_u16(vsraq_n_u16(sums[0][0], sums[1][0], 7), 8),
                                        vsraq_n_u16(sums[0][1], sums[1][1], 7), 8);
}

NZ_INLINE nz_vector nz_split_order(nz_vector v)
{
    return v;
}

NZ_INLINE void nz_join_pairs(uint8_t *at, nz_vector evens, nz_vector odds)
{
    vst2q_u8(at, ((uint8x16x2_t){{(uint8x16_t)evens, (uint8x16_t)odds}}));
}

NZ_INLINE nz_vector nz_prefix_sums(nz_vector v, uint32_t size)
{
    uint8x16_t zero = vdupq_n_u8(0);
    if (size == 2)
        v = nz_sum(v, (nz_vector)vextq_u8(zero, (uint8x16_t)v, 14), size);
    v = nz_sum(v, (nz_vector)vextq_u8(zero, (uint8x16_t)v, 12), size);
    return nz_sum(v, (nz_vector)vextq_u8(zero, (uint8x16_t)v, 8), size);
}

NZ_INLINE nz_vector nz_last_lane(nz_vector v, uint32_t size)
{
    return size == 2 ? (nz_vector)vdupq_laneq_u16((uint16x8_t)v, 7)
                     : (nz_vector)vdupq_laneq_u32((uint32x4_t)v, 3);
}

NZ_INLINE nz_vector nz_swap_bytes(nz_vector v)
{
    return (nz_vector)vrev16q_u8((uint8x16_t)v);
}

NZ_INLINE nz_vector nz_even_lanes(nz_vector a, nz_vector b, uint32_t size)
{
    if (size == 1)
        return (nz_vector)vuzp1q_u8((uint8x16_t)a, (uint8x16_t)b);
    return (nz_vector)vuzp1q_u16((uint16x8_t)a, (uint16x8_t)b);
}

NZ_INLINE nz_vector nz_narrow_2(nz_vector a, nz_vector b)
{
    return nz_even_lanes(a, b, 1);
}

NZ_INLINE nz_vector nz_narrow_4(nz_vector a, nz_vector b, nz_vector c, nz_vector d)
{
    return nz_narrow_2(nz_narrow_2(a, b), nz_narrow_2(c, d));
}

NZ_INLINE nz_u16s nz_widened(const uint8_t *at)
{
    return (nz_u16s)vmovl_u8(vld1_u8(at));
}

NZ_INLINE nz_vector nz_narrowed(nz_u16s a, nz_u16s b)
{
    return nz_even_lanes((nz_vector)a, (nz_vector)b, 1);
}

NZ_INLINE nz_u16s nz_add_product(nz_u16s *low, nz_u16s whole, nz_u16s part, nz_u16s factor)
{
    int16x8_t a = (int16x8_t)whole, b = (int16x8_t)part, by = (int16x8_t)factor;
    int32x4_t first = vrsraq_n_s32(vmull_s16(vget_low_s16(a), vget_low_s16(by)),
                                   vmull_s16(vget_low_s16(b), vget_low_s16(by)), 16);
    int32x4_t second = vrsraq_n_s32(vmull_high_s16(a, by), vmull_high_s16(b, by), 16);
    first = vaddw_s16(first, vget_low_s16((int16x8_t)*low));
    second = vaddw_high_s16(second, (int16x8_t)*low);
    *low = (nz_u16s)nz_even_lanes((nz_vector)first, (nz_vector)second, 2);
    return (nz_u16s)vrshrn_high_n_s32(vrshrn_n_s32(first, 16), second, 16);
}

NZ_INLINE nz_vector nz_every(const uint8_t *at, uint32_t spacing, uint32_t size)
{
    if (spacing == 3 && size == 1)
        return (nz_vector)vld3q_u8(at).val[0];
    if (spacing == 3) /* the instruction needs no alignment */
        return (nz_vector)vld3q_u16((const void *)at).val[0];
    nz_vector front = nz_even_lanes(nz_vector_at(at, 0), nz_vector_at(at, 1), size);
    if (spacing == 2)
        return front;
    nz_vector back = nz_even_lanes(nz_vector_at(at, 2), nz_vector_at(at, 3), size);
    return nz_even_lanes(front, back, size);
}

NZ_INLINE bool nz_has_any(nz_vector flags)
{
    return vgetq_lane_u64((uint64x2_t)vpmaxq_u32((uint32x4_t)flags, (uint32x4_t)flags), 0) != 0;
}

NZ_INLINE uint64_t nz_bits_of(const nz_vector flags[NZ_LINE_VECTORS])
{
    const nz_vector weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t low = vpaddq_u8((uint8x16_t)(flags[0] & weights), (uint8x16_t)(flags[1] & weights));
    uint8x16_t high = vpaddq_u8((uint8x16_t)(flags[2] & weights), (uint8x16_t)(flags[3] & weights));
    uint8x16_t nibbles = vpaddq_u8(low, high);
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(nibbles, nibbles)), 0);
}

NZ_INLINE size_t nz_lowest_bit(uint64_t bits)
{
    return (size_t)__builtin_ctzll(bits | 1ULL << 63);
}

NZ_INLINE nz_u32s nz_opaque(nz_u32s v)
{
    __asm__("" : "+w"(v));
    return v;
}

NZ_INLINE void nz_pick_bytes(uint8_t *to, const uint64_t *picks, const uint8_t *from)
{
    uint8x16x4_t bytes = {
        {vld1q_u8(from), vld1q_u8(from + 16), vld1q_u8(from + 32), vld1q_u8(from + 48)}};
    vst1q_u8(to, vqtbl4q_u8(bytes, vld1q_u8((const void *)picks)));
}

NZ_INLINE void nz_pick_coords(uint32_t *to, const uint64_t *picks, nz_u32s base)
{
    uint16x8_t offsets = vmovl_u8(vld1_u8((const void *)picks));
    vst1q_u32(to, vaddw_u16((uint32x4_t)base, vget_low_u16(offsets)));
    vst1q_u32(to + 4, vaddw_high_u16((uint32x4_t)base, offsets));
}

NZ_INLINE void nz_pick_values(uint8_t *to, const uint64_t *picks, const uint8_t *from,
                              uint32_t size)
{
    uint8x8_t order = vld1_u8((const void *)picks);
    if (size == 1) {
        vst1_u8(to, vtbl1_u8(vld1_u8(from), order));
        return;
    }
    /* Each pick becomes the positions of its sample's first two bytes. */
    nz_u16s pairs = (nz_u16s)vmovl_u8(order) * (uint16_t)(0x0101 * size) + 0x0100;
    if (size == 2) {
        vst1q_u8(to, vqtbl1q_u8(vld1q_u8(from), (uint8x16_t)pairs));
        return;
    }
    uint16x8_t low = (uint16x8_t)pairs, high = (uint16x8_t)(pairs + 0x0202);
    uint8x16x2_t samples = {{vld1q_u8(from), vld1q_u8(from + 16)}};
    vst1q_u8(to, vqtbl2q_u8(samples, (uint8x16_t)vzip1q_u16(low, high)));
    vst1q_u8(to + 16, vqtbl2q_u8(samples, (uint8x16_t)vzip2q_u16(low, high)));
}
