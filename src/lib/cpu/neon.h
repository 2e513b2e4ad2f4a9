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

NZ_INLINE nz_i16s nz_fraction_of(nz_i16s a, nz_i16s b)
{
    return (nz_i16s)vqrdmulhq_s16((int16x8_t)a, (int16x8_t)b);
}

NZ_INLINE nz_i16s nz_larger_lanes(nz_i16s a, nz_i16s b)
{
    return (nz_i16s)vmaxq_s16((int16x8_t)a, (int16x8_t)b);
}

NZ_INLINE nz_i16s nz_smaller_lanes(nz_i16s a, nz_i16s b)
{
    return (nz_i16s)vminq_s16((int16x8_t)a, (int16x8_t)b);
}

NZ_INLINE nz_u32s nz_next_averages(nz_u32s averages, nz_u32s samples, uint32_t rate)
{
    int32x4_t gaps = (int32x4_t)((samples << 16) - averages);
    return averages + (nz_u32s)vqrdmulhq_s32(gaps, vdupq_n_s32((int32_t)(rate << 15)));
}

NZ_INLINE nz_vector nz_widened(const uint8_t *at, size_t part, uint32_t size)
{
    uint16x8_t half = vmovl_u8(vld1_u8(at + part * 2 / size * 8));
    if (size == 2)
        return (nz_vector)half;
    return (nz_vector)(part % 2 ? vmovl_high_u16(half) : vmovl_u16(vget_low_u16(half)));
}

NZ_INLINE nz_vector nz_byte_pairs(nz_i16s v)
{
    uint16x8_t bytes = vmovl_u8(vqmovun_s16((int16x8_t)v));
    return (nz_vector)vsliq_n_u16(bytes, bytes, 8);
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

NZ_INLINE nz_vector nz_bytes_of(const nz_u32s words[4])
{
    return nz_narrow_4((nz_vector)words[0], (nz_vector)words[1], (nz_vector)words[2],
                       (nz_vector)words[3]);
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
