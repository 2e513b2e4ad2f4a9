/* Labels a strip by the class table, and refines the pixels of which it is unsure. */
#include "lib/cpu/avx512.h"
#include "lib/cpu/grid.h"
#include "lib/cpu/piece.h"
#include "lib/cpu/simd.h"

static void join_keys(const uint8_t *restrict firsts, const uint8_t *restrict seconds,
                      const uint8_t *restrict greens, uint8_t *restrict keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        keys[2 * i] = (uint8_t)(firsts[i] - (greens ? greens[i] : 0));
        keys[2 * i + 1] = (uint8_t)(seconds[i] - (greens ? greens[i] : 0));
    }
}

/* The byte after the last pixel may be beyond the frame, so the last vector starts one early. */
static void split_pixels(const uint8_t *pixels, bool is_blue_first, size_t count, uint8_t *levels,
                         uint8_t *keys)
{
    for (size_t next = 0; next < count; next += NZ_VECTOR_BYTES) {
        bool is_last = next + NZ_VECTOR_BYTES >= count;
        size_t x = is_last ? count - NZ_VECTOR_BYTES : next;
        nz_vector parts[4];
        nz_split_pixels(pixels + 4 * x - is_last, 4, parts);
        nz_vector green = is_last ? parts[2] : parts[1];
        nz_vector first = (is_last ? parts[1] : parts[0]) - green;
        nz_vector third = (is_last ? parts[3] : parts[2]) - green;
        nz_store_vector(levels + x, 0, green);
        nz_join_pairs(keys + 2 * x, nz_split_order(is_blue_first ? third : first),
                      nz_split_order(is_blue_first ? first : third));
    }
}

/* Whether Y takes turns with U and then V, as in YUY2 and UYVY. */
static bool is_packed_in_twos(const nz_plane *c)
{
    ptrdiff_t side = c[1].first - c[0].first;
    return (side == 1 || side == -1) && c[2].first - c[1].first == 2 && c[0].step == 2 &&
           c[1].step == 4 && c[2].step == 4 && c[0].stride == c[1].stride &&
           c[1].stride == c[2].stride && !c[1].y_shift;
}

static void split_twos(const uint8_t *pixels, size_t count, uint8_t *evens, uint8_t *odds)
{
    for (size_t next = 0; next < count; next += NZ_VECTOR_BYTES) {
        size_t x = next + NZ_VECTOR_BYTES < count ? next : count - NZ_VECTOR_BYTES;
        nz_vector even, odd;
        nz_split_pairs(pixels + 2 * x, &even, &odd);
        nz_store_vector(evens + x, 0, nz_split_order(even));
        nz_store_vector(odds + x, 0, nz_split_order(odd));
    }
}

/* `buffers` are three. */
static void load_piece(const nz_job *job, nz_piece *p, nz_strip_buffer *buffers, bool gathers)
{
    bool is_yuv = job->rule.is_yuv;
    nz_rect row = {p->rect.x, p->rect.y, p->rect.width, 1};
    p->keys = buffers[1].bytes;
    if (nz_packed_step(job) == 4) {
        const uint8_t *green = nz_plane_address(&job->color[1], row.x, row.y);
        p->levels[0] = buffers[0].bytes;
        p->pixels = green - 1;
        p->is_blue_first = job->color[2].first < job->color[1].first;
        if (!gathers)
            split_pixels(p->pixels, p->is_blue_first, row.width, buffers[0].bytes,
                         buffers[1].bytes);
        return;
    }
    if (p->x_shift && is_packed_in_twos(job->color)) {
        bool is_y_second = job->color[1].first < job->color[0].first;
        p->levels[0] = buffers[0].bytes;
        split_twos(nz_plane_address(&job->color[is_y_second], row.x, row.y), row.width,
                   buffers[is_y_second].bytes, buffers[!is_y_second].bytes);
        return;
    }
    for (uint32_t i = 0; i < p->rect.height; i++)
        p->levels[i] = nz_load(&job->color[!is_yuv], (nz_rect){row.x, row.y + i, row.width, 1}, 0,
                               buffers[0].bytes + i * NZ_PIECE_PIXELS);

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
              nz_load(&second, row, 0, buffers[2].bytes + NZ_PIECE_PIXELS),
              is_yuv ? NULL : p->levels[0], buffers[1].bytes, row.width);
}

/* A vector of entries, as a vector for each byte. */
typedef union entry_lanes {
    struct {
        nz_vector origin, label, last, pair_last, middles[2], changes[2];
    };
    nz_vector bytes[sizeof(nz_class_entry)];
} entry_lanes;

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
NZ_INLINE bool label_block(const nz_class_entry *entries, nz_piece p, size_t x, uint32_t x_shift,
                           uint32_t rows)
{
    entry_lanes e;
    nz_look_up(e.bytes, entries, p.keys + 2 * (x >> x_shift), x_shift);
    nz_vector places[2][2], has_more = is_after(e.label, nz_splat(NZ_UNSURE - 1, 1));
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
        flags[i] = (nz_vector)((nz_i8s)nz_vector_at(labels, i) > NZ_UNSURE - 1);
    return nz_bits_of(flags);
}

/* The last word overlaps the one before it. Meanwhile the rows that follow are prefetched. */
NZ_INLINE void label_rows(const nz_class_entry *entries, const nz_plane *planes, nz_piece p,
                          nz_doubts *found, uint32_t x_shift, uint32_t rows)
{
    nz_ahead ahead = nz_ahead_of(planes, p.rect, x_shift);
    size_t counts[2] = {0, 0}, last = p.rect.width - NZ_WORD_PIXELS;
    for (size_t next = 0; next < p.rect.width; next += NZ_WORD_PIXELS) {
        size_t x = next < last ? next : last;
        nz_prefetch_ahead(&ahead, x_shift, rows);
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
__attribute__((noinline)) static void label_piece(const nz_class_entry *entries,
                                                  const nz_plane *planes, const nz_piece *p,
                                                  nz_doubts found[2])
{
    if (p->rect.height == 2)
        label_rows(entries, planes, *p, found, 1, 2);
    else if (p->x_shift)
        label_rows(entries, planes, *p, found, 1, 1);
    else
        label_rows(entries, planes, *p, found, 0, 1);
}

/* Colours that wait for the exact arithmetic. */
typedef struct batch {
    uint8_t levels[NZ_BATCH_PIXELS];
    uint16_t keys[NZ_BATCH_PIXELS];
    uint8_t *labels[NZ_BATCH_PIXELS];
    size_t count;
} batch;

static void refine_batch(const nz_job *job, batch *b)
{
    uint8_t labels[NZ_BATCH_PIXELS];
    if (b->count == 0)
        return;
    size_t padding = -b->count % NZ_WORD_PIXELS;
    memset(b->levels + b->count, 0, padding);
    memset(b->keys + b->count, 0, padding * sizeof *b->keys);
    nz_classify_keys(job, b->levels, b->keys, b->count + padding, labels);
    for (size_t i = 0; i < b->count; i++)
        *b->labels[i] = labels[i];
    b->count = 0;
}

NZ_INLINE uint16_t key_at(const nz_piece *p, size_t x)
{
    return (uint16_t)nz_read(p->keys + 2 * (x >> p->x_shift), 2);
}

/* Only one key of a word is asked for, so that common colours are filled first. */
static void want_a_key(nz_class_table *table, const nz_piece *p, const uint8_t *labels, size_t x)
{
    nz_vector flags[NZ_LINE_VECTORS];
    for (size_t i = 0; i < NZ_LINE_VECTORS; i++)
        flags[i] = (nz_vector)(nz_vector_at(labels + x, i) == NZ_UNFILLED);
    uint64_t bits = nz_bits_of(flags);
    if (!bits)
        return;
    uint16_t key = key_at(p, x + nz_lowest_bit(bits));
    atomic_store_explicit(&table->is_wanted[key], true, memory_order_relaxed);
    atomic_store_explicit(&table->has_wanted[key >> 8], true, memory_order_relaxed);
}

/* Returns false if so many pixels are unsure that the whole row is sooner classified. */
static bool refine_row(nz_class_table *table, const nz_job *job, nz_piece p, size_t row,
                       const nz_doubts *found, batch *b)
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
        if (b->count > NZ_BATCH_PIXELS - NZ_WORD_PIXELS)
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
        for (uint32_t next = left; next < right; next += NZ_PIECE_PIXELS) {
            uint32_t x = nz_least(next, right - NZ_WORD_PIXELS);
            nz_piece p = {{x, y, nz_least(right - x, NZ_PIECE_PIXELS), rows}, x_shift};
            for (uint32_t i = 0; i < rows; i++)
                p.labels[i] = first + i * strip.width + (x - strip.x);
            load_piece(job, &p, buffers, table->gathers);
            nz_doubts found[2];
            if (NZ_HAS_AVX512 && table->gathers)
                nz_label_avx512(table->entries, job->color, &p, found);
            else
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
