#include "lib/cpu/edges.h"

#include "lib/cpu/simd.h"

/* A bit for each of a word's bytes, but the last, that equals the next. */
NZ_INLINE uint64_t repeats_in(const uint8_t *values)
{
    /* The last vector looks back instead, so that nothing beyond the word is read. */
    const uint64_t early = UINT64_MAX >> NZ_VECTOR_BYTES;
    nz_vector flags[NZ_LINE_VECTORS];
    for (size_t i = 0; i < NZ_LINE_VECTORS; i++) {
        const uint8_t *beside = i + 1 < NZ_LINE_VECTORS ? values + 1 : values - 1;
        flags[i] = (nz_vector)(nz_vector_at(values, i) == nz_vector_at(beside, i));
    }
    uint64_t bits = nz_bits_of(flags);
    return (bits & early) | (bits >> 1 & ~early);
}

typedef struct word_ends {
    uint64_t firsts, lasts;
    uint32_t coord;
} word_ends;

/* As in the scatter stage, it writes a fixed number, and those too many are overwritten. */
NZ_INLINE void put_runs(nz_run_ends *to, word_ends *word, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        to[i].first = word->coord + (uint32_t)nz_lowest_bit(word->firsts);
        to[i].last = word->coord + (uint32_t)nz_lowest_bit(word->lasts);
        word->firsts &= word->firsts - 1;
        word->lasts &= word->lasts - 1;
    }
}

NZ_INLINE void list_words(nz_edges *edges, nz_marks marks, bool is_by_value)
{
    nz_run_ends *end = edges->runs->ends + edges->runs->count;
    /* No run can follow this one, which ends in the last column that a key can hold. */
    nz_run_ends latest = edges->runs->count ? end[-1] : (nz_run_ends){0, UINT32_MAX - 1};
    uint8_t last_value = edges->last_value;
    /* Memory would otherwise stand idle. The scatter stage fetches a line a word before these. */
    const uint8_t *upcoming = marks.upcoming + marks.word_count * NZ_LINE_BYTES;
    for (const nz_word *word = marks.words; word < marks.words + marks.word_count; word++) {
        for (size_t line = 0; line < 2; line++, upcoming += NZ_LINE_BYTES)
            __builtin_prefetch(upcoming, 0, 2);
        uint64_t goes_on = word->bits & word->bits >> 1;
        const size_t lowest = nz_lowest_bit(word->bits);
        bool continues = word->coord + (uint32_t)lowest == latest.last + 1;
        if (is_by_value) {
            goes_on &= repeats_in(word->values);
            continues &= word->values[lowest] == last_value;
            last_value = word->values[63 - __builtin_clzll(word->bits)];
        }
        word_ends rest = {word->bits & ~(goes_on << 1), word->bits & ~goes_on, word->coord};
        nz_run_ends *start = end - continues;
        end = start + __builtin_popcountll(rest.lasts);
        put_runs(start, &rest, 2);
        start->first = continues ? latest.first : start->first;
        for (start += 2; rest.lasts; start += NZ_SPARE_RUNS)
            put_runs(start, &rest, NZ_SPARE_RUNS);
        latest.first = end[-1].first;
        latest.last = word->coord + 63 - (uint32_t)__builtin_clzll(word->bits);
    }
    edges->runs->count = (uint32_t)(end - edges->runs->ends);
    edges->last_value = last_value;
}

static void list_runs(nz_edges *edges, nz_marks marks)
{
    if (edges->runs->is_by_value)
        list_words(edges, marks, true);
    else
        list_words(edges, marks, false);
}

void nz_list_runs(nz_edges *edges, const nz_marks *marks, uint32_t most_points)
{
    nz_marks whole = *marks;
    while (whole.points > most_points)
        whole.points -= whole.words[--whole.word_count].count;
    list_runs(edges, whole);
    if (whole.word_count == marks->word_count || whole.points == most_points)
        return;
    nz_word cut = marks->words[whole.word_count];
    uint64_t beyond = cut.bits;
    for (uint32_t points = whole.points; points < most_points; points++)
        beyond &= beyond - 1;
    cut.bits ^= beyond;
    list_runs(edges, (nz_marks){&cut, 1, .upcoming = marks->upcoming});
}
