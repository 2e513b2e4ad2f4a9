/*
 * Compaction in one launch. A block takes a tile through mask, prefix sum and scatter while it is
 * in registers and cache. A "source" does the mask and knows the values; the rest is common.
 */
#include "kernels/compact/chain.cuh"
#include "kernels/compact/general_source.cuh"
#include "kernels/compact/scatter.cuh"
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
    nz_compact_general(const nz_compact_args args)
{
    compact_tile<general_source>(args);
}
