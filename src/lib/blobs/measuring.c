/*
 * A batch of runs is first sorted by what each needs, with no branch. Each need then has a loop of
 * its own, which the processor can predict.
 */
#include "lib/blobs/measuring.h"

#include "lib/blobs/weights.h"

#define BATCH_RUNS 256

/* How a search weighs its values. It is a constant wherever it is used. */
typedef enum scales {
    NO_SCALES,   /* by value: all of a blob's are alike */
    BYTE_SCALES, /* a list of bytes, in whole numbers */
    REAL_SCALES,
} scales;

/* Until finish(), a blob's centroids hold moments, and all but real weights are whole numbers. */
typedef union tally {
    nz_blob blob;
    struct {
        int64_t x, y, twice_plain_x, plain_y, sum;
        uint64_t peak; /* above the complement of how many points come before its run */
        uint32_t area_and_box[3];
        uint32_t peak_run; /* where that starts */
    } whole;
} tally;

_Static_assert(sizeof(tally) == sizeof(nz_blob), "tallies lie in the place of their blobs");

typedef struct pick {
    uint32_t run, points_before;
} pick;

typedef struct batch {
    pick lone[BATCH_RUNS];    /* blobs of one pixel */
    pick members[BATCH_RUNS]; /* runs of the other blobs that have room */
    pick roots[BATCH_RUNS];   /* among those */
    size_t lone_count, member_count, root_count;
} batch;

/* Returns where the next batch starts. */
static pick sort_batch(nz_nodes nodes, uint32_t room, pick next, batch *b)
{
    const uint32_t end = nodes.count - next.run < BATCH_RUNS ? nodes.count : next.run + BATCH_RUNS;
    size_t lone = 0, members = 0, roots = 0;
    for (; next.run < end; next.points_before += nz_run_length(nodes.runs[next.run++])) {
        const size_t has_room = nodes.slots[next.run] < room;
        const size_t area = nodes.areas[next.run] & -has_room;
        b->lone[lone] = next;
        b->members[members] = next;
        b->roots[roots] = next;
        lone += area == 1;
        members += has_room - (area == 1);
        roots += area > 1;
    }
    b->lone_count = lone;
    b->member_count = members;
    b->root_count = roots;
    return next;
}

/* Field by field: a blob that is made on the stack and then copied stalls the copy. */
NZ_INLINE void begin(nz_blob *blob, nz_run run, uint32_t area, double value)
{
    blob->peak = value;
    blob->area = area;
    blob->left = blob->right = blob->peak_x = (uint16_t)run.left;
    blob->top = blob->bottom = blob->peak_y = (uint16_t)run.y;
}

/* Noise makes many of these, and they need no sums and no finish(). */
NZ_INLINE void make_lone_pixel(nz_blob *blob, nz_run run, double value)
{
    begin(blob, run, 1, value);
    blob->x = blob->plain_x = run.left;
    blob->y = blob->plain_y = run.y;
    blob->sum = 0 + value;
}

NZ_INLINE void add_places(tally *t, nz_run run, int64_t length)
{
    t->whole.twice_plain_x += length * (run.left + run.right);
    t->whole.plain_y += length * run.y;
    t->blob.left = (uint16_t)(run.left < t->blob.left ? run.left : t->blob.left);
    t->blob.right = (uint16_t)(run.right > t->blob.right ? run.right : t->blob.right);
    t->blob.bottom = (uint16_t)run.y;
}

NZ_INLINE void add_bytes(tally *t, uint32_t first, uint32_t points_before, nz_weights added)
{
    const uint64_t peak = (uint64_t)added.peak << 32 | ~points_before;
    const uint32_t stays = (peak > t->whole.peak) - 1U; /* A branch would be mispredicted. */
    t->whole.peak_run = first ^ ((first ^ t->whole.peak_run) & stays);
    t->whole.peak = peak > t->whole.peak ? peak : t->whole.peak;
    t->whole.x += (int64_t)(added.moment + added.sum * nz_column_of(first));
    t->whole.y += (int64_t)(added.sum * nz_row_of(first));
    t->whole.sum += (int64_t)added.sum;
}

/* The peak is NaN only if every value is. */
NZ_INLINE void add_reals(nz_blob *blob, nz_run run, const uint8_t *values, ptrdiff_t step,
                         nz_sample_type type)
{
    double sum = 0, moment = 0;
    for (uint32_t x = run.left; x <= run.right; x++) {
        const double value = nz_value_at(values + (x - run.left) * step, type);
        sum += value;
        moment += value * x;
        if (value > blob->peak || (isnan(blob->peak) && !isnan(value))) {
            blob->peak = value;
            blob->peak_x = (uint16_t)x;
            blob->peak_y = (uint16_t)run.y;
        }
    }
    blob->x += moment;
    blob->y += sum * run.y;
    blob->sum += sum;
}

NZ_INLINE void make_bytes_real(tally *t, const nz_points *list)
{
    const uint32_t points_before = ~(uint32_t)t->whole.peak;
    const uint8_t peak = (uint8_t)(t->whole.peak >> 32);
    const uint8_t *run = (const uint8_t *)list->values + points_before;
    const uint8_t *first_peak = memchr(run, peak, list->count - points_before);
    t->blob.peak_x = (uint16_t)(t->blob.peak_x + (first_peak - run));
    t->blob.peak = peak;
    t->blob.x = (double)t->whole.x;
    t->blob.y = (double)t->whole.y;
    t->blob.sum = (double)t->whole.sum;
}

NZ_INLINE void finish(tally *t, const nz_points *list, scales kind)
{
    nz_blob *blob = &t->blob;
    blob->plain_x = 0.5 * (double)t->whole.twice_plain_x / blob->area;
    blob->plain_y = (double)t->whole.plain_y / blob->area;
    if (kind == BYTE_SCALES)
        make_bytes_real(t, list);
    if (kind == NO_SCALES)
        blob->sum = blob->peak * blob->area;
    const double x = blob->x / blob->sum, y = blob->y / blob->sum;
    const bool is_sound = kind != NO_SCALES && nz_is_on_pixels(x, blob->left, blob->right) &&
                          nz_is_on_pixels(y, blob->top, blob->bottom);
    blob->x = is_sound ? x : blob->plain_x;
    blob->y = is_sound ? y : blob->plain_y;
}

NZ_INLINE double first_value(const nz_run_reader *reader, nz_run run, pick p, scales kind)
{
    if (kind == BYTE_SCALES)
        return ((const uint8_t *)reader->list.values)[p.points_before];
    return nz_value_at(nz_run_values(reader, run, p.points_before), reader->list.sample_type);
}

NZ_INLINE void add_run(tally *t, nz_run_ends ends, pick p, const nz_run_reader *reader, scales kind)
{
    const nz_run run = nz_run_between(ends);
    const uint8_t *bytes = reader->list.values;
    add_places(t, run, nz_run_length(ends));
    if (kind == BYTE_SCALES)
        add_bytes(t, ends.first, p.points_before,
                  nz_weigh_bytes(bytes + p.points_before, nz_run_length(ends),
                                 bytes + reader->list.count));
    if (kind == REAL_SCALES)
        add_reals(&t->blob, run, nz_run_values(reader, run, p.points_before), reader->step,
                  reader->list.sample_type);
}

NZ_INLINE void measure(nz_nodes nodes, nz_run_reader reader, tally *tallies, uint32_t room,
                       scales kind)
{
    uint32_t *unfinished = nodes.areas; /* slots, over the areas that have been read */
    for (pick next = {0, 0}; next.run < nodes.count;) {
        batch b;
        next = sort_batch(nodes, room, next, &b);
        for (const pick *p = b.lone; p < b.lone + b.lone_count; p++) {
            const nz_run run = nz_run_between(nodes.runs[p->run]);
            make_lone_pixel(&tallies[nodes.slots[p->run]].blob, run,
                            first_value(&reader, run, *p, kind));
        }
        for (const pick *p = b.roots; p < b.roots + b.root_count; p++) {
            const nz_run run = nz_run_between(nodes.runs[p->run]);
            nz_blob *blob = &tallies[nodes.slots[p->run]].blob;
            memset(blob, 0, offsetof(nz_blob, peak));
            begin(blob, run, nodes.areas[p->run],
                  kind == BYTE_SCALES ? 0 : first_value(&reader, run, *p, kind));
            *unfinished++ = nodes.slots[p->run];
        }
        for (const pick *p = b.members; p < b.members + b.member_count; p++)
            add_run(&tallies[nodes.slots[p->run]], nodes.runs[p->run], *p, &reader, kind);
    }
    for (const uint32_t *slot = nodes.areas; slot < unfinished; slot++)
        finish(&tallies[*slot], &reader.list, kind);
}

void nz_measure_blobs(nz_nodes nodes, const nz_run_reader *reader, nz_blob *blobs, uint32_t room)
{
    tally *tallies = (tally *)blobs;
    if (reader->is_by_value)
        measure(nodes, *reader, tallies, room, NO_SCALES);
    else if (NZ_WEIGHS_BYTES && reader->list.sample_type == NZ_SAMPLE_UINT8 && !reader->is_image)
        measure(nodes, *reader, tallies, room, BYTE_SCALES);
    else
        measure(nodes, *reader, tallies, room, REAL_SCALES);
}
