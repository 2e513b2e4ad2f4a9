#include "lib/cpu/avx512.h"

#if NZ_HAS_AVX512
#include <immintrin.h>

#define WIDE __attribute__((target("avx512f,avx512bw,avx512vbmi,avx512vbmi2")))
#define ITSELF(n) (n)

static const uint8_t counting[NZ_WORD_PIXELS] = {NZ_EACH_64(ITSELF, 0)};

WIDE NZ_INLINE __m512i line_at(const uint8_t *at)
{
    return _mm512_loadu_si512(at);
}

WIDE nz_word *nz_select_avx512(const nz_rows *given, nz_word *words)
{
    const nz_rows rows = *given;
    __m512i low = _mm512_set1_epi8((char)rows.range.low);
    __m512i span = _mm512_set1_epi8((char)rows.range.span);
    uint64_t flip = (rows.range.outside != 0) != rows.invert ? UINT64_MAX : 0;
    for (ptrdiff_t y = 0; y < (ptrdiff_t)rows.height; y++) {
        const uint8_t *tested = rows.tested + y * rows.tested_stride;
        const uint8_t *upcoming = rows.upcoming + y * rows.tested_stride;
        const uint8_t *values = rows.values + y * rows.values_stride;
        uint32_t coord = rows.coord + (uint32_t)y * rows.row_weight;
        for (size_t x = 0; x < rows.width; x += NZ_WORD_PIXELS) {
            __builtin_prefetch(upcoming + x);
            uint64_t bits =
                _mm512_cmple_epu8_mask(_mm512_sub_epi8(line_at(tested + x), low), span) ^ flip;
            words = nz_append(words, bits, values + x, coord + (uint32_t)x);
        }
    }
    return words;
}

WIDE NZ_INLINE void put_coords(uint32_t *to, __m512i base, __m128i picks)
{
    _mm512_storeu_si512(to, _mm512_add_epi32(base, _mm512_cvtepu8_epi32(picks)));
}

/* A word's first `usual` points are written with no branch. */
WIDE NZ_INLINE void put_words(nz_marks marks, uint32_t *coords, uint8_t *values, uint32_t usual)
{
    const __m512i places = line_at(counting);
    size_t at = 0;
    for (size_t i = 0; i < marks.word_count; i++) {
        nz_word word = marks.words[i];
        __builtin_prefetch(marks.upcoming + i * NZ_WORD_PIXELS);
        nz_prefetch_list(coords, values, at, usual);
        __m512i line = line_at(word.values);
        line = _mm512_mask_compress_epi8(line, word.bits, line);
        if (usual > 16 || word.count > 16)
            _mm512_storeu_si512(values + at, line);
        else
            _mm_storeu_si128((void *)(values + at), _mm512_castsi512_si128(line));
        if (coords) {
            __m512i picks = _mm512_mask_compress_epi8(places, word.bits, places);
            __m512i base = _mm512_set1_epi32((int)word.coord);
            put_coords(coords + at, base, _mm512_castsi512_si128(picks));
            if (usual > 16 || word.count > 16) {
                put_coords(coords + at + 16, base, _mm512_extracti32x4_epi32(picks, 1));
                put_coords(coords + at + 32, base, _mm512_extracti32x4_epi32(picks, 2));
                if (usual > 48 || word.count > 48)
                    put_coords(coords + at + 48, base, _mm512_extracti32x4_epi32(picks, 3));
            }
        }
        at += word.count;
    }
}

WIDE void nz_scatter_avx512(const nz_marks *marks, uint32_t *coords, uint8_t *values)
{
    if (marks->points <= 11 * marks->word_count)
        put_words(*marks, coords, values, 16);
    else
        put_words(*marks, coords, values, 64);
}

typedef uint32_t lanes __attribute__((vector_size(64)));

/* Half of each entry that a word of pixels names: 16 keys to a vector. */
WIDE NZ_INLINE void gather(__m512i halves[4], const void *table, const __m512i keys[4],
                           uint32_t x_shift)
{
    for (size_t i = 0; i < 4U >> x_shift; i++)
        halves[i] = _mm512_i32gather_epi32(keys[i], table, sizeof(nz_class_entry));
}

#define OF_PIXEL(n) (4 * (n) % 128)
#define OF_PAIR(n) ((n) / 2 * 4)

/* For each pixel, byte `offset` modulo 4 of its 32-bit lane. */
WIDE NZ_INLINE __m512i field(const __m512i halves[4], size_t offset, uint32_t x_shift)
{
    static const uint8_t starts[2][NZ_WORD_PIXELS] = {{NZ_EACH_64(OF_PIXEL, 0)},
                                                      {NZ_EACH_64(OF_PAIR, 0)}};
    __m512i order = line_at(starts[x_shift]) | _mm512_set1_epi8((char)(offset % 4));
    __m512i first = _mm512_permutex2var_epi8(halves[0], order, halves[1]);
    return x_shift ? first
                   : _mm512_mask_blend_epi64(0xf0, first,
                                             _mm512_permutex2var_epi8(halves[2], order, halves[3]));
}

#define FIELD(halves, name) field(halves, offsetof(nz_class_entry, name), x_shift)

WIDE NZ_INLINE __m512i changed(__m512i v, uint64_t where, __m512i change)
{
    return _mm512_mask_blend_epi8(where, v, v ^ change);
}

/* Returns the levels. A pixel's fourth byte is not read, since it may be beyond the frame. */
WIDE NZ_INLINE __m512i split_pixels(const uint8_t *at, bool is_blue_first, __m512i keys[4])
{
    const lanes firsts = (lanes)_mm512_set4_epi32(0x0c0c, 0x0808, 0x0404, 0) | 0x80800000;
    __m512i sides = (__m512i)(firsts + (is_blue_first ? 0x0002U : 0x0200U)), pixels[4];
    for (size_t i = 0; i < 4; i++) {
        pixels[i] = _mm512_maskz_loadu_epi8(0x7777777777777777, at + 64 * i);
        keys[i] = _mm512_sub_epi8(_mm512_shuffle_epi8(pixels[i], sides),
                                  _mm512_shuffle_epi8(pixels[i], (__m512i)(firsts + 0x0101)));
    }
    return field(pixels, 1, 0);
}

/* Returns the first row's levels. */
WIDE NZ_INLINE __m512i load_word(nz_piece p, size_t x, uint32_t x_shift, __m512i keys[4])
{
    if (!x_shift && p.pixels)
        return split_pixels(p.pixels + 4 * x, p.is_blue_first, keys);
    const uint8_t *first = p.keys + 2 * (x >> x_shift);
    for (size_t i = 0; i < 4U >> x_shift; i++)
        keys[i] = _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)(first + 32 * i)));
    return line_at(p.levels[0] + x);
}

/* With `pixels`, the keys and levels lie in the workspace. */
WIDE NZ_INLINE void save_word(nz_piece p, size_t x, __m512i levels, const __m512i keys[4])
{
    _mm512_storeu_si512((void *)(p.levels[0] + x), levels);
    for (size_t i = 0; i < 4; i++)
        _mm256_storeu_si256((void *)(p.keys + 2 * x + 32 * i), _mm512_cvtepi32_epi16(keys[i]));
}

WIDE NZ_INLINE void label_rows(const nz_class_entry *entries, const nz_plane *planes, nz_piece p,
                               nz_doubts *found, uint32_t x_shift, uint32_t rows)
{
    nz_ahead ahead = nz_ahead_of(planes, p.rect, x_shift);
    size_t counts[2] = {0, 0}, last = p.rect.width - NZ_WORD_PIXELS;
    for (size_t next = 0; next < p.rect.width; next += NZ_WORD_PIXELS) {
        size_t x = next < last ? next : last;
        nz_prefetch_ahead(&ahead, x_shift, rows);
        __m512i keys[4], front[4], back[4], places[2], labels[2];
        __m512i levels = load_word(p, x, x_shift, keys);
        uint64_t is_later[2] = {0, 0};
        gather(front, entries, keys, x_shift);
        for (size_t row = 0; row < rows; row++) {
            places[row] =
                _mm512_sub_epi8(row ? line_at(p.levels[row] + x) : levels, FIELD(front, origin));
            is_later[row] = _mm512_cmpgt_epi8_mask(places[row], FIELD(front, last));
            labels[row] = FIELD(front, label);
        }
        if (is_later[0] | is_later[1]) {
            gather(back, entries->middles, keys, x_shift);
            for (size_t row = 0; row < rows; row++) {
                uint64_t is_second = _mm512_cmpgt_epi8_mask(places[row], FIELD(front, pair_last));
                __m512i middle =
                    changed(FIELD(back, middles[0]), is_second, FIELD(back, middles[1]));
                __m512i change =
                    changed(FIELD(back, changes[0]), is_second, FIELD(back, changes[1]));
                change = changed(change, _mm512_cmpgt_epi8_mask(places[row], middle),
                                 _mm512_srli_epi16(change, 4));
                labels[row] = changed(labels[row], is_later[row], change & _mm512_set1_epi8(15));
            }
        }
        for (size_t row = 0; row < rows; row++) {
            _mm512_storeu_si512(p.labels[row] + x, labels[row]);
            uint64_t bits = _mm512_cmpge_epu8_mask(labels[row], _mm512_set1_epi8(NZ_UNSURE));
            if (!x_shift && p.pixels && bits)
                save_word(p, x, levels, keys);
            found[row].bits[counts[row]] = bits;
            found[row].columns[counts[row]] = x;
            counts[row] += bits != 0;
        }
    }
    for (size_t row = 0; row < rows; row++)
        found[row].count = counts[row];
}

WIDE void nz_label_avx512(const nz_class_entry *entries, const nz_plane *planes,
                          const nz_piece *piece, nz_doubts found[2])
{
    if (piece->rect.height == 2)
        label_rows(entries, planes, *piece, found, 1, 2);
    else if (piece->x_shift)
        label_rows(entries, planes, *piece, found, 1, 1);
    else
        label_rows(entries, planes, *piece, found, 0, 1);
}
#endif
