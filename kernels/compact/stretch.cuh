/* Stretches a mask to the frame. A thread takes four columns, and reads a source row only once. */
#pragma once

#include "lib/cuda/compact_args.h"
#include "lib/rule/stretch.h"

namespace
{

NZ_INLINE uint32_t four_flags(const nz_stretch_args &args, uint32_t x, uint32_t source_row)
{
    uint32_t flags = 0;
#pragma unroll
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t column = nz_stretch_source(args.x_step, min(x + i, args.width - 1));
        flags |= nz_is_zero_at(&args.source, column, source_row) ? 0 : 1U << 8 * i;
    }
    return flags;
}

NZ_INLINE void stretch_block(const nz_stretch_args &args)
{
    const uint32_t block = args.first_block + blockIdx.x;
    const uint32_t x = block % args.blocks_across * NZ_STRETCH_COLUMNS + threadIdx.x * 4;
    const uint32_t top = block / args.blocks_across * NZ_STRETCH_ROWS;
    const uint32_t end = x < args.width ? min(top + NZ_STRETCH_ROWS, args.height) : 0;
    uint32_t flags = 0, row_of_flags = ~0U;
#pragma unroll 1
    for (uint32_t y = top; y < end; y++) {
        const uint32_t row = nz_stretch_source(args.y_step, y), index = y * args.width + x;
        if (row != row_of_flags)
            flags = four_flags(args, x, row);
        row_of_flags = row;
        if (args.width % 4 == 0)
            nz_write(args.mask, index / 4, 4, flags);
        else
            for (uint32_t i = 0; i < 4 && x + i < args.width; i++)
                args.mask[index + i] = (uint8_t)(flags >> 8 * i);
    }
}

} // namespace
