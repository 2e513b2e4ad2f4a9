#include "lib/cpu/tile.h"

#include "lib/cpu/grid.h"
#include "lib/cpu/routes.h"

/* Rows this long are worth a pass through the stages each, if that saves copying them. */
#define LONG_ROW_BYTES 1024
/* Screened words this close are marked together, since starting afresh would cost more. */
#define STRETCH_GAP_PIXELS (2 * NZ_WORD_PIXELS)
/* Starting costs as much as testing this many pixels one by one. */
#define STRETCH_START_PIXELS 12

struct nz_workspace {
    union {
        struct {
            nz_strip_buffer unkept; /* whichever of samples and signals are not the values */
            nz_strip_buffer spare, keeps, labels, colors[3];
        };
        nz_strip_buffer buffers[NZ_WORKSPACE_BUFFERS];
    };
    uint8_t *values;       /* of the whole tile, unless they can be read in the frame */
    nz_class_table *table; /* NULL if there is none */
    nz_rect tile;
    nz_marks marks;
};

static size_t values_bytes(uint32_t tile_bytes)
{
    return (size_t)tile_bytes + (size_t)NZ_WORD_PIXELS * 4;
}

size_t nz_workspace_bytes(uint32_t tile_bytes)
{
    /* A row that is not narrow takes under 1.5 words for each 64 pixels. Strips add a few. */
    size_t word_count = (size_t)tile_bytes / NZ_WORD_PIXELS * 3 / 2 + 16;
    return sizeof(nz_workspace) + values_bytes(tile_bytes) + word_count * sizeof(nz_word);
}

nz_workspace *nz_workspace_init(void *memory, uint32_t tile_bytes, nz_class_table *table,
                                bool has_avx512)
{
    nz_workspace *space = memory;
    space->table = table;
    space->marks.has_avx512 = has_avx512;
    space->values = (uint8_t *)(space + 1);
    space->marks.words = (void *)(space->values + values_bytes(tile_bytes));
    return space;
}

nz_strip_buffer *nz_workspace_buffers(nz_workspace *space)
{
    return space->buffers;
}

static bool is_narrow(nz_rect tile)
{
    return tile.width < NZ_NARROW_PIXELS;
}

static bool joins_rows(nz_rect tile)
{
    return is_narrow(tile) && tile.height > 1;
}

static uint32_t larger_size(uint32_t size, const nz_plane *table)
{
    return table->first && nz_type_size(table->type) > size ? nz_type_size(table->type) : size;
}

static nz_grid strips_of(const nz_job *job, nz_rect tile)
{
    uint32_t size = nz_type_size(job->rule.type), row_bytes = tile.width * size;
    uint32_t pixels = NZ_STRIP_BYTES / larger_size(larger_size(size, &job->mask), &job->min_map);
    if (nz_has_plain_samples(job) && job->stored.stride != row_bytes && row_bytes >= LONG_ROW_BYTES)
        pixels = nz_least(pixels, tile.width);
    return nz_grid_of(tile, pixels);
}

void nz_tile_remember(nz_workspace *space, const nz_job *job, nz_rect tile)
{
    nz_grid strips = strips_of(job, tile);
    for (uint32_t i = 0; i < strips.cell_count; i++) {
        nz_rect strip = nz_grid_cell(&strips, i);
        nz_colors colors = {.buffers = space->colors};
        const uint8_t *samples = nz_load_samples(job, strip, &colors, space->values);
        nz_signal(job, strip, samples, space->unkept.bytes, space->spare.bytes);
    }
}

/* The rows of `rect` for the rule's own range test, with their addresses still to be filled in. */
static nz_rows rows_of(const nz_workspace *space, const nz_job *job, nz_rect rect)
{
    const nz_rule *rule = &job->rule;
    return (nz_rows){
        .type = rule->type,
        .range = rule->range,
        .invert = rule->invert,
        .has_avx512 = space->marks.has_avx512,
        .value_size = nz_type_size(rule->type),
        .width = rect.width,
        .height = rect.height,
        .coord = rect.y * job->row_weight + rect.x,
        .row_weight = job->row_weight,
    };
}

/*
 * The stages that work in the cache prefetch meanwhile, from where reading `rect` left off. Where
 * the frame does not simply run on, they are given something that is cached already.
 */
static const uint8_t *upcoming_after(const nz_workspace *space, const nz_job *job, nz_rect rect)
{
    const nz_plane *plane = job->rule.reference == NZ_REFERENCE_LOCAL ? &job->backdrop
                            : job->rule.load == NZ_LOAD_STORED        ? &job->stored
                                                                      : &job->color[0];
    ptrdiff_t row_bytes = (ptrdiff_t)rect.width * plane->step;
    bool runs_on = rect.height == 1 && rect.x + rect.width < job->rule.roi.x + job->rule.roi.width;
    if (row_bytes <= 0 || !(runs_on || nz_is_gapless(plane->stride, (size_t)row_bytes)))
        return (const uint8_t *)space;
    return nz_plane_address(plane, rect.x, rect.y + rect.height - 1) + row_bytes +
           NZ_PREFETCH_BYTES;
}

static bool is_plain_or_absent(const nz_plane *table)
{
    return !table->first || nz_is_plain(table);
}

/* nz_select() takes one plane of lows, of 8 or 16 bits. */
static bool needs_refining(const nz_job *job)
{
    bool takes_lows = job->rule.type <= NZ_U16 && job->rule.reference != NZ_REFERENCE_ADAPTIVE;
    return !nz_has_features(NZ_BUFFERED_ROUTE_HAS, nz_features_of(job)) ||
           (job->min_map.first && !takes_lows);
}

static bool can_screen(const nz_job *job)
{
    return nz_has_features(NZ_SCREENED_ROUTE_HAS, nz_features_of(job));
}

static bool can_mark_in_place(const nz_job *job, nz_rect tile)
{
    bool is_simple = job->rule.type <= NZ_U16 ? job->history == job->next_history
                                              : !job->history && !job->min_map.first;
    return nz_has_features(NZ_IN_PLACE_ROUTE_HAS, nz_features_of(job)) && is_simple &&
           !is_narrow(tile) && nz_is_plain(&job->stored) && is_plain_or_absent(&job->mask) &&
           is_plain_or_absent(&job->min_map);
}

static nz_word *mark_in_place(const nz_workspace *space, const nz_job *job, nz_rect tile,
                              nz_word *words)
{
    nz_rows rows = rows_of(space, job, tile);
    rows.tested = rows.values = nz_plane_address(&job->stored, tile.x, tile.y);
    rows.tested_stride = rows.values_stride = job->stored.stride;
    rows.upcoming =
        rows.tested + nz_prefetch_offset(job->stored.stride, (size_t)tile.width * rows.value_size);
    if (job->rule.reference == NZ_REFERENCE_PREVIOUS) {
        rows.history_stride = (ptrdiff_t)job->rule.width * rows.value_size;
        rows.history =
            job->next_history + tile.y * rows.history_stride + (size_t)tile.x * rows.value_size;
        rows.polarity = job->rule.polarity;
    }
    rows.lows = job->min_map.first ? nz_plane_address(&job->min_map, tile.x, tile.y) : NULL;
    rows.mask = job->mask.first ? nz_plane_address(&job->mask, tile.x, tile.y) : NULL;
    rows.lows_stride = job->min_map.stride;
    rows.mask_stride = job->mask.stride;
    return nz_select(&rows, words);
}

/* Returns `labels`, or NULL if the table cannot give them. */
static const uint8_t *look_up(nz_workspace *space, const nz_job *job, nz_rect strip,
                              uint8_t *labels)
{
    bool can = space->table && job->rule.type == NZ_U8;
    return can && nz_look_up_classes(space->table, job, strip, space->colors, labels) ? labels
                                                                                      : NULL;
}

static const uint8_t *load_classes(nz_workspace *space, const nz_job *job, nz_rect strip,
                                   uint8_t *samples)
{
    if (look_up(space, job, strip, samples))
        return samples;
    uint8_t *labels = job->rule.type == NZ_U8 ? samples : space->labels.bytes;
    nz_classify(job, strip, &(nz_colors){.buffers = space->colors}, NULL, labels);
    for (size_t i = 0; labels != samples && i < nz_pixels_in(strip); i++)
        nz_write(samples, i, 2, labels[i]);
    return samples;
}

/* `offset` is how many of the tile's pixels come before the strip. `labels` may be NULL. */
static nz_word *mark_strip(nz_workspace *space, const nz_job *job, nz_rect strip, size_t offset,
                           const uint8_t *labels, nz_word *words)
{
    const nz_rule *rule = &job->rule;
    nz_rows rows = rows_of(space, job, strip);
    nz_colors colors = {.buffers = space->colors};
    uint8_t *kept = space->values + offset * rows.value_size, *unkept = space->unkept.bytes;

    bool is_local = rule->reference == NZ_REFERENCE_LOCAL;
    if (rule->load == NZ_LOAD_CLASS)
        rows.values = load_classes(space, job, strip, kept);
    else if (!is_local || !rule->emits_signal)
        rows.values = nz_load_samples(job, strip, &colors, rule->emits_signal ? unkept : kept);
    rows.tested = rows.values;
    if (rule->reference != NZ_REFERENCE_NONE) {
        uint8_t *signals = rule->emits_signal ? kept : unkept;
        if (!is_local)
            nz_signal(job, strip, rows.values, signals, space->spare.bytes);
        rows.tested = is_local ? nz_load(&job->backdrop, strip, 0, signals) : signals;
        rows.values = rule->emits_signal ? rows.tested : rows.values;
    }
    if (labels && !job->mask.first && can_screen(job)) {
        rows.mask = labels;
    } else if (needs_refining(job)) {
        nz_refine(job, strip, rows.tested, &colors, labels, space->keeps.bytes, space->spare.bytes);
        rows.tested = space->keeps.bytes;
        rows.type = NZ_U8;
        rows.range = (nz_range){.outside = true};
        rows.invert = false;
    } else {
        if (job->min_map.first)
            rows.lows = nz_load(&job->min_map, strip, 0, space->spare.bytes);
        else if (rule->reference == NZ_REFERENCE_ADAPTIVE)
            rows.lows = space->spare.bytes;
        if (job->mask.first)
            rows.mask = nz_load(&job->mask, strip, 0, space->keeps.bytes);
    }
    if (joins_rows(space->tile)) {
        rows.width *= rows.height;
        rows.height = 1;
        rows.coord = (uint32_t)offset; /* see unjoin_rows() */
    }
    /* These are slow enough to hide their own reads, which a burst of them here would not be. */
    bool is_hidden =
        (rule->reference == NZ_REFERENCE_AVERAGE || rule->class_count) && rule->type == NZ_U8;
    rows.upcoming = is_hidden ? rows.tested : upcoming_after(space, job, strip);
    rows.tested_stride = rows.lows_stride = (ptrdiff_t)rows.width * nz_type_size(rows.type);
    rows.mask_stride = rows.width;
    rows.values_stride = (ptrdiff_t)rows.width * rows.value_size;
    return nz_select(&rows, words);
}

/* Whether so many screened pixels are sooner tested one by one. Vectors gain least on YUV. */
static bool has_few(const nz_job *job, nz_rect stretch, uint32_t points)
{
    bool converts = job->rule.is_yuv && job->rule.load != NZ_LOAD_STORED;
    return points <= STRETCH_START_PIXELS + stretch.width / (converts ? 8 : 64);
}

/* Finishes the test of a screened word of row `y`, one pixel at a time. */
static nz_word *mark_few(const nz_job *job, uint32_t x, uint32_t y, uint64_t bits, uint8_t *values,
                         nz_word *words)
{
    nz_load_marked(job, x, y, bits, values);
    for (uint64_t left = bits; left; left &= left - 1) {
        uint32_t i = (uint32_t)__builtin_ctzll(left);
        if (!nz_in_range(&job->rule.range, values[i]) || nz_is_masked_out(job, x + i, y))
            bits ^= (uint64_t)1 << i;
    }
    return nz_append(words, bits, values, y * job->row_weight + x);
}

/* Marks only the stretches of each row in which some pixel has the colour. */
static nz_word *mark_screened(nz_workspace *space, const nz_job *job, nz_rect strip, size_t offset,
                              const uint8_t *labels, nz_word *words)
{
    nz_word found[NZ_STRIP_BYTES / NZ_WORD_PIXELS + 1];
    nz_rows row = {NZ_U8,           {.outside = true},
                   .value_size = 1, .width = strip.width,
                   .height = 1,     .has_avx512 = space->marks.has_avx512};
    for (uint32_t y = strip.y; y < strip.y + strip.height;
         y++, offset += strip.width, labels += strip.width) {
        row.tested = row.values = row.upcoming = labels;
        const nz_word *end = nz_select(&row, found);
        for (const nz_word *first = found, *next = found; first < end; first = next) {
            uint32_t points = 0;
            do
                points += (uint32_t)__builtin_popcountll(next++->bits);
            while (next < end && next->coord - next[-1].coord <= STRETCH_GAP_PIXELS);
            /* A row's last word may start early, over pixels of the one before it. */
            uint32_t x = (first->coord + NZ_WORD_PIXELS - 1) / NZ_WORD_PIXELS * NZ_WORD_PIXELS;
            nz_rect stretch = {strip.x + x, y, next[-1].coord + NZ_WORD_PIXELS - x, 1};
            if (!has_few(job, stretch, points))
                words = mark_strip(space, job, stretch, offset + x, labels + x, words);
            else
                for (; first < next; first++)
                    words = mark_few(job, strip.x + first->coord, y, first->bits,
                                     space->values + offset + first->coord, words);
        }
    }
    return words;
}

uint32_t nz_tile_mark(nz_workspace *space, const nz_job *job, nz_rect tile)
{
    nz_word *end = space->marks.words;
    space->tile = tile;
    space->marks.upcoming = (const uint8_t *)space;
    if (can_mark_in_place(job, tile)) {
        end = mark_in_place(space, job, tile, end);
        space->marks.upcoming = upcoming_after(space, job, tile);
    } else {
        nz_grid strips = strips_of(job, tile);
        size_t offset = 0;
        for (uint32_t i = 0; i < strips.cell_count; i++) {
            nz_rect strip = nz_grid_cell(&strips, i);
            const uint8_t *labels =
                job->rule.tests_color ? look_up(space, job, strip, space->labels.bytes) : NULL;
            if (labels && can_screen(job) && !is_narrow(tile))
                end = mark_screened(space, job, strip, offset, labels, end);
            else
                end = mark_strip(space, job, strip, offset, labels, end);
            offset += nz_pixels_in(strip);
        }
    }
    space->marks.word_count = (size_t)(end - space->marks.words);
    space->marks.points = nz_count_points(space->marks.words, space->marks.word_count);
    return space->marks.points;
}

const nz_marks *nz_tile_marks(const nz_workspace *space)
{
    return &space->marks;
}

uint32_t nz_tile_screen(nz_workspace *space, const nz_job *job, nz_range range)
{
    nz_screen(&space->marks, job->rule.type, range);
    space->marks.points = nz_count_points(space->marks.words, space->marks.word_count);
    return space->marks.points;
}

void nz_tile_expect(nz_workspace *space, const nz_job *job, nz_rect next)
{
    if (space->marks.upcoming != (const uint8_t *)space)
        space->marks.upcoming = nz_plane_address(&job->stored, next.x, next.y);
}

/* Turns places in a narrow tile into coordinates in the frame. */
static void unjoin_rows(uint32_t *coords, size_t count, nz_rect tile, uint32_t row_weight)
{
    /* The quotient is exact while place * width stays under 2^31. */
    uint32_t reciprocal = (1U << 31) / tile.width + 1;
    uint32_t origin = tile.y * row_weight + tile.x, gap = row_weight - tile.width;
    for (size_t i = 0; i < count; i++)
        coords[i] += origin + (uint32_t)((uint64_t)coords[i] * reciprocal >> 31) * gap;
}

void nz_tile_write(const nz_workspace *space, const nz_job *job, uint32_t position, uint32_t limit)
{
    if (space->marks.points == 0 || position >= limit)
        return;
    nz_scatter(job, &space->marks, position, limit);
    if (job->coords && joins_rows(space->tile))
        unjoin_rows(job->coords + position, nz_least(space->marks.points, limit - position),
                    space->tile, job->row_weight);
}
