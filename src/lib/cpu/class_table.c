/*
 * The classes of 8-bit colours, by a table. A colour is a level and a key: Y with U and V, or G
 * with R - G and B - G modulo 256. Along the levels of one key the class seldom changes, so an
 * entry holds the longest runs. Levels outside them are unsure, and are refined by the exact
 * arithmetic.
 *
 * Entries are filled between frames, for the keys that frames have shown. So a change of classes
 * never costs the whole table at once, and threads only read it.
 */
#include "lib/cpu/grid.h"
#include "lib/cpu/simd.h"
#include "lib/cpu/stages.h"

#include <stdatomic.h>

#define KEYS 65536
#define LEVELS 256
#define SEGMENTS 5
/* Labels beyond the classes. */
#define UNSURE 14
#define UNFILLED 15
/* An entry costs 256 colours, so this holds the filling to a quarter of a frame by arithmetic. */
#define PIXELS_PER_FILL 1024
/* New classes are first filled for every so many pixels, of every so many rows. */
#define SAMPLE_SPACING 8

#define PIECE_PIXELS 2048
#define BATCH_PIXELS 256

/*
 * The levels form a circle, and a place on it counts from -128 at the start of the longest run.
 * That run is the first segment, and two pairs of segments follow. The arrays hold the first pair's
 * byte, and then what turns it into the second's by exclusive or.
 */
typedef struct entry {
    uint8_t origin;      /* a level less this is its place */
    uint8_t label, last; /* of the first segment */
    uint8_t pair_last;   /* of the first pair */
    uint8_t middles[2];  /* the last place of a pair's first segment */
    uint8_t changes[2];  /* to its label from `label`, and in the high half on to the next */
} entry;

/* A vector of entries, as a vector for each byte. */
typedef union entry_lanes {
    struct {
        nz_vector origin, label, last, pair_last, middles[2], changes[2];
    };
    nz_vector bytes[sizeof(entry)];
} entry_lanes;

struct nz_class_table {
    _Alignas(64) entry entries[KEYS];
    atomic_bool is_wanted[KEYS], has_wanted[KEYS / 256]; /* the second, by a key's high byte */
    nz_rule rule;                                        /* that the entries are for */
};

/* Colours that wait for the exact arithmetic. */
typedef struct batch {
    uint8_t levels[BATCH_PIXELS];
    uint16_t keys[BATCH_PIXELS];
    uint8_t *labels[BATCH_PIXELS];
    size_t count;
} batch;

static void classify_batch(const nz_job *job, const batch *b, uint8_t *labels)
{
    uint8_t firsts[BATCH_PIXELS], seconds[BATCH_PIXELS];
    bool is_yuv = job->rule.is_yuv;
    size_t count = (b->count + NZ_WORD_PIXELS - 1) / NZ_WORD_PIXELS * NZ_WORD_PIXELS;
    for (size_t i = 0; i < count; i++) {
        uint8_t base = b->levels[i] & (is_yuv ? 0 : 0xff);
        firsts[i] = (uint8_t)(b->keys[i] + base);
        seconds[i] = (uint8_t)((b->keys[i] >> 8) + base);
    }
    nz_colors colors = {true, {is_yuv ? b->levels : firsts, is_yuv ? firsts : b->levels, seconds}};
    nz_classify(job, (nz_rect){0, 0, (uint32_t)count, 1}, &colors, NULL, labels);
}

/* Filling */

/* Makes the longest runs sure, for as long as they and the gaps between them fit an entry. */
static void choose_runs(const uint16_t *starts, size_t count, bool *is_sure)
{
    for (size_t segments = 1;;) {
        size_t best = 0, best_length = 0, best_segments = 0;
        for (size_t i = 0; i < count; i++) {
            size_t length = is_sure[i] ? 0 : (size_t)(starts[i + 1] - starts[i]);
            size_t then =
                segments + (i > 0 && !is_sure[i - 1]) + (i + 1 < count && !is_sure[i + 1]);
            if (length > best_length && then <= SEGMENTS) {
                best = i;
                best_length = length;
                best_segments = then;
            }
        }
        if (best_length == 0)
            return;
        is_sure[best] = true;
        segments = best_segments;
    }
}

/* Returns how many there are. The last start is followed by the end. */
static size_t find_runs(const uint8_t *labels, uint16_t *starts)
{
    size_t count = 1;
    starts[0] = 0;
    for (uint16_t level = 1; level < LEVELS; level++) {
        starts[count] = level;
        count += labels[level] != labels[level - 1];
    }
    starts[count] = LEVELS;
    return count;
}

static size_t start_of_longest_run(const uint8_t *labels)
{
    uint16_t starts[LEVELS + 1];
    size_t count = find_runs(labels, starts), best = 0;
    if (labels[0] == labels[LEVELS - 1])
        starts[count] += starts[1];
    for (size_t i = 1; i < count; i++)
        best = starts[i + 1] - starts[i] > starts[best + 1] - starts[best] ? i : best;
    return starts[best];
}

/* `labels` go twice round the circle. */
static entry entry_of(const uint8_t *labels)
{
    size_t origin = start_of_longest_run(labels);
    uint16_t starts[LEVELS + 1];
    size_t count = find_runs(labels + origin, starts);
    bool is_sure[LEVELS] = {false};
    choose_runs(starts, count, is_sure);

    uint8_t lasts[SEGMENTS], kinds[SEGMENTS] = {0};
    memset(lasts, INT8_MAX, sizeof lasts);
    for (size_t i = 0, segment = 0; i < count; i++) {
        if (i > 0 && (is_sure[i] || is_sure[i - 1]))
            lasts[segment++] = (uint8_t)(starts[i] - 1) ^ 0x80;
        kinds[segment] = is_sure[i] ? labels[origin + starts[i]] : UNSURE;
    }
    uint8_t changes[2];
    for (size_t i = 0; i < 2; i++)
        changes[i] =
            (uint8_t)((kinds[0] ^ kinds[2 * i + 1]) | (kinds[2 * i + 1] ^ kinds[2 * i + 2]) << 4);
    return (entry){(uint8_t)origin ^ 0x80,
                   kinds[0],
                   lasts[0],
                   lasts[2],
                   {lasts[1], lasts[1] ^ lasts[3]},
                   {changes[0], changes[0] ^ changes[1]}};
}

/* Returns whether it had to. */
static bool fill(nz_class_table *table, const nz_job *job, uint16_t key)
{
    if (table->entries[key].label != UNFILLED)
        return false;
    batch b;
    uint8_t labels[2 * LEVELS];
    for (b.count = 0; b.count < LEVELS; b.count++) {
        b.levels[b.count] = (uint8_t)b.count;
        b.keys[b.count] = key;
    }
    classify_batch(job, &b, labels);
    memcpy(labels + LEVELS, labels, LEVELS);
    table->entries[key] = entry_of(labels);
    return true;
}

static void fill_wanted(nz_class_table *table, const nz_job *job, size_t most)
{
    for (size_t high = 0; high < 256 && most > 0; high++) {
        for (size_t key = high << 8; table->has_wanted[high] && key >> 8 == high && most > 0; key++)
            most -= table->is_wanted[key] && fill(table, job, (uint16_t)key);
        if (table->has_wanted[high])
            table->has_wanted[high] = most == 0;
    }
}

/* Rows are taken in a scattered order, so that the commonest colours come first wherever they lie.
 */
static void fill_sampled(nz_class_table *table, const nz_job *job, size_t most)
{
    nz_rect roi = job->rule.roi;
    for (uint32_t i = 0; i <= roi.height / SAMPLE_SPACING; i++) {
        uint32_t golden_turn = i * 0x9e3779b9U;
        uint32_t y = roi.y + (uint32_t)((uint64_t)golden_turn * roi.height >> 32);
        for (uint32_t x = roi.x; x < roi.x + roi.width && most > 0; x += SAMPLE_SPACING) {
            uint32_t base = job->rule.is_yuv ? 0 : nz_plane_at(&job->color[1], x, y);
            uint8_t first = (uint8_t)(nz_plane_at(&job->color[job->rule.is_yuv], x, y) - base);
            uint8_t second = (uint8_t)(nz_plane_at(&job->color[2], x, y) - base);
            most -= fill(table, job, (uint16_t)(first | second << 8));
        }
    }
}

size_t nz_class_table_bytes(void)
{
    return sizeof(nz_class_table);
}

nz_class_table *nz_class_table_init(void *memory)
{
    nz_class_table *table = memory;
    table->rule = (nz_rule){0};
    return table;
}

void nz_class_table_prepare(nz_class_table *table, const nz_job *job)
{
    const nz_rule *rule = &job->rule, *held = &table->rule;
    size_t most = nz_pixels_in(rule->roi) / PIXELS_PER_FILL + 1;
    if (rule->class_count == held->class_count && rule->is_yuv == held->is_yuv &&
        memcmp(rule->classes, held->classes, sizeof rule->classes) == 0 &&
        memcmp(&rule->yuv, &held->yuv, sizeof rule->yuv) == 0) {
        fill_wanted(table, job, most);
        return;
    }
    memset(table, 0, sizeof *table);
    for (size_t key = 0; key < KEYS; key++)
        table->entries[key].label = UNFILLED;
    table->rule = *rule;
    fill_sampled(table, job, most);
}

/* Looking up */

/* Part of one row, or of two that share their keys. */
typedef struct piece {
    nz_rect rect;
    uint32_t x_shift; /* 1 if pairs of pixels share a key */
    const uint8_t *keys, *levels[2];
    uint8_t *labels[2];
} piece;

/* The words of a piece's row that hold unsure pixels. */
typedef struct doubts {
    size_t count;
    uint64_t bits[PIECE_PIXELS / NZ_WORD_PIXELS];
    size_t columns[PIECE_PIXELS / NZ_WORD_PIXELS];
} doubts;

static void join_keys(const uint8_t *restrict firsts, const uint8_t *restrict seconds,
                      const uint8_t *restrict greens, uint8_t *restrict keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        keys[2 * i] = (uint8_t)(firsts[i] - (greens ? greens[i] : 0));
        keys[2 * i + 1] = (uint8_t)(seconds[i] - (greens ? greens[i] : 0));
    }
}

/* Whether red and blue lie on either side of green, in pixels of 4 bytes. */
static bool is_packed_in_fours(const nz_job *job)
{
    const nz_plane *c = job->color;
    ptrdiff_t side = c[1].first - c[0].first;
    return !job->rule.is_yuv && (side == 1 || side == -1) && c[2].first - c[1].first == side &&
           c[0].step == 4 && c[1].step == 4 && c[2].step == 4 && c[0].stride == c[1].stride &&
           c[1].stride == c[2].stride;
}

/* The byte after the last pixel may lie beyond the frame, so the last vector starts a byte early.
 */
static void split_pixels(const uint8_t *pixels, bool is_blue_first, size_t count, uint8_t *levels,
                         uint8_t *keys)
{
    for (size_t next = 0; next < count; next += NZ_VECTOR_BYTES) {
        bool is_last = next + NZ_VECTOR_BYTES >= count;
        size_t x = is_last ? count - NZ_VECTOR_BYTES : next;
        nz_vector parts[4];
        nz_split_fours(pixels + 4 * x - is_last, parts);
        nz_vector green = is_last ? parts[2] : parts[1];
        nz_vector first = (is_last ? parts[1] : parts[0]) - green;
        nz_vector third = (is_last ? parts[3] : parts[2]) - green;
        nz_store_vector(levels + x, 0, green);
        nz_join_pairs(keys + 2 * x, nz_split_order(is_blue_first ? third : first),
                      nz_split_order(is_blue_first ? first : third));
    }
}

/* `buffers` are three. */
static void load_piece(const nz_job *job, piece *p, nz_strip_buffer *buffers)
{
    bool is_yuv = job->rule.is_yuv;
    nz_rect row = {p->rect.x, p->rect.y, p->rect.width, 1};
    p->keys = buffers[1].bytes;
    if (is_packed_in_fours(job)) {
        const uint8_t *green = nz_plane_address(&job->color[1], row.x, row.y);
        p->levels[0] = buffers[0].bytes;
        split_pixels(green - 1, job->color[2].first < job->color[1].first, row.width,
                     buffers[0].bytes, buffers[1].bytes);
        return;
    }
    for (uint32_t i = 0; i < p->rect.height; i++)
        p->levels[i] = nz_load(&job->color[!is_yuv], (nz_rect){row.x, row.y + i, row.width, 1}, 0,
                               buffers[0].bytes + i * PIECE_PIXELS);

    nz_plane first = job->color[is_yuv], second = job->color[2];
    if (p->x_shift) {
        row = (nz_rect){row.x / 2, row.y >> first.y_shift, row.width / 2, 1};
        first.x_shift = first.y_shift = second.x_shift = second.y_shift = 0;
    }
    if (is_yuv && !first.x_shift && first.step == second.step && first.stride == second.stride &&
        2 * (second.first - first.first) == first.step) { /* U and V take turns already */
        first.step /= 2;
        p->keys =
            nz_load(&first, (nz_rect){2 * row.x, row.y, 2 * row.width, 1}, 0, buffers[1].bytes);
        return;
    }
    join_keys(nz_load(&first, row, 0, buffers[2].bytes),
              nz_load(&second, row, 0, buffers[2].bytes + PIECE_PIXELS),
              is_yuv ? NULL : p->levels[0], buffers[1].bytes, row.width);
}

NZ_INLINE nz_vector is_after(nz_vector places, nz_vector last)
{
    return (nz_vector)((nz_i8s)places > (nz_i8s)last);
}

NZ_INLINE nz_vector labels_at(const entry_lanes *e, nz_vector places)
{
    nz_vector is_second_pair = is_after(places, e->pair_last);
    nz_vector middle = e->middles[0] ^ (is_second_pair & e->middles[1]);
    nz_vector change = e->changes[0] ^ (is_second_pair & e->changes[1]);
    change ^= is_after(places, middle) & (nz_vector)((nz_u16s)change >> 4);
    return e->label ^ (is_after(places, e->last) & change & 15);
}

NZ_INLINE void store_labels(uint8_t *at, nz_vector evens, nz_vector odds, uint32_t x_shift)
{
    if (x_shift)
        nz_join_pairs(at, evens, odds);
    else
        nz_store_vector(at, 0, evens);
}

/* The pixels of one vector of keys. It returns false only if none is unsure. */
NZ_INLINE bool label_block(const entry *entries, piece p, size_t x, uint32_t x_shift, uint32_t rows)
{
    entry_lanes e;
    nz_look_up(e.bytes, entries, p.keys + 2 * (x >> x_shift), x_shift);
    nz_vector places[2][2], has_more = is_after(e.label, nz_splat(UNSURE - 1, 1));
    for (size_t row = 0; row < rows; row++) {
        places[row][0] = places[row][1] = nz_vector_at(p.levels[row] + x, 0);
        if (x_shift)
            nz_split_pairs(p.levels[row] + x, &places[row][0], &places[row][1]);
        for (size_t i = 0; i < 2; i++) {
            places[row][i] -= e.origin;
            has_more |= is_after(places[row][i], e.last);
        }
    }
    if (x_shift && !nz_has_any(has_more)) { /* with one pixel to a key, this would gain nothing */
        for (size_t row = 0; row < rows; row++)
            nz_join_pairs(p.labels[row] + x, e.label, e.label);
        return false;
    }
    for (size_t row = 0; row < rows; row++)
        store_labels(p.labels[row] + x, labels_at(&e, places[row][0]),
                     labels_at(&e, places[row][1]), x_shift);
    return true;
}

NZ_INLINE uint64_t unsure_bits(const uint8_t *labels)
{
    nz_vector flags[NZ_LINE_VECTORS];
    for (size_t i = 0; i < NZ_LINE_VECTORS; i++)
        flags[i] = (nz_vector)((nz_i8s)nz_vector_at(labels, i) > UNSURE - 1);
    return nz_bits_of(flags);
}

/* Into the second cache, which leaves the first to the table. */
NZ_INLINE void prefetch_far(const uint8_t *at)
{
    __builtin_prefetch(at, 0, 2);
}

/* The last word overlaps the one before it. Meanwhile the rows that follow are prefetched. */
NZ_INLINE void label_rows(const entry *entries, const nz_plane *planes, piece p, doubts *found,
                          uint32_t x_shift, uint32_t rows)
{
    const ptrdiff_t pace = (ptrdiff_t)planes[0].step * NZ_WORD_PIXELS, stride = planes[0].stride;
    const ptrdiff_t chroma_pace = (ptrdiff_t)planes[1].step * (NZ_WORD_PIXELS >> x_shift);
    const uint8_t *upcoming = nz_plane_address(planes, p.rect.x, p.rect.y + rows);
    const uint8_t *chroma = nz_plane_address(planes + 1, p.rect.x, p.rect.y + rows);
    size_t counts[2] = {0, 0}, last = p.rect.width - NZ_WORD_PIXELS;
    for (size_t next = 0; next < p.rect.width; next += NZ_WORD_PIXELS) {
        size_t x = next < last ? next : last;
        /* These cover 4:2:0 and 4:2:2, or pixels of up to 4 bytes. */
        prefetch_far(upcoming);
        prefetch_far(upcoming + (rows == 2 ? stride : NZ_LINE_BYTES));
        prefetch_far(x_shift ? chroma : chroma + 2 * NZ_LINE_BYTES);
        if (!x_shift)
            prefetch_far(upcoming + 3 * NZ_LINE_BYTES);
        upcoming += pace;
        chroma += chroma_pace;
        bool may_doubt = false;
        for (size_t at = 0; at < NZ_WORD_PIXELS; at += NZ_VECTOR_BYTES << x_shift)
            may_doubt |= label_block(entries, p, x + at, x_shift, rows);
        for (size_t row = 0; may_doubt && row < rows; row++) {
            uint64_t bits = unsure_bits(p.labels[row] + x);
            found[row].bits[counts[row]] = bits;
            found[row].columns[counts[row]] = x;
            counts[row] += bits != 0;
        }
    }
    for (size_t row = 0; row < rows; row++)
        found[row].count = counts[row];
}

/* Kept apart, so that its loops have all the registers. */
__attribute__((noinline)) static void label_piece(const entry *entries, const nz_plane *planes,
                                                  const piece *p, doubts found[2])
{
    if (p->rect.height == 2)
        label_rows(entries, planes, *p, found, 1, 2);
    else if (p->x_shift)
        label_rows(entries, planes, *p, found, 1, 1);
    else
        label_rows(entries, planes, *p, found, 0, 1);
}

/* Refining */

static void refine_batch(const nz_job *job, batch *b)
{
    uint8_t labels[BATCH_PIXELS];
    if (b->count == 0)
        return;
    memset(b->levels + b->count, 0, -b->count % NZ_WORD_PIXELS); /* words are classified whole */
    memset(b->keys + b->count, 0, -b->count % NZ_WORD_PIXELS * sizeof *b->keys);
    classify_batch(job, b, labels);
    for (size_t i = 0; i < b->count; i++)
        *b->labels[i] = labels[i];
    b->count = 0;
}

NZ_INLINE uint16_t key_at(const piece *p, size_t x)
{
    return (uint16_t)nz_read(p->keys + 2 * (x >> p->x_shift), 2);
}

/* Only one key of a word is asked for, so that common colours are filled first. */
static void want_a_key(nz_class_table *table, const piece *p, const uint8_t *labels, size_t x)
{
    nz_vector flags[NZ_LINE_VECTORS];
    for (size_t i = 0; i < NZ_LINE_VECTORS; i++)
        flags[i] = (nz_vector)(nz_vector_at(labels + x, i) == UNFILLED);
    uint64_t bits = nz_bits_of(flags);
    if (!bits)
        return;
    uint16_t key = key_at(p, x + nz_lowest_bit(bits));
    atomic_store_explicit(&table->is_wanted[key], true, memory_order_relaxed);
    atomic_store_explicit(&table->has_wanted[key >> 8], true, memory_order_relaxed);
}

/* Returns false if so many pixels are unsure that the whole row is sooner classified. */
static bool refine_row(nz_class_table *table, const nz_job *job, piece p, size_t row,
                       const doubts *found, batch *b)
{
    const uint8_t *levels = p.levels[row];
    uint8_t *labels = p.labels[row];
    size_t unsure = 0;
    for (size_t i = 0; i < found->count; i++) {
        want_a_key(table, &p, labels, found->columns[i]);
        unsure += (size_t)__builtin_popcountll(found->bits[i]);
    }
    if (unsure > p.rect.width / 2)
        return false;
    for (size_t i = 0; i < found->count; i++) {
        if (b->count > BATCH_PIXELS - NZ_WORD_PIXELS)
            refine_batch(job, b);
        size_t count = b->count, first = found->columns[i];
        for (uint64_t bits = found->bits[i]; bits; bits &= bits - 1, count++) {
            size_t x = first + nz_lowest_bit(bits);
            b->levels[count] = levels[x];
            b->keys[count] = key_at(&p, x);
            b->labels[count] = labels + x;
        }
        b->count = count;
    }
    return true;
}

static void classify_row(const nz_job *job, nz_rect row, nz_strip_buffer *buffers, uint8_t *labels)
{
    nz_classify(job, row, &(nz_colors){.buffers = buffers}, NULL, labels);
}

bool nz_look_up_classes(nz_class_table *table, const nz_job *job, nz_rect strip,
                        nz_strip_buffer *buffers, uint8_t *labels)
{
    const nz_plane *u = &job->color[1], *v = &job->color[2];
    uint32_t x_shift =
        job->rule.is_yuv && u->x_shift == 1 && v->x_shift == 1 && u->y_shift == v->y_shift;
    /* Pieces hold whole pairs. */
    uint32_t left = (strip.x + x_shift) & ~x_shift, right = (strip.x + strip.width) & ~x_shift;
    if (right < left + NZ_WORD_PIXELS)
        return false;
    batch b;
    b.count = 0;
    for (uint32_t y = strip.y, rows; y < strip.y + strip.height; y += rows) {
        rows = x_shift && u->y_shift && y % 2 == 0 ? nz_least(2, strip.y + strip.height - y) : 1;
        uint8_t *first = labels + (size_t)(y - strip.y) * strip.width;
        for (uint32_t next = left; next < right; next += PIECE_PIXELS) {
            uint32_t x = nz_least(next, right - NZ_WORD_PIXELS);
            piece p = {{x, y, nz_least(right - x, PIECE_PIXELS), rows}, x_shift};
            for (uint32_t i = 0; i < rows; i++)
                p.labels[i] = first + i * strip.width + (x - strip.x);
            load_piece(job, &p, buffers);
            doubts found[2];
            label_piece(table->entries, job->color, &p, found);
            bool is_refined[2];
            for (uint32_t i = 0; i < rows; i++)
                is_refined[i] = refine_row(table, job, p, i, &found[i], &b);
            for (uint32_t i = 0; i < rows; i++)
                if (!is_refined[i])
                    classify_row(job, (nz_rect){x, y + i, p.rect.width, 1}, buffers, p.labels[i]);
        }
    }
    refine_batch(job, &b);
    for (uint32_t y = strip.y; y < strip.y + strip.height; y++, labels += strip.width) {
        if (left > strip.x)
            labels[0] = (uint8_t)nz_class_of(&job->rule, nz_color_at(job, strip.x, y));
        if (right < strip.x + strip.width)
            labels[strip.width - 1] = (uint8_t)nz_class_of(&job->rule, nz_color_at(job, right, y));
    }
    return true;
}
