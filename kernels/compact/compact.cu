/*
 * Compaction in one launch. A block takes a tile through mask, prefix sum and scatter while it is
 * in registers and cache. A "source" does the mask and knows the values; the rest is common.
 * Rules that need more launch the kernels at the end of this file before it, or after.
 */
#include "kernels/compact/chain.cuh"
#include "kernels/compact/class_source.cuh"
#include "kernels/compact/general_source.cuh"
#include "kernels/compact/means.cuh"
#include "kernels/compact/scatter.cuh"
#include "kernels/compact/span_source.cuh"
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
    if (!Source::scatters_itself(args, first, bits, ranked, offset, spaces[warp]))
        scatter<Source>(args, first, bits, ranked, offset, spaces[warp]);
}

} // namespace

#define KERNEL(name, Arguments, ...)                                                               \
    extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS) name(const Arguments args)       \
    {                                                                                              \
        __VA_ARGS__(args);                                                                         \
    }

#define VECTOR_KERNEL(name, size, step, load)                                                      \
    KERNEL(name, nz_compact_args, compact_tile<vector_source<size, step, load>>)
NZ_VECTOR_KERNELS(VECTOR_KERNEL)
KERNEL(nz_compact_spans_8, nz_compact_args, compact_tile<span_source<1, false>>)
KERNEL(nz_compact_spans_16, nz_compact_args, compact_tile<span_source<2, false>>)
KERNEL(nz_compact_yuv_classes, nz_compact_args, compact_tile<class_source<true>>)
KERNEL(nz_compact_rgb_classes, nz_compact_args, compact_tile<class_source<false>>)
KERNEL(nz_compact_general, nz_compact_args, compact_tile<general_source>)

KERNEL(nz_means_narrow, nz_means_args, find_narrow_means<false>)
KERNEL(nz_means_narrow_packed, nz_means_args, find_narrow_means<true>)
KERNEL(nz_means_8, nz_means_args, find_means<aligned_columns<1, false>>)
KERNEL(nz_means_16, nz_means_args, find_means<aligned_columns<2, false>>)
KERNEL(nz_means_general, nz_means_args, find_means<general_columns>)

/* Unless it is told that six blocks will do, the assembler spills to fit more. */
extern "C" __global__ void __launch_bounds__(NZ_TILE_THREADS, 6)
    nz_means_8_packed(const nz_means_args args)
{
    find_means<aligned_columns<1, true>>(args);
}

KERNEL(nz_tally_probes, nz_compact_args, tally_block<count_probes>)
KERNEL(nz_tally_points, nz_compact_args, if_overflowed<tally_block<count_points>>)
KERNEL(nz_compact_strongest, nz_compact_args, if_overflowed<compact_tile<marked_source>>)
KERNEL(nz_stretch_mask, nz_stretch_args, stretch_block)
KERNEL(nz_make_class_tables, nz_class_args, make_class_tables)
KERNEL(nz_make_luma_screens, nz_class_args, make_luma_screens)
