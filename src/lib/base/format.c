#include "lib/base/format.h"

#include <string.h>

// clang-format off
/* Layouts */
#define GREY NZ_FAMILY_GREY, {{0, 0, 1}}
#define PLANAR(u, v, xs, ys) NZ_FAMILY_YUV, {{0, 0, 1}, {u, 0, 1, xs, ys}, {v, 0, 1, xs, ys}}
#define PLANAR_ALPHA(xs, ys) \
    NZ_FAMILY_YUV, {{0, 0, 1}, {1, 0, 1, xs, ys}, {2, 0, 1, xs, ys}, {3, 0, 1}}
#define SEMI_PLANAR(u, v, xs, ys) NZ_FAMILY_YUV, {{0, 0, 1}, {1, u, 2, xs, ys}, {1, v, 2, xs, ys}}
#define PACKED_422(y, u, v) NZ_FAMILY_YUV, {{0, y, 2}, {0, u, 4, 1}, {0, v, 4, 1}}
#define PACKED(family, step, a, b, c) NZ_FAMILY_##family, {{0, a, step}, {0, b, step}, {0, c, step}}
#define PACKED_ALPHA(family, a, b, c, alpha) \
    NZ_FAMILY_##family, {{0, a, 4}, {0, b, 4}, {0, c, 4}, {0, alpha, 4}}
#define PLANAR_RGB(r, g, b) NZ_FAMILY_RGB, {{r, 0, 1}, {g, 0, 1}, {b, 0, 1}}
#define PLANAR_GBRA NZ_FAMILY_RGB, {{2, 0, 1}, {0, 0, 1}, {1, 0, 1}, {3, 0, 1}}

/* Entries of the table */
#define ENTRY(name, type, depth, big_endian, family, ...) \
    {name, family, NZ_SAMPLE_##type, depth, big_endian, __VA_ARGS__}
#define FORMAT(name, type, depth, ...) ENTRY(name, type, depth, false, __VA_ARGS__)
#define BYTES(name, ...) ENTRY(name, UINT8, 8, false, __VA_ARGS__)
#define ORDERS(little, big, depth, ...) \
    ENTRY(little, UINT16, depth, false, __VA_ARGS__), ENTRY(big, UINT16, depth, true, __VA_ARGS__)
#define WORDS(name, depth, ...) ORDERS(name "LE", name "BE", depth, __VA_ARGS__)
#define BAYER(name) BYTES(name, GREY), \
    ORDERS(name "10le", name "10be", 10, GREY), ORDERS(name "12le", name "12be", 12, GREY), \
    ORDERS(name "14le", name "14be", 14, GREY), ORDERS(name "16le", name "16be", 16, GREY)

static const nz_format formats[] = {
    BYTES("uint8", GREY),
    FORMAT("uint16", UINT16, 16, GREY),
    FORMAT("int32", INT32, 32, GREY),
    FORMAT("float32", FLOAT32, 32, GREY),
    BYTES("GRAY8", GREY),
    WORDS("GRAY16_", 16, GREY),
    FORMAT("GRAY10_LE16", UINT16, 10, GREY),

    BYTES("I420", PLANAR(1, 2, 1, 1)),
    BYTES("YV12", PLANAR(2, 1, 1, 1)),
    BYTES("Y42B", PLANAR(1, 2, 1, 0)),
    BYTES("Y444", PLANAR(1, 2, 0, 0)),
    BYTES("Y41B", PLANAR(1, 2, 2, 0)),
    BYTES("YUV9", PLANAR(1, 2, 2, 2)),
    BYTES("YVU9", PLANAR(2, 1, 2, 2)),
    BYTES("A420", PLANAR_ALPHA(1, 1)),
    WORDS("I420_10", 10, PLANAR(1, 2, 1, 1)),
    WORDS("I420_12", 12, PLANAR(1, 2, 1, 1)),
    WORDS("I422_10", 10, PLANAR(1, 2, 1, 0)),
    WORDS("I422_12", 12, PLANAR(1, 2, 1, 0)),
    FORMAT("Y444_9LE", UINT16, 9, PLANAR(1, 2, 0, 0)),
    FORMAT("Y444_14LE", UINT16, 14, PLANAR(1, 2, 0, 0)),
    WORDS("Y444_10", 10, PLANAR(1, 2, 0, 0)),
    WORDS("Y444_12", 12, PLANAR(1, 2, 0, 0)),
    WORDS("Y444_16", 16, PLANAR(1, 2, 0, 0)),
    WORDS("A420_10", 10, PLANAR_ALPHA(1, 1)),
    WORDS("A422_10", 10, PLANAR_ALPHA(1, 0)),
    WORDS("A444_10", 10, PLANAR_ALPHA(0, 0)),

    BYTES("NV12", SEMI_PLANAR(0, 1, 1, 1)),
    BYTES("NV21", SEMI_PLANAR(1, 0, 1, 1)),
    BYTES("NV16", SEMI_PLANAR(0, 1, 1, 0)),
    BYTES("NV61", SEMI_PLANAR(1, 0, 1, 0)),
    BYTES("NV24", SEMI_PLANAR(0, 1, 0, 0)),
    WORDS("P010_10", 16, SEMI_PLANAR(0, 1, 1, 1)),
    WORDS("P012_", 16, SEMI_PLANAR(0, 1, 1, 1)),
    WORDS("P016_", 16, SEMI_PLANAR(0, 1, 1, 1)),

    BYTES("YUY2", PACKED_422(0, 1, 3)),
    BYTES("YVYU", PACKED_422(0, 3, 1)),
    BYTES("UYVY", PACKED_422(1, 0, 2)),
    BYTES("VYUY", PACKED_422(1, 2, 0)),
    BYTES("v308", PACKED(YUV, 3, 0, 1, 2)),
    BYTES("IYU2", PACKED(YUV, 3, 1, 0, 2)),
    BYTES("AYUV", PACKED_ALPHA(YUV, 1, 2, 3, 0)),
    BYTES("VUYA", PACKED_ALPHA(YUV, 2, 1, 0, 3)),
    FORMAT("Y210", UINT16, 16, PACKED_422(0, 1, 3)),
    FORMAT("v216", UINT16, 16, PACKED_422(1, 0, 2)),
    FORMAT("AYUV64", UINT16, 16, PACKED_ALPHA(YUV, 1, 2, 3, 0)),
    WORDS("Y212_", 16, PACKED_422(0, 1, 3)),

    BYTES("RGB", PACKED(RGB, 3, 0, 1, 2)),
    BYTES("BGR", PACKED(RGB, 3, 2, 1, 0)),
    BYTES("RGBx", PACKED(RGB, 4, 0, 1, 2)),
    BYTES("BGRx", PACKED(RGB, 4, 2, 1, 0)),
    BYTES("xRGB", PACKED(RGB, 4, 1, 2, 3)),
    BYTES("xBGR", PACKED(RGB, 4, 3, 2, 1)),
    BYTES("RGBA", PACKED_ALPHA(RGB, 0, 1, 2, 3)),
    BYTES("BGRA", PACKED_ALPHA(RGB, 2, 1, 0, 3)),
    BYTES("ARGB", PACKED_ALPHA(RGB, 1, 2, 3, 0)),
    BYTES("ABGR", PACKED_ALPHA(RGB, 3, 2, 1, 0)),
    FORMAT("ARGB64", UINT16, 16, PACKED_ALPHA(RGB, 1, 2, 3, 0)),
    WORDS("RGBA64_", 16, PACKED_ALPHA(RGB, 0, 1, 2, 3)),
    WORDS("BGRA64_", 16, PACKED_ALPHA(RGB, 2, 1, 0, 3)),
    WORDS("ARGB64_", 16, PACKED_ALPHA(RGB, 1, 2, 3, 0)),
    WORDS("ABGR64_", 16, PACKED_ALPHA(RGB, 3, 2, 1, 0)),
    BYTES("RGBP", PLANAR_RGB(0, 1, 2)),
    BYTES("BGRP", PLANAR_RGB(2, 1, 0)),
    BYTES("GBR", PLANAR_RGB(2, 0, 1)),
    BYTES("GBRA", PLANAR_GBRA),
    WORDS("GBR_10", 10, PLANAR_RGB(2, 0, 1)),
    WORDS("GBR_12", 12, PLANAR_RGB(2, 0, 1)),
    WORDS("GBR_16", 16, PLANAR_RGB(2, 0, 1)),
    WORDS("GBRA_10", 10, PLANAR_GBRA),
    WORDS("GBRA_12", 12, PLANAR_GBRA),

    BAYER("bggr"), BAYER("gbrg"), BAYER("grbg"), BAYER("rggb"),
};
// clang-format on

#define FORMAT_COUNT (sizeof formats / sizeof formats[0])

const char *nz_format_name(size_t index)
{
    return index < FORMAT_COUNT ? formats[index].name : NULL;
}

const nz_format *nz_format_find(const char *name)
{
    for (size_t i = 0; name && i < FORMAT_COUNT; i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

bool nz_format_matches(const nz_format *a, const nz_format *b)
{
    return a->family == b->family && a->type == b->type && a->depth == b->depth &&
           a->big_endian == b->big_endian &&
           memcmp(a->components, b->components, sizeof a->components) == 0;
}

size_t nz_sample_size(nz_sample_type type)
{
    switch (type) {
    case NZ_SAMPLE_UINT8:
        return 1;
    case NZ_SAMPLE_UINT16:
        return 2;
    case NZ_SAMPLE_INT32:
    case NZ_SAMPLE_FLOAT32:
        return 4;
    }
    return 0;
}

const char *nz_sample_name(nz_sample_type type)
{
    return nz_sample_size(type) ? formats[type - NZ_SAMPLE_UINT8].name : "unknown";
}

static uint64_t subsampled(uint64_t length, unsigned shift)
{
    return (length + (1U << shift) - 1) >> shift;
}

uint64_t nz_format_row_bytes(const nz_format *format, unsigned plane, uint64_t width)
{
    uint64_t samples = 0;
    for (const nz_component *c = format->components; c < format->components + 4; c++)
        if (c->plane == plane && subsampled(width, c->x_shift) * c->step > samples)
            samples = subsampled(width, c->x_shift) * c->step;
    return samples * nz_sample_size(format->type);
}

uint64_t nz_format_rows(const nz_format *format, unsigned plane, uint64_t height)
{
    for (const nz_component *c = format->components; c < format->components + 4; c++)
        if (c->step && c->plane == plane)
            return subsampled(height, c->y_shift);
    return 0;
}
