/* The test stage's range test: 64 pixels to a word of bits, with the empty words left out. */
#include "cpu/simd.h"
#include "cpu/stages.h"

/* A key is beyond the range where key - bias > limit, as signed lanes: AVX2 compares no others. */
typedef struct bounds {
    nz_vector bias, limit;
    uint64_t flip; /* turns "beyond" into "kept" */
} bounds;

NZ_INLINE bounds bounds_of(nz_range range, uint32_t size)
{
    uint32_t sign = 1U << (8 * size - 1);
    return (bounds){nz_splat(range.low ^ sign, size), nz_splat(range.span ^ sign, size),
                    range.outside ? 0 : UINT64_MAX};
}

NZ_INLINE nz_vector beyond(const uint8_t *at, size_t index, bounds b, uint32_t type)
{
    nz_vector v = nz_vector_at(at, index);
    if (type == NZ_U8)
        return (nz_vector)((nz_i8s)(v - b.bias) > (nz_i8s)b.limit);
    if (type == NZ_U16)
        return (nz_vector)((nz_i16s)((nz_u16s)v - (nz_u16s)b.bias) > (nz_i16s)b.limit);
    nz_u32s key = (nz_u32s)v;
    if (type == NZ_F32)
        key ^= (nz_u32s)((nz_i32s)v >> 31) >> 1;
    return (nz_vector)((nz_i32s)(key - (nz_u32s)b.bias) > (nz_i32s)b.limit);
}

NZ_INLINE uint64_t test_word(const uint8_t *at, bounds b, uint32_t type)
{
    nz_vector flags[NZ_LINE_VECTORS];
    for (size_t i = 0; i < NZ_LINE_VECTORS; i++) {
        if (type == NZ_U8)
            flags[i] = beyond(at, i, b, type);
        else if (type == NZ_U16)
            flags[i] = nz_narrow_2(beyond(at, 2 * i, b, type), beyond(at, 2 * i + 1, b, type));
        else
            flags[i] = nz_narrow_4(beyond(at, 4 * i, b, type), beyond(at, 4 * i + 1, b, type),
                                   beyond(at, 4 * i + 2, b, type), beyond(at, 4 * i + 3, b, type));
    }
    return nz_bits_of(flags) ^ b.flip;
}

/* With no branch: at 1% density, whether a word is empty is a coin toss. */
NZ_INLINE nz_word *append(nz_word *word, uint64_t bits, const uint8_t *values, uint32_t coord)
{
    word->bits = bits;
    word->values = values;
    word->coord = coord;
    return word + (bits != 0);
}

NZ_INLINE nz_word *select_typed(nz_rows rows, nz_word *words, uint32_t type)
{
    size_t size = nz_type_size(type), value_size = rows.value_size;
    bounds b = bounds_of(rows.range, (uint32_t)size);

    /* The last word ends where the row ends, and drops the bits that it repeats. */
    uint32_t rest = rows.width % NZ_WORD_PIXELS, whole = rows.width - rest;
    uint32_t last = whole ? rows.width - NZ_WORD_PIXELS : 0;
    uint64_t last_bits = whole ? ~(UINT64_MAX >> rest) : ~(UINT64_MAX << rest);

    for (ptrdiff_t y = 0; y < (ptrdiff_t)rows.height; y++) {
        const uint8_t *tested = rows.tested + y * rows.tested_stride;
        const uint8_t *values = rows.values + y * rows.values_stride;
        uint32_t coord = rows.coord + (uint32_t)y * rows.row_weight;
        for (size_t x = 0; x < whole; x += NZ_WORD_PIXELS) {
            for (size_t line = 0; line < size; line++)
                __builtin_prefetch(tested + x * size + line * NZ_LINE_BYTES + rows.prefetch_offset);
            words = append(words, test_word(tested + x * size, b, type), values + x * value_size,
                           coord + (uint32_t)x);
        }
        if (rest) {
            __builtin_prefetch(tested + whole * size + rows.prefetch_offset);
            words = append(words, test_word(tested + last * size, b, type) & last_bits,
                           values + last * value_size, coord + last);
        }
    }
    return words;
}

nz_word *nz_select(const nz_rows *rows, nz_word *words)
{
    switch (rows->type) {
    case NZ_U8:
        return select_typed(*rows, words, NZ_U8);
    case NZ_U16:
        return select_typed(*rows, words, NZ_U16);
    case NZ_I32:
        return select_typed(*rows, words, NZ_I32);
    default:
        return select_typed(*rows, words, NZ_F32);
    }
}
