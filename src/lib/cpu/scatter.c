/*
 * The scatter stage: words of bits to points. Branching on the bits is what costs, so the fast
 * ways write a fixed number of points, and the next word overwrites those that were too many.
 * Each writes its coordinates and then its values, since stores are faster along one cache line.
 */
#include "lib/cpu/avx512.h"
#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

/* The most points by which the fast ways overshoot. */
#define OVERSHOOT 16
#define MOST_ROUNDS 6
/* Words whose picks are listed before any is read: a load stalls on stores that are too recent. */
#define BATCH 32

#define PICK(byte, bit)                                                                            \
    ((uint64_t)((byte) >> (bit)&1) * (bit) << 8 * __builtin_popcount((byte) & ((1 << (bit)) - 1)))
#define PICKS(b)                                                                                   \
    (PICK(b, 1) | PICK(b, 2) | PICK(b, 3) | PICK(b, 4) | PICK(b, 5) | PICK(b, 6) | PICK(b, 7))

/* For each byte: the positions of its set bits, a byte each, and how many there are. */
static const uint64_t picks_of[256] = {NZ_EACH_BYTE(PICKS)};
static const uint8_t count_of[256] = {NZ_EACH_BYTE(__builtin_popcount)};

/* `size` and `has_coords` are constants wherever this is used. */
typedef struct output {
    uint32_t *coords;
    uint8_t *values;
    uint32_t size;
    bool has_coords;
} output;

NZ_INLINE void put_coord(output out, size_t position, nz_word word, size_t bit)
{
    if (out.has_coords)
        out.coords[position] = word.coord + (uint32_t)bit;
}

NZ_INLINE void put_value(output out, size_t position, nz_word word, size_t bit)
{
    nz_write(out.values, position, out.size, nz_read(word.values + bit * out.size, out.size));
}

NZ_INLINE void put_exactly(output out, size_t position, nz_word word, size_t limit)
{
    for (; word.bits && position < limit; word.bits &= word.bits - 1, position++) {
        put_coord(out, position, word, nz_lowest_bit(word.bits));
        put_value(out, position, word, nz_lowest_bit(word.bits));
    }
}

NZ_INLINE void put_rounds(output out, size_t position, nz_word word, size_t rounds)
{
    size_t bits[MOST_ROUNDS];
    for (size_t i = 0; i < rounds; i++, word.bits &= word.bits - 1) {
        bits[i] = nz_lowest_bit(word.bits) % NZ_WORD_PIXELS;
        put_coord(out, position + i, word, bits[i]);
    }
    for (size_t i = 0; i < rounds; i++)
        put_value(out, position + i, word, bits[i]);
}

NZ_INLINE void put_all(output out, size_t position, nz_word word)
{
    for (uint32_t i = 0; out.has_coords && i < NZ_WORD_PIXELS; i++)
        out.coords[position + i] = word.coord + i;
    for (size_t i = 0; i < (size_t)NZ_LINE_VECTORS * out.size; i++)
        nz_store_vector(out.values + position * out.size, i, nz_vector_at(word.values, i));
}

NZ_INLINE size_t byte_of(uint64_t bits, size_t index)
{
    return bits >> 8 * index & 0xff;
}

NZ_INLINE void put_by_table(output out, size_t position, nz_word word)
{
    nz_u32s base = (nz_u32s)nz_splat(word.coord, 4);
    for (size_t i = 0, at = position; out.has_coords && i < 8; i++, base = nz_opaque(base + 8)) {
        nz_pick_coords(out.coords + at, &picks_of[byte_of(word.bits, i)], base);
        at += count_of[byte_of(word.bits, i)];
    }
    for (size_t i = 0, at = position; i < 8; i++) {
        nz_pick_values(out.values + at * out.size, &picks_of[byte_of(word.bits, i)],
                       word.values + 8 * i * out.size, out.size);
        at += count_of[byte_of(word.bits, i)];
    }
}

NZ_INLINE void put_any(output out, size_t position, nz_word word)
{
    if (word.count == NZ_WORD_PIXELS)
        put_all(out, position, word);
    else
        put_by_table(out, position, word);
}

/* Memory would otherwise stand idle during this stage. */
NZ_INLINE void prefetch_values(nz_marks *marks, uint32_t size)
{
    for (size_t line = 0; line < size; line++, marks->upcoming += NZ_LINE_BYTES)
        __builtin_prefetch(marks->upcoming);
}

NZ_INLINE void put_sparse(output out, nz_marks marks, size_t position, size_t rounds)
{
    for (size_t i = 0; i < marks.word_count; i++) {
        nz_word word = marks.words[i];
        prefetch_values(&marks, out.size);
        if (__builtin_expect(word.count <= rounds, true))
            put_rounds(out, position, word, rounds);
        else if (word.count <= rounds + 2)
            put_rounds(out, position, word, rounds + 2);
        else
            put_any(out, position, word);
        position += word.count;
    }
}

NZ_INLINE void put_dense(output out, nz_marks marks, size_t position)
{
    for (size_t i = 0; i < marks.word_count; i++) {
        nz_word word = marks.words[i];
        prefetch_values(&marks, out.size);
        put_any(out, position, word);
        position += word.count;
    }
}

/* The positions of a word's set bits, a byte each. */
NZ_INLINE void list_picks(uint8_t *picks, uint64_t bits)
{
    for (size_t i = 0; i < 8; i++) {
        uint64_t group = picks_of[byte_of(bits, i)] + i * 0x0808080808080808U;
        memcpy(picks, &group, sizeof group);
        picks += count_of[byte_of(bits, i)];
    }
}

NZ_INLINE void put_picked_bytes(output out, size_t position, nz_word word, const uint64_t *picks)
{
    nz_u32s base = (nz_u32s)nz_splat(word.coord, 4);
    size_t done = 0;
    do {
        if (out.has_coords) {
            nz_pick_coords(out.coords + position + done, picks, base);
            nz_pick_coords(out.coords + position + done + 8, picks + 1, base);
        }
        nz_pick_bytes(out.values + position + done, picks, word.values);
        picks += 2;
        done += 16;
    } while (done < word.count);
}

/* A word of bytes fits in registers, so 16 points at a time can come from anywhere in it. */
NZ_INLINE void put_dense_bytes(output out, nz_marks marks, size_t position)
{
    /* Sparser words would ask for each line of the list many times over. */
    const bool fills_lines = marks.points > NZ_LINE_BYTES / sizeof *out.coords * marks.word_count;
    _Alignas(64) uint64_t picks[BATCH][8];
    for (size_t first = 0; first < marks.word_count; first += BATCH) {
        const nz_word *words = marks.words + first;
        size_t count = marks.word_count - first < BATCH ? marks.word_count - first : BATCH;
        for (size_t i = 0; i < count; i++) {
            prefetch_values(&marks, 1);
            if (words[i].count < NZ_WORD_PIXELS)
                list_picks((uint8_t *)picks[i], words[i].bits);
        }
        for (size_t i = 0; i < count; i++) {
            nz_word word = words[i];
            if (fills_lines)
                nz_prefetch_list(out.coords, out.values, position, NZ_WORD_PIXELS);
            if (word.count < NZ_WORD_PIXELS)
                put_picked_bytes(out, position, word, picks[i]);
            else
                put_all(out, position, word);
            position += word.count;
        }
    }
}

NZ_INLINE void scatter_to(output out, nz_marks marks, size_t position, size_t limit)
{
    /* The words that come near the limit are written exactly, after the others. */
    size_t points = marks.points, words = marks.word_count, near_position = position + points;
    bool is_wide = marks.has_avx512 && out.size == 1;
    while (marks.word_count && near_position + (is_wide ? NZ_WORD_PIXELS : OVERSHOOT) > limit)
        near_position -= marks.words[--marks.word_count].count;

    if (NZ_HAS_AVX512 && is_wide)
        nz_scatter_avx512(&marks, out.has_coords ? out.coords + position : NULL,
                          out.values + position);
    else if (8 * points <= 9 * words) /* enough rounds that few words need more */
        put_sparse(out, marks, position, 1);
    else if (8 * points <= 13 * words)
        put_sparse(out, marks, position, 2);
    else if (points <= 3 * words)
        put_sparse(out, marks, position, 4);
    else if (out.size == 1)
        put_dense_bytes(out, marks, position);
    else
        put_dense(out, marks, position);

    for (size_t i = marks.word_count; i < words && near_position < limit; i++) {
        put_exactly(out, near_position, marks.words[i], limit);
        near_position += marks.words[i].count;
    }
}

NZ_INLINE void scatter_sized(const nz_job *job, const nz_marks *marks, uint32_t position,
                             uint32_t limit, uint32_t size)
{
    if (job->coords)
        scatter_to((output){job->coords, job->values, size, true}, *marks, position, limit);
    else
        scatter_to((output){NULL, job->values, size, false}, *marks, position, limit);
}

void nz_scatter(const nz_job *job, const nz_marks *marks, uint32_t position, uint32_t limit)
{
    if (job->rule.type == NZ_U8)
        scatter_sized(job, marks, position, limit, 1);
    else if (job->rule.type == NZ_U16)
        scatter_sized(job, marks, position, limit, 2);
    else
        scatter_sized(job, marks, position, limit, 4);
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
