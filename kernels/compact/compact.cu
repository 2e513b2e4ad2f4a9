/*
 * Compaction in one launch. A block takes a tile through mask, prefix sum and scatter while it is
 * in registers and cache. A "source" does the mask and knows the values; the rest is common.
 * Rules that need more launch the kernels at the end of this file before it, or after.
 */
#include "kernels/compact/chain.cuh"
#include "kernels/compact/general_source.cuh"
#include "kernels/compact/means.cuh"
#include "kernels/compact/row_source.cuh"
#include "kernels/compact/scatter.cuh"
#include "kernels/compact/stretch.cuh"
#include "kernels/compact/tally.cuh"
#include "kernels/compact/vector_source.cuh"

namespace
{

template <class Source> __device__ __forceinline__ void compact_tile(const nz_compact_args &args)
{
    __shared__ warp_space spaces[NZ_TILE_WARPS];
    __shared__ tile_share share;
    const uint32_t warp = threadIdx.x / NZ_WARP;

    const turn mine = take_turn(args, share);
    const uint32_t first =
        ((args.first_tile + mine.tile) * NZ_TILE_WARPS + warp) * (Source::WORDS * ROUND_POSITIONS);

    uint32_t bits[Source::WORDS];
    Source::mask(args, first, spaces[warp], bits);
    if (args.saves_marks) {
#pragma unroll
        for (uint32_t round = 0; round < Source::WORDS; round++)
            args.marks[first / 32 + round * NZ_WARP + lane_id()] = bits[round];
    }
    const ranks<Source::WORDS> ranked(bits);
    const uint32_t offset = chain_offsets(args, mine, ranked.warp_total(), share);
    scatter<Source>(args, first, bits, ranked, offset, spaces[warp]);
}

} // namespace

#define NZ_DEFINE_KERNEL(name, size, step, test)                                                   \
    extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS) name(const nz_compact_args args) \
    {                                                                                              \
        compact_tile<vector_source<size, step, test>>(args);                                       \
    }
NZ_VECTOR_KERNELS(NZ_DEFINE_KERNEL)

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS)
    nz_compact_rows_8(const nz_compact_args args)
{
    compact_tile<row_source<1, false>>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS)
    nz_compact_rows_16(const nz_compact_args args)
{
    compact_tile<row_source<2, false>>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS)
    nz_compact_screened(const nz_compact_args args)
{
    compact_tile<row_source<1, true>>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS)
    nz_compact_general(const nz_compact_args args)
{
    compact_tile<general_source>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS)
    nz_means_narrow(const nz_means_args args)
{
    find_means<paired_columns<false>>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS)
    nz_means_narrow_packed(const nz_means_args args)
{
    find_means<paired_columns<true>>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS) nz_means_8(const nz_means_args args)
{
    find_means<aligned_columns<1, false>>(args);
}

/* Unless it is told that six blocks will do, the assembler spills to fit more. */
extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS, 6)
    nz_means_8_packed(const nz_means_args args)
{
    find_means<aligned_columns<1, true>>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS) nz_means_16(const nz_means_args args)
{
    find_means<aligned_columns<2, false>>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS)
    nz_means_general(const nz_means_args args)
{
    find_means<general_columns>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS)
    nz_tally_probes(const nz_compact_args args)
{
    tally_block<probe_counter>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS)
    nz_tally_points(const nz_compact_args args)
{
    if (has_overflowed(args))
        tally_block<point_counter>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS)
    nz_compact_strongest(const nz_compact_args args)
{
    if (has_overflowed(args))
        compact_tile<marked_source>(args);
}

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS)
    nz_stretch_mask(const nz_stretch_args args)
{
    stretch_block(args);
}

extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS)
    nz_make_screen(const nz_screen_args args)
{
    make_screen(args);
}
