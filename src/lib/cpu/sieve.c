#include "lib/cpu/sieve.h"

#include "lib/cpu/screen.h"
#include "lib/cpu/simd.h"

/* Candidates are gathered with their neighbours, a byte of a word's bits at a time. */
#define GROUP 8
#define BATCH_GROUPS 64
#define BATCH_PIXELS ((size_t)BATCH_GROUPS * GROUP)

typedef struct batch {
    _Alignas(64) uint8_t components[3][BATCH_PIXELS];
    uint8_t *bits[BATCH_GROUPS], *values[BATCH_GROUPS]; /* where each group's answers go */
    size_t group_count;
} batch;

/* One row. `phase` is 1 if its first pixel is the second of a pair. */
typedef struct yuv_row {
    const uint8_t *y, *u, *v;
    size_t phase;
} yuv_row;

bool nz_can_sieve(const nz_job *job)
{
    const nz_rule *rule = &job->rule;
    const nz_plane *u = &job->color[1], *v = &job->color[2];
    if (!rule->tests_color || !rule->is_yuv || rule->type != NZ_U8)
        return false;
    return u->x_shift == 1 && v->x_shift == 1 && u->y_shift == v->y_shift &&
           (rule->load != NZ_LOAD_STORED || nz_tests_y(job)) && !rule->shift && !rule->invert &&
           rule->reference == NZ_REFERENCE_NONE && !job->min_map.first && !job->cutoff &&
           (!job->mask.first || (job->mask.type == NZ_U8 && nz_is_plain(&job->mask)));
}

static void judge(const nz_job *job, batch *b)
{
    size_t count = b->group_count * GROUP;
    for (size_t i = 0; i < 3 && count % NZ_WORD_PIXELS; i++) /* the last word is tested whole */
        memset(b->components[i] + count, 0, -count % NZ_WORD_PIXELS);
    for (size_t first = 0; first < b->group_count; first += NZ_WORD_PIXELS / GROUP) {
        const uint8_t *const yuv[3] = {b->components[0] + first * GROUP,
                                       b->components[1] + first * GROUP,
                                       b->components[2] + first * GROUP};
        uint8_t samples[NZ_WORD_PIXELS];
        uint64_t passed = nz_test_yuv_word(&job->rule, yuv, samples);
        for (size_t i = 0; i < NZ_WORD_PIXELS / GROUP && first + i < b->group_count; i++) {
            *b->bits[first + i] &= (uint8_t)(passed >> i * GROUP);
            memcpy(b->values[first + i], samples + i * GROUP, GROUP);
        }
    }
    b->group_count = 0;
}

/* The word's coord is still its column. */
static void gather(batch *b, yuv_row row, nz_word *word, uint8_t *values)
{
    static const uint64_t pairs[2] = {0x0303020201010000U, 0x0403030202010100U};
    size_t count = b->group_count;
    for (uint64_t left = word->bits; left; count++) {
        size_t group = nz_lowest_bit(left) / GROUP, x = word->coord + group * GROUP;
        size_t place = row.phase + x;
        memcpy(b->components[0] + count * GROUP, row.y + x, GROUP);
        nz_pick_values(b->components[1] + count * GROUP, &pairs[place % 2], row.u + place / 2, 1);
        nz_pick_values(b->components[2] + count * GROUP, &pairs[place % 2], row.v + place / 2, 1);
        b->bits[count] = (uint8_t *)&word->bits + group;
        b->values[count] = values + x;
        left &= ~((uint64_t)0xff << group * GROUP);
    }
    b->group_count = count;
}

static uint64_t unmasked_bits(const uint8_t *mask)
{
    nz_vector flags[NZ_LINE_VECTORS];
    for (size_t i = 0; i < NZ_LINE_VECTORS; i++)
        flags[i] = (nz_vector)(nz_vector_at(mask, i) != 0);
    return nz_bits_of(flags);
}

/* One byte for each pair, always in `buffer`, since reads run past the last. */
static const uint8_t *load_chroma(const nz_plane *plane, uint32_t x, uint32_t y, uint32_t count,
                                  uint8_t *buffer)
{
    nz_plane pairs = *plane;
    pairs.x_shift = pairs.y_shift = 0;
    const uint8_t *samples =
        nz_load(&pairs, (nz_rect){x >> 1, y >> plane->y_shift, count, 1}, 0, buffer);
    if (samples == buffer)
        return buffer;
    for (size_t at = 0; at < count; at += NZ_LINE_BYTES)
        __builtin_prefetch(samples + at + NZ_PREFETCH_BYTES);
    return memcpy(buffer, samples, count);
}

static nz_y_limits limits_in(nz_strip_buffer *buffers, size_t offset)
{
    return (nz_y_limits){buffers[0].bytes + offset, buffers[1].bytes + offset,
                         buffers[2].bytes + offset, buffers[3].bytes + offset};
}

static nz_word *drop_empty(nz_word *words, const nz_word *end)
{
    for (const nz_word *word = words; word < end; word++) {
        *words = *word;
        words += word->bits != 0;
    }
    return words;
}

nz_word *nz_sieve(const nz_job *job, nz_rect strip, uint8_t *values, nz_strip_buffer *buffers,
                  nz_word *words)
{
    uint8_t *y_buffer = buffers[4].bytes, *u_buffer = buffers[5].bytes;
    uint8_t *v_buffer = u_buffer + sizeof(nz_strip_buffer) / 2;
    nz_screen screen = nz_screen_of(job);
    yuv_row row = {.phase = strip.x % 2};
    uint32_t pairs = (strip.x % 2 + strip.width + 1) / 2;
    nz_word *end = words;
    batch b;
    b.group_count = 0;
    for (uint32_t y = strip.y; y < strip.y + strip.height; y++, values += strip.width) {
        if (y == strip.y || y % (1U << job->color[1].y_shift) == 0) {
            row.u = load_chroma(&job->color[1], strip.x, y, pairs, u_buffer);
            row.v = load_chroma(&job->color[2], strip.x, y, pairs, v_buffer);
            nz_screen_chroma(&screen, row.u, row.v, pairs, limits_in(buffers, 0));
        }
        row.y = nz_load(&job->color[0], (nz_rect){strip.x, y, strip.width, 1}, 0, y_buffer);
        nz_word *word = end;
        end = nz_screen_row(row.y, strip.width, limits_in(buffers, row.phase), end);
        for (; word < end; word++) {
            if (job->mask.first)
                word->bits &= unmasked_bits(nz_plane_address(&job->mask, strip.x + word->coord, y));
            if (b.group_count > BATCH_GROUPS - NZ_WORD_PIXELS / GROUP)
                judge(job, &b);
            gather(&b, row, word, values);
            word->values = values + word->coord;
            word->coord += y * job->row_weight + strip.x;
        }
    }
    judge(job, &b);
    return drop_empty(words, end);
}
