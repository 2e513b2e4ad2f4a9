/*
 * Red, green and blue are Y plus three offsets that depend on chroma alone. So until one of them
 * clips, hue does not depend on Y, and bounds on value and saturation are bounds on Y. Clipping
 * keeps the channels in order, and so keeps hue in its sixth of the circle.
 */
#include "lib/cpu/routes.h"
#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

#define LEVEL_BITS 4
#define LEVELS (1 << LEVEL_BITS)
/* A factor of 1, for nz_fraction_of() to turn chroma in the high byte into levels. */
#define UNIT (LEVELS << 7)
#define BEYOND_WHITE (256 * LEVELS)

/* In levels: half a step for the rounding of a channel, and the rest for the arithmetic here. */
#define CHANNEL_SLACK 12
#define EDGE_SLACK (2 * CHANNEL_SLACK)
/* How far nz_hsv_ratio() may lie from the true ratio. */
#define HUE_SLACK 0.75
#define SATURATION_SLACK 0.6

#define HUES 180
#define SIXTH 30

/* A half plane of chroma: u and v times these, as fractions, sum to about 0 or more. */
typedef struct nz_edge {
    int16_t u, v;
} nz_edge;

/* The hues that lie within both edges, or within either. */
typedef struct nz_wedge {
    nz_edge edges[2];
    bool is_reflex;
} nz_wedge;

/* Levels are sixteenths of a step of Y. */
typedef struct nz_screen {
    int16_t red_v, green_u, green_v, blue_u; /* what chroma adds to Y, as fractions */
    int16_t black, white;
    int16_t least_y, least_value;
    int16_t value_per_chroma;  /* the most, for each whole step of chroma */
    int16_t saturating_chroma; /* from which even the brightest colour is saturated enough */
    nz_wedge hues, clipped_hues;
} nz_screen;

/* For each pixel of a row: Y may pass from `least` to `most`, except inside the gap. */
typedef struct nz_y_limits {
    uint8_t *least, *most, *gap_first, *gap_last;
} nz_y_limits;

/* Whether the samples that the rule tests are the frame's Y. */
NZ_INLINE bool tests_y(const nz_job *job)
{
    const nz_plane *stored = &job->stored, *y = &job->color[0];
    return job->rule.load == NZ_LOAD_STORED && stored->first == y->first &&
           stored->step == y->step && stored->stride == y->stride;
}

static int16_t nearest(double value)
{
    return (int16_t)(value < 0 ? value - 0.5 : value + 0.5);
}

/* One channel of the pure colour of a hue, from 0 to 1. The channel peaks at the hue `peak`. */
static double pure_channel(double hue, int peak)
{
    double turns = (hue - peak) / HUES + 2.5;
    double distance = __builtin_fabs(turns - (int)turns - 0.5) * HUES / SIXTH;
    return distance < 1 ? 1 : distance > 2 ? 0 : 2 - distance;
}

/* The half circle that follows `hue`, or with a `sign` of -1 the one before it. */
static nz_edge edge_at(const nz_yuv_matrix *m, double hue, int sign)
{
    double red = pure_channel(hue, 0), green = pure_channel(hue, 2 * SIXTH);
    double blue = pure_channel(hue, 4 * SIXTH), scale = (double)sign * UNIT / m->y_gain;
    /* The cross product of grey and that colour, taken back through the matrix. */
    return (nz_edge){nearest(scale * ((green - red) * m->blue_u - (red - blue) * m->green_u)),
                     nearest(scale * ((blue - green) * m->red_v - (red - blue) * m->green_v))};
}

static nz_wedge wedge_of(const nz_yuv_matrix *m, double first, double last)
{
    if (last - first >= HUES)
        return (nz_wedge){0};
    return (nz_wedge){{edge_at(m, first, 1), edge_at(m, last, -1)}, 2 * (last - first) > HUES};
}

static void take_hues(const nz_rule *rule, nz_screen *screen)
{
    int low = rule->hue_low, high = rule->hue_high + (rule->hue_high < low ? HUES : 0);
    screen->hues = wedge_of(&rule->yuv, low - HUE_SLACK, high + HUE_SLACK);
    /* Any colour can clip to white or black, whose hue and saturation are 0. */
    if (rule->saturation_low == 0 && (low == 0 || high >= HUES))
        return;
    int first = (low + SIXTH - 1) / SIXTH * SIXTH - SIXTH, last = high / SIXTH * SIXTH + SIXTH;
    screen->clipped_hues = wedge_of(&rule->yuv, first, last);
}

static nz_screen screen_of(const nz_job *job)
{
    const nz_rule *rule = &job->rule;
    const nz_yuv_matrix *m = &rule->yuv;
    double factor = (double)UNIT / m->y_gain;
    double levels_per_value = (double)LEVELS * (1 << m->fraction_bits) / m->y_gain;
    nz_screen screen = {
        .red_v = nearest(factor * m->red_v),
        .green_u = nearest(-factor * m->green_u),
        .green_v = nearest(-factor * m->green_v),
        .blue_u = nearest(factor * m->blue_u),
        .black = (int16_t)(m->black * LEVELS),
        .white = nearest(m->black * LEVELS + 255 * levels_per_value),
        .least_value = -2 * BEYOND_WHITE,
    };
    uint32_t least = rule->range.outside ? 0 : rule->range.low;
    if (tests_y(job))
        screen.least_y = (int16_t)(least * LEVELS);
    if (rule->load == NZ_LOAD_MAX && least > 0)
        screen.least_value = nearest(screen.black + least * levels_per_value - CHANNEL_SLACK);
    if (rule->saturation_low > 0) {
        double saturation = (rule->saturation_low - SATURATION_SLACK) / 255;
        screen.value_per_chroma = (int16_t)(LEVELS / saturation + 1);
        screen.saturating_chroma = (int16_t)(saturation * 255 * levels_per_value);
    }
    take_hues(rule, &screen);
    return screen;
}

NZ_INLINE nz_i16s lanes_of(int16_t value)
{
    return (nz_i16s){0} + value;
}

/* Chroma about its middle, in the high bytes. */
NZ_INLINE nz_i16s centred(const uint8_t *at)
{
    return (nz_i16s)(nz_high_bytes(at) ^ 0x8000);
}

NZ_INLINE nz_i16s weighed(nz_i16s u, nz_i16s v, int16_t u_factor, int16_t v_factor)
{
    return nz_fraction_of(u, lanes_of(u_factor)) + nz_fraction_of(v, lanes_of(v_factor));
}

NZ_INLINE nz_i16s lies_outside(nz_wedge wedge, nz_i16s u, nz_i16s v)
{
    nz_i16s first = weighed(u, v, wedge.edges[0].u, wedge.edges[0].v);
    nz_i16s last = weighed(u, v, wedge.edges[1].u, wedge.edges[1].v);
    return (wedge.is_reflex ? nz_larger_lanes(first, last) : nz_smaller_lanes(first, last)) <
           -EDGE_SLACK;
}

_Static_assert(LEVELS == 16, "nz_byte_pairs() divides by 16");

/* Rounds down, and stops at 0 and 255. */
NZ_INLINE void store_limit(uint8_t *at, nz_i16s levels)
{
    nz_store_vector(at, 0, nz_byte_pairs(levels));
}

/* Sets limits for the two pixels of each of `count` samples. It may run a vector past the ends. */
static void screen_chroma(const nz_screen *screen, const uint8_t *u, const uint8_t *v, size_t count,
                          nz_y_limits limits)
{
    const nz_screen s = *screen;
    for (size_t i = 0; i < count; i += NZ_VECTOR_BYTES / 2) {
        nz_i16s us = centred(u + i), vs = centred(v + i);
        nz_i16s red = nz_fraction_of(vs, lanes_of(s.red_v));
        nz_i16s green = weighed(us, vs, s.green_u, s.green_v);
        nz_i16s blue = nz_fraction_of(us, lanes_of(s.blue_u));
        nz_i16s high = nz_larger_lanes(red, nz_larger_lanes(green, blue));
        nz_i16s low = nz_smaller_lanes(red, nz_smaller_lanes(green, blue));

        /* Whole steps, rounded up. Where the product overflows, the chroma is saturating. */
        nz_i16s chroma = high - low + (2 * CHANNEL_SLACK + LEVELS - 1);
        nz_i16s most = (nz_i16s)(((nz_u16s)chroma >> LEVEL_BITS) * (uint16_t)s.value_per_chroma +
                                 (uint16_t)(s.black + CHANNEL_SLACK) - (nz_u16s)high);
        most = nz_larger_lanes(most, (chroma >= s.saturating_chroma) & BEYOND_WHITE);
        nz_i16s least = nz_larger_lanes(s.least_value - high, lanes_of(s.least_y));
        nz_i16s is_hopeless = lies_outside(s.clipped_hues, us, vs);
        store_limit(limits.least + 2 * i, nz_larger_lanes(least, is_hopeless & BEYOND_WHITE));
        store_limit(limits.most + 2 * i, most & ~is_hopeless);

        /* A wrong hue stays wrong while no channel clips. A right one's gap ends before it starts.
         */
        nz_i16s unclipped_first = (int16_t)(s.black + CHANNEL_SLACK + LEVELS) - low;
        nz_i16s unclipped_last = (int16_t)(s.white - CHANNEL_SLACK) - high;
        store_limit(limits.gap_first + 2 * i, unclipped_first);
        store_limit(limits.gap_last + 2 * i, unclipped_last & lies_outside(s.hues, us, vs));
    }
}

NZ_INLINE nz_vector lies_within(nz_vector y, const uint8_t *firsts, const uint8_t *lasts, size_t i)
{
    nz_vector first = nz_vector_at(firsts, i), last = nz_vector_at(lasts, i);
    if (NZ_COMPARES_UNSIGNED)
        return (nz_vector)((y >= first) & (y <= last));
    return (nz_vector)((nz_excess(first, y, 1) | nz_excess(y, last, 1)) == 0);
}

NZ_INLINE nz_word *screen_word(const uint8_t *y, size_t x, nz_y_limits limits, uint64_t wanted,
                               nz_word *word)
{
    nz_vector flags[NZ_LINE_VECTORS];
    for (size_t i = 0; i < NZ_LINE_VECTORS; i++) {
        nz_vector ys = nz_vector_at(y + x, i);
        flags[i] = lies_within(ys, limits.least + x, limits.most + x, i) &
                   ~lies_within(ys, limits.gap_first + x, limits.gap_last + x, i);
    }
    word->bits = nz_bits_of(flags) & wanted;
    word->coord = (uint32_t)x;
    return word + (word->bits != 0);
}

/* Appends the words in which a pixel may pass, with their column for `coord`. */
static nz_word *screen_row(const uint8_t *y, size_t count, nz_y_limits limits, nz_word *words)
{
    size_t rest = count % NZ_WORD_PIXELS;
    for (size_t x = 0; x < count - rest; x += NZ_WORD_PIXELS) {
        __builtin_prefetch(y + x + 2 * NZ_PREFETCH_BYTES);
        words = screen_word(y, x, limits, UINT64_MAX, words);
    }
    if (rest) /* as in nz_select() */
        words = screen_word(y, count - NZ_WORD_PIXELS, limits, ~(UINT64_MAX >> rest), words);
    return words;
}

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

bool nz_can_screen(const nz_job *job)
{
    const nz_rule *rule = &job->rule;
    const nz_plane *u = &job->color[1], *v = &job->color[2];
    return rule->tests_color && rule->is_yuv &&
           nz_has_features(NZ_SCREENED_ROUTE_HAS, nz_features_of(job)) && u->x_shift == 1 &&
           v->x_shift == 1 && u->y_shift == v->y_shift &&
           (rule->load != NZ_LOAD_STORED || tests_y(job)) &&
           (!job->mask.first || nz_is_plain(&job->mask));
}

static void refine(const nz_job *job, batch *b)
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

nz_word *nz_screen_strip(const nz_job *job, nz_rect strip, uint8_t *values,
                         nz_strip_buffer *buffers, nz_word *words)
{
    uint8_t *y_buffer = buffers[4].bytes, *u_buffer = buffers[5].bytes;
    uint8_t *v_buffer = u_buffer + sizeof(nz_strip_buffer) / 2;
    nz_screen screen = screen_of(job);
    yuv_row row = {.phase = strip.x % 2};
    uint32_t pairs = (strip.x % 2 + strip.width + 1) / 2;
    nz_word *end = words;
    batch b;
    b.group_count = 0;
    for (uint32_t y = strip.y; y < strip.y + strip.height; y++, values += strip.width) {
        if (y == strip.y || y % (1U << job->color[1].y_shift) == 0) {
            row.u = load_chroma(&job->color[1], strip.x, y, pairs, u_buffer);
            row.v = load_chroma(&job->color[2], strip.x, y, pairs, v_buffer);
            screen_chroma(&screen, row.u, row.v, pairs, limits_in(buffers, 0));
        }
        row.y = nz_load(&job->color[0], (nz_rect){strip.x, y, strip.width, 1}, 0, y_buffer);
        nz_word *word = end;
        end = screen_row(row.y, strip.width, limits_in(buffers, row.phase), end);
        for (; word < end; word++) {
            if (job->mask.first)
                word->bits &= unmasked_bits(nz_plane_address(&job->mask, strip.x + word->coord, y));
            if (b.group_count > BATCH_GROUPS - NZ_WORD_PIXELS / GROUP)
                refine(job, &b);
            gather(&b, row, word, values);
            word->values = values + word->coord;
            word->coord += y * job->row_weight + strip.x;
        }
    }
    refine(job, &b);
    return drop_empty(words, end);
}
