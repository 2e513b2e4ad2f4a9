// Highway's CompressStore, giving the same xy and values as nonzero, into arrays that are kept.
#include "method.h"

#include <hwy/highway.h>
#include <string>
#include <vector>

namespace
{

namespace hn = hwy::HWY_NAMESPACE;

const hn::ScalableTag<uint8_t> bytes;
const hn::ScalableTag<uint32_t> words;
const hn::Rebind<uint8_t, decltype(words)> narrow;

struct Compressor : bench_method {
    size_t width, height;
    std::vector<uint32_t> busy, packed, coords;
    std::vector<uint8_t> values;
    nz_points answer{};

    // Stores write whole vectors, so each array has one to spare.
    explicit Compressor(const nz_shape &shape)
        : width(shape.width), height(shape.height), busy(width + 1),
          packed(width + hn::Lanes(words)), coords(width * height + hn::Lanes(words)),
          values(coords.size())
    {
        run = [](bench_method *self, const void *frame) { return of(self)->find(frame); };
        points = [](bench_method *self) -> const nz_points * { return &of(self)->answer; };
        close = [](bench_method *self) { delete of(self); };
        answer.coords = coords.data();
        answer.coords_type = NZ_COORDS_XY;
        answer.values = values.data();
        answer.sample_type = NZ_SAMPLE_UINT8;
        answer.width = uint32_t(width);
    }

    static Compressor *of(bench_method *method)
    {
        return static_cast<Compressor *>(method);
    }

    // x and value share a word, since only AVX-512 compresses bytes well. Empty vectors are
    // skipped without a branch, which random pixels would defeat.
    size_t pack_row(const uint8_t *row)
    {
        uint32_t *const starts = busy.data(), *const out = packed.data();
        const size_t end = width;
        size_t x = 0, vectors = 0, count = 0;
        for (; x + hn::Lanes(bytes) <= end; x += hn::Lanes(bytes)) {
            starts[vectors] = uint32_t(x);
            vectors += !hn::AllTrue(bytes, hn::Eq(hn::LoadU(bytes, row + x), hn::Zero(bytes)));
        }
        for (size_t i = 0; i < vectors; i++) {
            const size_t start = starts[i];
            for (size_t part = 0; part < hn::Lanes(bytes); part += hn::Lanes(words)) {
                auto samples = hn::PromoteTo(words, hn::LoadU(narrow, row + start + part));
                auto both = hn::Or(hn::ShiftLeft<8>(hn::Iota(words, start + part)), samples);
                count +=
                    hn::CompressStore(both, hn::Ne(samples, hn::Zero(words)), words, out + count);
            }
        }
        for (; x < end; x++)
            if (row[x])
                out[count++] = uint32_t(x << 8 | row[x]);
        return count;
    }

    bool find(const void *frame)
    {
        const uint32_t *const in = packed.data();
        uint32_t *xy = coords.data();
        uint8_t *value = values.data();
        for (size_t y = 0; y < height; y++) {
            const size_t count = pack_row(static_cast<const uint8_t *>(frame) + y * width);
            const auto above = hn::Set(words, uint32_t(y << 16));
            for (size_t i = 0; i < count; i += hn::Lanes(words)) {
                auto both = hn::LoadU(words, in + i);
                hn::StoreU(hn::Or(hn::ShiftRight<8>(both), above), words, xy + i);
                hn::StoreU(hn::TruncateTo(narrow, both), narrow, value + i);
            }
            xy += count;
            value += count;
        }
        answer.count = uint32_t(xy - coords.data());
        return true;
    }
};

} // namespace

bench_method *bench_open_highway(const nz_shape *shape)
{
    return new Compressor(*shape);
}

const char *bench_highway_version(void)
{
    static const std::string text = std::to_string(HWY_MAJOR) + "." + std::to_string(HWY_MINOR) +
                                    "." + std::to_string(HWY_PATCH) + " (" +
                                    hwy::TargetName(HWY_TARGET) + ")";
    return text.c_str();
}
