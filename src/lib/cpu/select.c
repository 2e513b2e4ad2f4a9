/* The test stage: 64 pixels to a word of bits, with the empty words left out. */
#include "lib/cpu/avx512.h"
#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

/* The kind of loop. Its fields are constants wherever it is used. */
typedef struct kind {
    uint32_t type;
    bool is_one_sided; /* 8- and 16-bit only, as are the next two */
    bool subtracts, has_lows;
    bool has_mask;
} kind;

/*
 * A key is beyond the range where key - bias > limit, as signed lanes: AVX2 compares no others.
 * For one bound alone it is where key > limit, unsigned.
 */
typedef struct bounds {
    nz_vector bias, limit;
    uint64_t flip; /* turns what test_vector() finds into "kept" */
    nz_signs signs;
    nz_vector range_flip; /* with lows: turns "beyond" into "in range" */
} bounds;

NZ_INLINE bounds bounds_of(const nz_rows *rows, kind k)
{
    nz_range range = rows->range;
    uint32_t size = nz_type_size(k.type), sign = 1U << (8 * size - 1);
    bounds b = {nz_splat(range.low ^ sign, size), nz_splat(range.span ^ sign, size),
                range.outside ? 0 : UINT64_MAX, nz_signs_of(rows->polarity)};
    if (k.is_one_sided) {
        b.limit = nz_splat(range.low ? range.low - 1 : range.span, size);
        b.flip = range.low ? ~b.flip : b.flip;
    }
    b.range_flip = nz_splat((uint32_t)b.flip, 4);
    b.flip = (k.has_lows ? 0 : b.flip) ^ (rows->invert ? UINT64_MAX : 0);
    return b;
}

NZ_INLINE nz_vector beyond(nz_vector v, bounds b, kind k)
{
    if (k.type == NZ_U8)
        return k.is_one_sided ? (nz_vector)(v > b.limit)
                              : (nz_vector)((nz_i8s)(v - b.bias) > (nz_i8s)b.limit);
    if (k.type == NZ_U16)
        return k.is_one_sided
                   ? (nz_vector)((nz_u16s)v > (nz_u16s)b.limit)
                   : (nz_vector)((nz_i16s)((nz_u16s)v - (nz_u16s)b.bias) > (nz_i16s)b.limit);
    nz_u32s key = (nz_u32s)v;
    if (k.type == NZ_F32)
        key ^= (nz_u32s)((nz_i32s)v >> 31) >> 1;
    return (nz_vector)((nz_i32s)(key - (nz_u32s)b.bias) > (nz_i32s)b.limit);
}

/* Where one word's arrays start. The kind says which of them there are. */
typedef struct place {
    const uint8_t *tested, *lows, *mask;
    uint8_t *history;
} place;

NZ_INLINE place place_of(const nz_rows *rows, ptrdiff_t y, size_t x, kind k)
{
    size_t size = nz_type_size(k.type);
    return (place){
        rows->tested + y * rows->tested_stride + x * size,
        k.has_lows ? rows->lows + y * rows->lows_stride + x * size : NULL,
        k.has_mask ? rows->mask + y * rows->mask_stride + x : NULL,
        k.subtracts ? rows->history + y * rows->history_stride + x * size : NULL,
    };
}

NZ_INLINE nz_vector reaches(nz_vector v, nz_vector low, uint32_t size)
{
    return size == 1 ? (nz_vector)(v >= low) : (nz_vector)((nz_u16s)v >= (nz_u16s)low);
}

NZ_INLINE nz_vector test_vector(place at, size_t index, bounds b, kind k)
{
    uint32_t size = nz_type_size(k.type);
    nz_vector v = nz_vector_at(at.tested, index);
    if (k.subtracts) {
        nz_vector previous = nz_vector_at(at.history, index);
        nz_store_vector(at.history, index, v);
        v = nz_distance(v, previous, b.signs, size);
    }
    if (!k.has_lows)
        return beyond(v, b, k);
    return (beyond(v, b, k) ^ b.range_flip) & reaches(v, nz_vector_at(at.lows, index), size);
}

NZ_INLINE uint64_t test_word(place at, bounds b, kind k)
{
    nz_vector flags[NZ_LINE_VECTORS];
    size_t size = nz_type_size(k.type);
    for (size_t i = 0; i < NZ_LINE_VECTORS; i++) {
        nz_vector wide[4];
        for (size_t part = 0; part < size; part++)
            wide[part] = test_vector(at, size * i + part, b, k);
        flags[i] = size == 1   ? wide[0]
                   : size == 2 ? nz_narrow_2(wide[0], wide[1])
                               : nz_narrow_4(wide[0], wide[1], wide[2], wide[3]);
        if (k.has_mask)
            flags[i] = (flags[i] ^ nz_splat((uint32_t)b.flip, 4)) &
                       (nz_vector)(nz_vector_at(at.mask, i) != 0);
    }
    return k.has_mask ? nz_bits_of(flags) : nz_bits_of(flags) ^ b.flip;
}

NZ_INLINE void prefetch_word(const uint8_t *at, size_t size)
{
    for (size_t line = 0; line < size; line++)
        __builtin_prefetch(at + line * NZ_LINE_BYTES);
}

NZ_INLINE nz_word *select_rows(nz_rows rows, nz_word *words, kind k)
{
    size_t size = nz_type_size(k.type), value_size = rows.value_size;
    bounds b = bounds_of(&rows, k);

    /* The last word ends where the row ends, and drops the bits that it repeats. */
    size_t rest = rows.width % NZ_WORD_PIXELS, whole = rows.width - rest;
    size_t last = whole ? rows.width - NZ_WORD_PIXELS : 0;
    uint64_t last_bits = whole ? ~(UINT64_MAX >> rest) : ~(UINT64_MAX << rest);

    ptrdiff_t lows_ahead = k.has_lows ? nz_prefetch_offset(rows.lows_stride, rows.width * size) : 0;
    ptrdiff_t mask_ahead = k.has_mask ? nz_prefetch_offset(rows.mask_stride, rows.width) : 0;

    for (ptrdiff_t y = 0; y < (ptrdiff_t)rows.height; y++) {
        const uint8_t *values = rows.values + y * rows.values_stride;
        const uint8_t *upcoming = rows.upcoming + y * rows.tested_stride;
        uint32_t coord = rows.coord + (uint32_t)y * rows.row_weight;
        for (size_t x = 0; x < whole; x += NZ_WORD_PIXELS) {
            place at = place_of(&rows, y, x, k);
            prefetch_word(upcoming + x * size, size);
            if (k.subtracts)
                prefetch_word(at.history + NZ_PREFETCH_BYTES, size);
            if (k.has_lows)
                prefetch_word(at.lows + lows_ahead, size);
            if (k.has_mask)
                prefetch_word(at.mask + mask_ahead, 1);
            words =
                nz_append(words, test_word(at, b, k), values + x * value_size, coord + (uint32_t)x);
        }
        if (rest) {
            prefetch_word(upcoming + whole * size, size);
            words = nz_append(words, test_word(place_of(&rows, y, last, k), b, k) & last_bits,
                              values + last * value_size, coord + (uint32_t)last);
        }
    }
    return words;
}

/* Each of these three settles one more of the kind's fields. */

NZ_INLINE nz_word *select_masked(const nz_rows *rows, nz_word *words, kind k)
{
    kind masked = k;
    masked.has_mask = true;
    return rows->mask ? select_rows(*rows, words, masked) : select_rows(*rows, words, k);
}

NZ_INLINE nz_word *select_subtracted(const nz_rows *rows, nz_word *words, kind k)
{
    kind subtracted = k;
    subtracted.subtracts = true;
    return rows->history ? select_masked(rows, words, subtracted) : select_masked(rows, words, k);
}

NZ_INLINE nz_word *select_small(const nz_rows *rows, nz_word *words, uint32_t type)
{
    nz_range range = rows->range;
    bool is_one_sided = range.low == 0 || range.low + range.span == (type == NZ_U8 ? 0xff : 0xffff);
    if (rows->lows)
        return select_subtracted(rows, words, (kind){.type = type, .has_lows = true});
    if (is_one_sided && NZ_COMPARES_UNSIGNED)
        return select_subtracted(rows, words, (kind){.type = type, .is_one_sided = true});
    return select_subtracted(rows, words, (kind){.type = type});
}

nz_word *nz_select(const nz_rows *rows, nz_word *words)
{
    bool is_simple = rows->type == NZ_U8 && rows->value_size == 1 && !rows->lows && !rows->mask &&
                     !rows->history;
    if (NZ_HAS_AVX512 && rows->has_avx512 && is_simple && rows->width % NZ_WORD_PIXELS == 0)
        return nz_select_avx512(rows, words);
    if (rows->type == NZ_U8)
        return select_small(rows, words, NZ_U8);
    if (rows->type == NZ_U16)
        return select_small(rows, words, NZ_U16);
    /* A positive float is its own key, and a negative one misses a positive range either way. */
    if (rows->type == NZ_I32 || (uint64_t)rows->range.low + rows->range.span <= INT32_MAX)
        return select_masked(rows, words, (kind){.type = NZ_I32});
    return select_masked(rows, words, (kind){.type = NZ_F32});
}

/* It prefetches at half pace, which leaves memory some work during the other stages. */
NZ_INLINE void screen_typed(nz_marks *given, nz_range range, uint32_t type)
{
    nz_marks marks = *given;
    kind k = {.type = type};
    bounds b = bounds_of(&(nz_rows){.range = range}, k);
    size_t size = nz_type_size(type);
    nz_word *end = marks.words;
    for (size_t i = 0; i < marks.word_count; i++) {
        nz_word word = marks.words[i];
        prefetch_word(marks.upcoming, (size + 1) / 2);
        marks.upcoming += size * NZ_LINE_BYTES / 2;
        end = nz_append(end, word.bits & test_word((place){word.values}, b, k), word.values,
                        word.coord);
    }
    given->word_count = (size_t)(end - marks.words);
    given->upcoming = marks.upcoming;
}

void nz_screen(nz_marks *marks, uint32_t type, nz_range range)
{
    if (type == NZ_U8)
        screen_typed(marks, range, NZ_U8);
    else if (type == NZ_U16)
        screen_typed(marks, range, NZ_U16);
    else if (type == NZ_I32)
        screen_typed(marks, range, NZ_I32);
    else
        screen_typed(marks, range, NZ_F32);
}
