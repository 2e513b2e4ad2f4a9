/*
 * The scatter stage: words of bits to points. Branching on the bits is what costs, so the fast
 * ways write a fixed number of points, and the next word overwrites those that were too many.
 */
#include "cpu/simd.h"
#include "cpu/stages.h"

/* The most points by which the fast ways overshoot. */
#define OVERSHOOT 8
/* As a number of rounds: take every word a byte at a time. */
#define BY_TABLE 0

#define EACH_4(f, n) f(n), f((n) + 1), f((n) + 2), f((n) + 3)
#define EACH_16(f, n) EACH_4(f, n), EACH_4(f, (n) + 4), EACH_4(f, (n) + 8), EACH_4(f, (n) + 12)
#define EACH_64(f, n)                                                                              \
    EACH_16(f, n), EACH_16(f, (n) + 16), EACH_16(f, (n) + 32), EACH_16(f, (n) + 48)
#define EACH_BYTE(f) EACH_64(f, 0), EACH_64(f, 64), EACH_64(f, 128), EACH_64(f, 192)
#define PICK(byte, bit)                                                                            \
    ((uint64_t)((byte) >> (bit)&1) * (bit) << 8 * __builtin_popcount((byte) & ((1 << (bit)) - 1)))
#define PICKS(b)                                                                                   \
    (PICK(b, 1) | PICK(b, 2) | PICK(b, 3) | PICK(b, 4) | PICK(b, 5) | PICK(b, 6) | PICK(b, 7))

/* For each byte: the positions of its set bits, a byte each, and how many there are. */
static const uint64_t picks_of[256] = {EACH_BYTE(PICKS)};
static const uint8_t count_of[256] = {EACH_BYTE(__builtin_popcount)};

/* `size` and `has_coords` are constants wherever this is used. */
typedef struct output {
    uint32_t *coords;
    uint8_t *values;
    uint32_t size;
    bool has_coords;
} output;

NZ_INLINE void put_point(output out, size_t position, nz_word word, size_t bit)
{
    if (out.has_coords)
        out.coords[position] = word.coord + (uint32_t)bit;
    nz_write(out.values, position, out.size, nz_read(word.values + bit * out.size, out.size));
}

NZ_INLINE void put_exactly(output out, size_t position, nz_word word, size_t limit)
{
    for (; word.bits && position < limit; word.bits &= word.bits - 1)
        put_point(out, position++, word, nz_lowest_bit(word.bits));
}

NZ_INLINE void put_rounds(output out, size_t position, nz_word word, size_t rounds)
{
    for (size_t i = 0; i < rounds; i++, word.bits &= word.bits - 1)
        put_point(out, position + i, word, nz_lowest_bit(word.bits) % NZ_WORD_PIXELS);
}

NZ_INLINE void put_all(output out, size_t position, nz_word word)
{
    for (uint32_t i = 0; out.has_coords && i < NZ_WORD_PIXELS; i++)
        out.coords[position + i] = word.coord + i;
    for (size_t i = 0; i < (size_t)NZ_LINE_VECTORS * out.size; i++)
        nz_store_vector(out.values + position * out.size, i, nz_vector_at(word.values, i));
}

NZ_INLINE void put_by_table(output out, size_t position, nz_word word)
{
    nz_u32s base = (nz_u32s)nz_splat(word.coord, 4);
    for (size_t i = 0; i < 8; i++, base += 8) {
        size_t byte = word.bits >> 8 * i & 0xff;
        if (out.has_coords)
            nz_pick_coords(out.coords + position, &picks_of[byte], base);
        nz_pick_values(out.values + position * out.size, &picks_of[byte],
                       word.values + 8 * i * out.size, out.size);
        position += count_of[byte];
    }
}

NZ_INLINE void put_words(output out, const nz_word *words, const nz_word *end, size_t position,
                         size_t rounds)
{
    for (; words < end; words++) {
        nz_word word = *words;
        if (rounds != BY_TABLE && __builtin_expect(word.count <= rounds, true))
            put_rounds(out, position, word, rounds);
        else if (rounds != BY_TABLE && word.count <= 2 * rounds)
            put_rounds(out, position, word, 2 * rounds);
        else if (word.count == NZ_WORD_PIXELS)
            put_all(out, position, word);
        else
            put_by_table(out, position, word);
        position += word.count;
    }
}

NZ_INLINE void scatter_to(output out, const nz_word *words, size_t word_count, size_t points,
                          size_t position, size_t limit)
{
    /* The words that come near the limit are written exactly, after the others. */
    const nz_word *end = words + word_count, *near = end;
    size_t near_position = position + points;
    while (near > words && near_position + OVERSHOOT > limit)
        near_position -= (--near)->count;

    /* Enough rounds that few words need more. */
    if (8 * points <= 9 * word_count)
        put_words(out, words, near, position, 1);
    else if (8 * points <= 13 * word_count)
        put_words(out, words, near, position, 2);
    else if (points <= 3 * word_count)
        put_words(out, words, near, position, 4);
    else
        put_words(out, words, near, position, BY_TABLE);

    for (; near < end && near_position < limit; near_position += near++->count)
        put_exactly(out, near_position, *near, limit);
}

NZ_INLINE void scatter_sized(const nz_job *job, const nz_word *words, size_t word_count,
                             uint32_t points, uint32_t position, uint32_t limit, uint32_t size)
{
    output with_coords = {job->coords, job->values, size, true};
    output values_alone = {NULL, job->values, size, false};
    if (job->coords)
        scatter_to(with_coords, words, word_count, points, position, limit);
    else
        scatter_to(values_alone, words, word_count, points, position, limit);
}

void nz_scatter(const nz_job *job, const nz_word *words, size_t word_count, uint32_t points,
                uint32_t position, uint32_t limit)
{
    if (job->rule.type == NZ_U8)
        scatter_sized(job, words, word_count, points, position, limit, 1);
    else if (job->rule.type == NZ_U16)
        scatter_sized(job, words, word_count, points, position, limit, 2);
    else
        scatter_sized(job, words, word_count, points, position, limit, 4);
}

uint32_t nz_count_points(nz_word *words, size_t word_count)
{
    uint32_t points = 0;
    for (size_t i = 0; i < word_count; i++) {
        words[i].count = (uint32_t)__builtin_popcountll(words[i].bits);
        points += words[i].count;
    }
    return points;
}
