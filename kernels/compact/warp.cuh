/* What the stages of a tile share within one warp. */
#pragma once

#include "lib/cuda/compact_args.h"

namespace
{

constexpr uint32_t ALL_LANES = 0xffffffffU;

/* A round is one 32-bit word of mask for each lane, in the order of the lanes. */
constexpr uint32_t ROUND_POSITIONS = NZ_WARP * 32;

/* More than a round can keep, and as many as let seven blocks share the Nano's SM. */
constexpr uint32_t STAGING_ROOM = 1136;

/* A warp's shared memory: the mask while it is put in order, then the kept positions. */
union alignas(NZ_CHUNK_BYTES) warp_space {
    uint8_t bytes[STAGING_ROOM * 2];
    uint16_t halves[STAGING_ROOM];
    uint32_t words[STAGING_ROOM / 2];
    uint2 quads[STAGING_ROOM / 4];
    uint4 chunks[STAGING_ROOM / 8];
};

NZ_INLINE uint32_t lane_id()
{
    return threadIdx.x % NZ_WARP;
}

/* Stays in a register, where the compiler would work it out again each time. */
NZ_INLINE uint32_t in_register(uint32_t value)
{
#ifdef __CUDA_ARCH__
    asm volatile("" : "+r"(value));
#endif
    return value;
}

NZ_INLINE const uint8_t *in_register(const uint8_t *pointer)
{
#ifdef __CUDA_ARCH__
    asm("" : "+l"(pointer));
#endif
    return pointer;
}

/* The byte at `from` + OFFSET, which no kernel writes. __ldg() would mask it, and add that apart.
 */
template <uint32_t OFFSET = 0> NZ_INLINE uint32_t load_byte(const uint8_t *from)
{
#ifdef __CUDA_ARCH__
    uint32_t byte;
    asm volatile("ld.global.nc.u8 %0, [%1+%2];" : "=r"(byte) : "l"(from), "n"(OFFSET));
    return byte;
#else
    return from[OFFSET];
#endif
}

template <uint32_t DISTANCE> NZ_INLINE uint32_t plus_earlier(uint32_t value)
{
#ifdef __CUDA_ARCH__
    /* The shuffle itself says whether there is such a lane, which saves a comparison. */
    asm volatile("{ .reg .u32 earlier; .reg .pred exists;"
                 "  shfl.sync.up.b32 earlier|exists, %0, %1, 0, 0xffffffff;"
                 "  @exists add.u32 %0, %0, earlier; }"
                 : "+r"(value)
                 : "n"(DISTANCE));
    return value;
#else
    const uint32_t earlier = __shfl_up_sync(ALL_LANES, value, DISTANCE);
    return value + (lane_id() >= DISTANCE ? earlier : 0);
#endif
}

NZ_INLINE uint32_t inclusive_sum(uint32_t value)
{
    return plus_earlier<16>(
        plus_earlier<8>(plus_earlier<4>(plus_earlier<2>(plus_earlier<1>(value)))));
}

/* All ones if there is none. */
NZ_INLINE uint32_t top_bit(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    uint32_t top; /* the hardware's own instruction, from which __clz() is built */
    asm("bfind.u32 %0, %1;" : "=r"(top) : "r"(bits));
    return top;
#else
    return 31 - (uint32_t)__clz((int)bits);
#endif
}

NZ_INLINE uint32_t nibble_at(uint32_t word, uint32_t shift)
{
#ifdef __CUDA_ARCH__
    uint32_t nibble; /* the compiler finds this instruction only for a constant shift */
    asm("bfe.u32 %0, %1, %2, 4;" : "=r"(nibble) : "r"(word), "r"(shift));
    return nibble;
#else
    return word >> shift & 0xf;
#endif
}

/* For dividends below 2^31. A real division is 29 instructions on Maxwell, and this 7. */
NZ_INLINE uint32_t quotient(uint32_t dividend, const nz_divisor &divisor)
{
    return __umulhi(dividend << 1, divisor.magic) >> divisor.shift;
}

NZ_INLINE uint32_t rows_in(const nz_compact_args &args, uint32_t positions)
{
    return quotient(positions, args.pitch);
}

struct pixel_place {
    uint32_t x, y;
};

/* Of a position inside the roi, whose `row` counts from the top of that. */
NZ_INLINE pixel_place pixel_at(const nz_compact_args &args, uint32_t position, uint32_t row)
{
    const nz_rect &roi = args.job.rule.roi;
    return {roi.x - args.lead + position - row * args.pitch.value, roi.y + row};
}

} // namespace
