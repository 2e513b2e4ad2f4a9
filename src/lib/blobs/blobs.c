/*
 * Connected components by union-find over runs. A blob's root is its earliest run, so blobs come
 * out in the order of their first pixels with no sort.
 */
#include "lib/blobs/blobs.h"

#include "lib/base/error.h"
#include "lib/blobs/largest.h"
#include "lib/blobs/runs.h"
#include "lib/blobs/shapes.h"
#include "lib/blobs/strongest_runs.h"
#include "lib/blobs/weights.h"
#include "lib/memory/arena.h"
#include "lib/settings/settings.h"

#include <stdlib.h>

#define BATCH_RUNS 256

enum {
    PART_RUNS,
    PART_BLOBS,
    PART_CLASSES,
    PART_SHAPES,
    PART_MOMENTS,
    PART_TRACKS,
};

struct nz_blobs {
    nz_arena arena;
    uint32_t width, height;
    uint32_t max_runs, max_blobs;
    uint32_t gap;
    uint32_t min_area, max_area;
    uint32_t by_value; /* the setting's choice */
    bool splits_runs, joins_corners, puts_largest_first, has_shapes, is_by_row, has_ids;
    nz_tracker tracker;
    uint32_t searched_runs; /* of the last search, or 0 if that failed */
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void *part_of(const nz_blobs *blobs, int part)
{
    return blobs->arena.parts[part].blocks->host;
}

static bool goes_by_value(const nz_blobs *blobs, bool has_classes)
{
    return blobs->by_value == NZ_BY_VALUE_AUTO ? has_classes : blobs->by_value == NZ_BY_VALUE_TRUE;
}

static nz_status make_plan(const nz_points *like, const nz_settings *settings, nz_blobs *blobs)
{
    const uint32_t width = like->width, height = like->height;
    *blobs = (nz_blobs){.width = width,
                        .height = height,
                        .by_value = nz_settings_integer(settings, NZ_KEY_BY_VALUE, 0),
                        .has_shapes = nz_settings_number(settings, NZ_KEY_SHAPES) != 0,
                        .has_ids = nz_settings_number(settings, NZ_KEY_IDS) != 0,
                        .is_by_row = nz_settings_number(settings, NZ_KEY_ROWS) != 0};
    NZ_TRY(nz_blobs_update(blobs, settings));
    uint64_t max_blobs = nz_settings_integer(settings, NZ_KEY_MAX_BLOBS, 0);
    if (width > UINT16_MAX || height > UINT16_MAX || (uint64_t)width * height > INT32_MAX)
        return nz_fail(NZ_ERROR_LIMIT,
                       "the size is %ux%u, but blobs allow %d a side and %d pixels in all", width,
                       height, UINT16_MAX, INT32_MAX);
    /* Runs of different values need no pixel between them. */
    blobs->splits_runs = goes_by_value(blobs, like->flags & NZ_POINTS_CLASSES ||
                                                  nz_settings_has(settings, NZ_KEY_CLASSES));
    uint32_t max_runs = (blobs->splits_runs ? width : (width + 1) / 2) * height;
    blobs->max_runs =
        (uint32_t)least(max_runs, nz_settings_integer(settings, NZ_KEY_CAPACITY, max_runs));
    if (blobs->is_by_row)
        max_blobs = least(max_blobs, height);
    blobs->max_blobs = (uint32_t)least(max_blobs, blobs->max_runs);
    uint64_t max_classes = blobs->by_value == NZ_BY_VALUE_FALSE ? 0 : blobs->max_blobs;
    uint64_t max_shapes = blobs->has_shapes ? blobs->max_blobs : 0;
    blobs->arena = (nz_arena){
        .limit = nz_settings_integer(settings, NZ_KEY_MEMORY_LIMIT, 0),
        .remedy = "lower capacity or max-blobs",
        .parts = {[PART_RUNS] = {"runs", NZ_MEMORY_HOST, 1, blobs->max_runs * sizeof(nz_node)},
                  [PART_BLOBS] = {"blobs", NZ_MEMORY_HOST, 1, blobs->max_blobs * sizeof(nz_blob)},
                  [PART_CLASSES] = {"classes", NZ_MEMORY_HOST, 1, max_classes * sizeof(int32_t)},
                  [PART_SHAPES] = {"shapes", NZ_MEMORY_HOST, 1, max_shapes * sizeof(nz_blob_shape)},
                  [PART_MOMENTS] = {"moments", NZ_MEMORY_HOST, 1, max_shapes * sizeof(nz_moments)},
                  [PART_TRACKS] = {"tracks", NZ_MEMORY_HOST, blobs->has_ids,
                                   nz_tracker_bytes(blobs->max_blobs)}},
    };
    return nz_arena_plan(&blobs->arena, "cpu");
}

nz_status nz_plan_blobs(uint32_t width, uint32_t height, const nz_settings *settings, nz_plan *plan)
{
    NZ_REQUIRE(plan);
    nz_blobs blobs;
    nz_status status = make_plan(&(nz_points){.width = width, height}, settings, &blobs);
    *plan = blobs.arena.plan;
    return status;
}

nz_status nz_blobs_create_for(const nz_points *list, const nz_settings *settings, nz_blobs **blobs)
{
    *blobs = NULL;
    nz_blobs *made = malloc(sizeof *made);
    if (!made)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the blob finder");
    nz_status status = make_plan(list, settings, made);
    if (status == NZ_OK)
        status = nz_arena_allocate(&made->arena);
    if (status == NZ_OK && made->has_ids)
        made->tracker = nz_tracker_in(part_of(made, PART_TRACKS), made->max_blobs);
    if (status == NZ_OK)
        *blobs = made;
    else
        nz_blobs_destroy(made);
    return status;
}

nz_status nz_blobs_create(uint32_t width, uint32_t height, const nz_settings *settings,
                          nz_blobs **blobs)
{
    NZ_REQUIRE(blobs);
    return nz_blobs_create_for(&(nz_points){.width = width, height}, settings, blobs);
}

bool nz_blobs_suit(const nz_blobs *blobs, const nz_points *list)
{
    return blobs->width == list->width && blobs->height == list->height &&
           (blobs->splits_runs || !goes_by_value(blobs, list->flags & NZ_POINTS_CLASSES));
}

nz_tracker *nz_blobs_tracker(nz_blobs *blobs)
{
    return blobs->has_ids ? &blobs->tracker : NULL;
}

void nz_blobs_destroy(nz_blobs *blobs)
{
    if (blobs)
        nz_arena_free(&blobs->arena);
    free(blobs);
}

nz_status nz_blobs_update(nz_blobs *blobs, const nz_settings *settings)
{
    NZ_REQUIRE(blobs);
    uint32_t gap = nz_settings_integer(settings, NZ_KEY_GAP, 0);
    uint32_t min_area = nz_settings_integer(settings, NZ_KEY_MIN_AREA, 0);
    uint32_t max_area = nz_settings_integer(settings, NZ_KEY_MAX_AREA, 0);
    if (min_area > max_area && min_area > 1) /* max-area=0 alone is allowed */
        return nz_fail(NZ_ERROR_ARGUMENT, "min-area is %u, above max-area, %u; no blob could pass",
                       min_area, max_area);
    if (gap > 0 && blobs->is_by_row)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "gap is %u, but rows joins no runs; leave one of them out", gap);
    blobs->gap = gap;
    blobs->joins_corners = nz_settings_integer(settings, NZ_KEY_CONNECTIVITY, 0) == 8;
    blobs->puts_largest_first = nz_settings_number(settings, NZ_KEY_ORDER) == NZ_ORDER_LARGEST;
    blobs->min_area = min_area;
    blobs->max_area = max_area;
    return NZ_OK;
}

uint32_t nz_blobs_capacity(const nz_blobs *blobs)
{
    return blobs->max_blobs;
}

const nz_plan *nz_blobs_plan(const nz_blobs *blobs)
{
    return &blobs->arena.plan;
}

/* Halves the path on the way. */
NZ_INLINE int32_t root_of(nz_node *nodes, int32_t index)
{
    for (int32_t above; (above = nodes[index].link) >= 0; index = nodes[index].link)
        if (nodes[above].link >= 0)
            nodes[index].link = nodes[above].link;
    return index;
}

/* Joins the blob of `other` to the one whose root is `root`, and returns the root of both. */
NZ_INLINE int32_t join(nz_node *nodes, int32_t other, int32_t root)
{
    other = root_of(nodes, other);
    if (other == root)
        return root;
    int32_t earlier = other < root ? other : root, later = other < root ? root : other;
    nodes[earlier].link += nodes[later].link;
    nodes[later].link = earlier;
    return earlier;
}

/* Rises in row-major order, and leaves a gap between rows that no reach spans. */
static int64_t place(uint32_t y, uint32_t x)
{
    return ((int64_t)y << 17) + x;
}

/*
 * Joins the newest run to those of its value that lie `up` rows higher, and within `reach`
 * sideways.
 * `*from` is the first run that can still matter so far up.
 */
NZ_INLINE void join_upwards(nz_node *nodes, int32_t newest, uint32_t up, uint32_t reach,
                            int32_t *from)
{
    const nz_node *run = &nodes[newest];
    int64_t first = place(run->y, run->left) - place(up, reach);
    int64_t last = place(run->y, run->right + reach) - place(up, 0);
    int32_t other = *from, root = root_of(nodes, newest);
    while (place(nodes[other].y, nodes[other].right) < first)
        other++;
    *from = other;
    for (; other < newest && place(nodes[other].y, nodes[other].left) <= last; other++)
        if (nodes[other].value == run->value)
            root = join(nodes, other, root);
}

/* `cursors` has join_upwards()'s place for each number of rows up. */
NZ_INLINE void join_runs(nz_node *nodes, int32_t first, int32_t end, uint32_t gap,
                         bool joins_corners, int32_t *cursors)
{
    int32_t highest = cursors[gap + 1];
    for (int32_t newest = first; newest < end; newest++) {
        for (uint32_t up = 0; gap > 0 && up <= gap; up++)
            join_upwards(nodes, newest, up, gap + 1, &cursors[up]);
        join_upwards(nodes, newest, gap + 1, gap + joins_corners, &highest);
    }
    cursors[gap + 1] = highest;
}

static nz_status connect_runs(const nz_blobs *blobs, nz_run_reader *reader, uint32_t *node_count)
{
    nz_node *nodes = part_of(blobs, PART_RUNS);
    int32_t cursors[NZ_MOST_GAP + 2] = {0}, made = 0;
    uint32_t count, points = 0;
    do {
        nz_run runs[BATCH_RUNS];
        const int32_t first = made;
        NZ_TRY(nz_runs_read(reader, runs, BATCH_RUNS, &count));
        if (count > blobs->max_runs - (uint32_t)made)
            return nz_fail(
                NZ_ERROR_LIMIT,
                "the frame has more than the %u points planned for; raise capacity%s",
                blobs->max_runs,
                reader->is_by_value && !blobs->splits_runs ? ", or plan with by-value=true" : "");
        for (const nz_run *run = runs; run < runs + count; run++) {
            const uint32_t length = run->right - run->left + 1;
            const double value =
                reader->is_by_value
                    ? nz_value_at(nz_run_values(reader, *run, points), reader->list.sample_type)
                    : 0;
            nodes[made++] =
                (nz_node){{-(int32_t)length}, {(int32_t)value}, run->y, run->left, run->right};
            points += length;
        }
        if (blobs->gap > 0)
            join_runs(nodes, first, made, blobs->gap, blobs->joins_corners, cursors);
        else if (!blobs->is_by_row)
            join_runs(nodes, first, made, 0, blobs->joins_corners, cursors);
    } while (count);
    *node_count = (uint32_t)made;
    return NZ_OK;
}

/* Until finish(), a blob's centroids hold moments. */
NZ_INLINE void add_values(nz_blob *blob, const nz_node *run, nz_weights added, nz_sample_type type)
{
    const bool is_higher = nz_is_higher(added.peak, blob->peak, type);
    const uint16_t stays = (uint16_t)(is_higher - 1); /* A branch would often be mispredicted. */
    blob->peak_x = (uint16_t)((blob->peak_x & stays) | (added.peak_x & ~stays));
    blob->peak_y = (uint16_t)((blob->peak_y & stays) | (run->y & ~stays));
    blob->peak = is_higher ? added.peak : blob->peak;
    blob->x += added.moment;
    blob->y += added.sum * run->y;
    blob->sum += added.sum;
}

NZ_INLINE void add_places(nz_blob *blob, const nz_node *run)
{
    const uint32_t length = nz_node_length(run);
    blob->plain_x += 0.5 * length * (run->left + run->right);
    blob->plain_y += (double)length * run->y;
    blob->left = run->left < blob->left ? run->left : blob->left;
    blob->right = run->right > blob->right ? run->right : blob->right;
    blob->bottom = run->y;
}

/* Noise makes many of these, and they need no sums and no finish(). */
NZ_INLINE nz_blob lone_pixel(uint16_t x, uint16_t y, double value)
{
    return (nz_blob){.x = x,
                     .y = y,
                     .plain_x = x,
                     .plain_y = y,
                     .sum = 0 + value,
                     .peak = value,
                     .area = 1,
                     .left = x,
                     .top = y,
                     .right = x,
                     .bottom = y,
                     .peak_x = x,
                     .peak_y = y};
}

/* A blob of one value has had no sums taken, and so gets its plain centroid. */
static void finish(nz_blob *blob, bool is_by_value)
{
    double x = blob->x / blob->sum, y = blob->y / blob->sum;
    bool is_sound =
        nz_is_on_pixels(x, blob->left, blob->right) && nz_is_on_pixels(y, blob->top, blob->bottom);
    blob->sum = is_by_value ? blob->peak * blob->area : blob->sum;
    blob->plain_x /= blob->area;
    blob->plain_y /= blob->area;
    blob->x = is_sound ? x : blob->plain_x;
    blob->y = is_sound ? y : blob->plain_y;
}

/* Returns how many blobs pass the filter. */
NZ_INLINE uint32_t measure(const nz_blobs *blobs, const nz_run_reader *reader, nz_sample_type type,
                           bool is_by_value)
{
    nz_node *nodes = part_of(blobs, PART_RUNS);
    nz_blob *found = part_of(blobs, PART_BLOBS);
    uint32_t total = 0, points = 0;
    for (nz_node *run = nodes, *end = nodes + blobs->searched_runs; run < end; run++) {
        const uint8_t *values = nz_run_values(reader, (nz_run){run->y, run->left}, points);
        const uint32_t area = nz_passing_area(run, blobs->min_area, blobs->max_area);
        points += nz_node_length(run);
        if (area == 0) {
            run->slot = run->link >= 0 ? nodes[run->link].slot : NZ_LEFT_OUT;
        } else {
            run->slot = blobs->puts_largest_first ? run->rank : total;
            total++;
            if (run->slot < blobs->max_blobs && area == 1)
                found[run->slot] = lone_pixel(run->left, run->y, nz_value_at(values, type));
            else if (run->slot < blobs->max_blobs)
                found[run->slot] = (nz_blob){.peak = nz_value_at(values, type),
                                             .area = area,
                                             .left = run->left,
                                             .top = run->y,
                                             .peak_x = run->left,
                                             .peak_y = run->y};
        }
        if (run->slot >= blobs->max_blobs || area == 1)
            continue;
        nz_blob *blob = &found[run->slot];
        add_places(blob, run);
        if (is_by_value)
            continue;
        /* An image's reader counts no points, so its bytes too go one at a time. */
        if (type == NZ_SAMPLE_UINT8 && run->left != run->right &&
            points + NZ_VECTOR_BYTES <= reader->list.count)
            add_values(blob, run, nz_weigh_bytes(run, values), type);
        else
            add_values(blob, run, nz_weigh_samples(run, values, reader->step, type), type);
    }
    return total;
}

static void add_columns(const nz_blobs *blobs, bool is_by_value, nz_blob_list *found)
{
    static const nz_blob_shape none; /* NULL would say that the column was not asked for. */
    int32_t *classes = part_of(blobs, PART_CLASSES);
    nz_blob_shape *shapes = part_of(blobs, PART_SHAPES);
    if (is_by_value) {
        for (uint32_t i = 0; i < found->count; i++)
            classes[i] = (int32_t)found->items[i].peak;
        found->classes = classes ? classes : (const int32_t *)&none;
    }
    if (blobs->has_shapes) {
        nz_measure_shapes(part_of(blobs, PART_RUNS), blobs->searched_runs,
                          part_of(blobs, PART_MOMENTS), shapes, found->count);
        found->shapes = shapes ? shapes : &none;
    }
}

static nz_status find(nz_blobs *blobs, nz_run_reader *reader, nz_blob_list *found)
{
    const nz_points *list = &reader->list;
    const bool is_by_value = goes_by_value(blobs, list->flags & NZ_POINTS_CLASSES);
    if (list->width != blobs->width || list->height != blobs->height)
        return nz_fail(NZ_ERROR_ARGUMENT, "the frame is %ux%u, but the blob finder is for %ux%u",
                       list->width, list->height, blobs->width, blobs->height);
    if (is_by_value && list->sample_type == NZ_SAMPLE_FLOAT32)
        return nz_fail(NZ_ERROR_ARGUMENT, "by-value needs whole numbers, but the values are "
                                          "float32; store the labels as integers");
    reader->is_by_value = is_by_value;
    NZ_TRY(connect_runs(blobs, reader, &blobs->searched_runs));

    nz_node *nodes = part_of(blobs, PART_RUNS);
    nz_blob *items = part_of(blobs, PART_BLOBS);
    nz_row_runs rows = {0};
    if (blobs->is_by_row) {
        rows = nz_row_runs_of(reader, nodes, blobs->searched_runs, is_by_value);
        nz_keep_strongest_runs(&rows, blobs->min_area, blobs->max_area);
    }
    if (blobs->puts_largest_first) /* The blobs' memory is idle until they are measured. */
        nz_rank_by_area(nodes, blobs->searched_runs, blobs->min_area, blobs->max_area,
                        (void *)items, blobs->max_blobs);
    uint32_t total = is_by_value ? measure(blobs, reader, list->sample_type, true)
                     : list->sample_type == NZ_SAMPLE_UINT8
                         ? measure(blobs, reader, NZ_SAMPLE_UINT8, false)
                         : measure(blobs, reader, list->sample_type, false);

    uint32_t count = (uint32_t)least(total, blobs->max_blobs);
    for (uint32_t i = 0; i < count; i++)
        if (items[i].area > 1)
            finish(&items[i], is_by_value);
    nz_centre_runs(&rows, items, count);
    bool is_truncated = total > count || list->total > list->count;
    *found = (nz_blob_list){
        .items = items,
        .count = count,
        .total = total,
        .width = list->width,
        .height = list->height,
        .sample_type = list->sample_type,
        .flags = list->flags | (is_truncated ? NZ_POINTS_TRUNCATED : 0),
        .bound = list->bound,
    };
    add_columns(blobs, is_by_value, found);
    return NZ_OK;
}

nz_status nz_blobs_find(nz_blobs *blobs, const nz_points *list, nz_blob_list *found)
{
    NZ_REQUIRE(blobs);
    NZ_REQUIRE(list);
    NZ_REQUIRE(found);
    blobs->searched_runs = 0;
    nz_run_reader reader;
    NZ_TRY(nz_runs_of_list(list, &reader));
    return find(blobs, &reader, found);
}

nz_status nz_blobs_find_in_image(nz_blobs *blobs, const nz_image *image, nz_blob_list *found)
{
    NZ_REQUIRE(blobs);
    NZ_REQUIRE(image);
    NZ_REQUIRE(found);
    blobs->searched_runs = 0;
    nz_run_reader reader;
    NZ_TRY(nz_runs_of_image(image, &reader));
    return find(blobs, &reader, found);
}

nz_status nz_blobs_label(const nz_blobs *blobs, int32_t *labels, uint32_t count)
{
    NZ_REQUIRE(blobs);
    const nz_node *nodes = part_of(blobs, PART_RUNS);
    uint32_t points = 0;
    for (uint32_t i = 0; i < blobs->searched_runs; i++)
        points += nz_node_length(&nodes[i]);
    if (count != points)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "%u labels are asked for, but the last search had %u points", count, points);
    if (count == 0)
        return NZ_OK;
    NZ_REQUIRE(labels);
    for (uint32_t i = 0; i < blobs->searched_runs; i++)
        for (uint32_t left = nz_node_length(&nodes[i]); left > 0; left--)
            *labels++ = nodes[i].slot < blobs->max_blobs ? (int32_t)nodes[i].slot : -1;
    return NZ_OK;
}
