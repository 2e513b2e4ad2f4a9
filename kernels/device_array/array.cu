/* Sets the items of a device array: to a constant, to seeded random values, or from another. */
#include "lib/device_array/array_args.h"

namespace
{

/* SplitMix64's finaliser. Hashing an item's number needs no state, so any thread can start
 * anywhere. */
NZ_INLINE uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return bits ^ bits >> 31;
}

NZ_INLINE uint64_t random_float(const nz_array_args &args, uint64_t random)
{
    double share = (double)(random >> 11) / 9007199254740991.0;
    double value = args.low * (1 - share) + args.high * share;
    value = value < args.low ? args.low : value > args.high ? args.high : value;
    float narrow = (float)value;
    uint64_t bits = 0;
    if (args.size == sizeof narrow)
        memcpy(&bits, &narrow, sizeof narrow);
    else
        memcpy(&bits, &value, sizeof value);
    return bits;
}

NZ_INLINE uint64_t random_item(const nz_array_args &args, uint64_t item)
{
    uint64_t chance = mix(mix(args.seed) + (item + 1) * 0x9e3779b97f4a7c15ULL);
    if (chance >> 32 >= args.density)
        return 0;
    if (args.source == NZ_ITEMS_RANDOM_FLOATS)
        return random_float(args, mix(chance));
    return (uint64_t)args.lowest + ((mix(chance) >> 32) * args.choices >> 32);
}

template <class Item>
NZ_INLINE void set_item(const nz_array_args &args, uint64_t item, int64_t to, int64_t from)
{
    *reinterpret_cast<Item *>(args.to + to) =
        args.source == NZ_ITEMS_COPIED     ? *reinterpret_cast<const Item *>(args.from + from)
        : args.source == NZ_ITEMS_CONSTANT ? (Item)args.constant
                                           : (Item)random_item(args, item);
}

} // namespace

extern "C" __global__ void __launch_bounds__(NZ_ARRAY_THREADS)
    nz_set_items(const nz_array_args args)
{
    for (uint64_t item = args.first + blockIdx.x * blockDim.x + threadIdx.x; item < args.end;
         item += gridDim.x * blockDim.x) {
        int64_t to = 0, from = 0;
        uint64_t rest = item;
#pragma unroll
        for (uint32_t i = 0; i < NZ_ARRAY_DIMENSIONS && rest; i++) {
            uint64_t outer = i + 1 < args.dimensions ? rest / args.shape[i] : 0;
            to += (int64_t)(rest - outer * args.shape[i]) * args.to_strides[i];
            from += (int64_t)(rest - outer * args.shape[i]) * args.from_strides[i];
            rest = outer;
        }
        if (args.size == 1)
            set_item<uint8_t>(args, item, to, from);
        else if (args.size == 2)
            set_item<uint16_t>(args, item, to, from);
        else if (args.size == 4)
            set_item<uint32_t>(args, item, to, from);
        else
            set_item<uint64_t>(args, item, to, from);
    }
}
