/*
 * Connected components by union-find over runs. A blob's root is its earliest run, so blobs come
 * out in the order of their first pixels with no sort.
 */
#include "lib/base/error.h"
#include "lib/blobs/runs.h"
#include "lib/blobs/shapes.h"
#include "lib/blobs/strongest_runs.h"
#include "lib/memory/arena.h"
#include "lib/settings/settings.h"

#include <nonzero/blobs.h>
#include <stdlib.h>

#define BATCH_RUNS 256

enum {
    PART_RUNS,
    PART_BLOBS,
    PART_SHAPES,
    PART_MOMENTS
};

struct nz_blobs {
    nz_arena arena;
    uint32_t width, height;
    uint32_t max_runs, max_blobs;
    uint32_t reach; /* how far sideways a pixel looks for one in the row above */
    uint32_t min_area, max_area;
    bool has_shapes, is_by_row;
    uint32_t searched_runs; /* of the last search, or 0 if that failed */
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static nz_status make_plan(uint32_t width, uint32_t height, const nz_settings *settings,
                           nz_blobs *blobs)
{
    *blobs = (nz_blobs){.width = width,
                        .height = height,
                        .has_shapes = nz_settings_number(settings, NZ_KEY_SHAPES) != 0,
                        .is_by_row = nz_settings_number(settings, NZ_KEY_ROWS) != 0};
    NZ_TRY(nz_blobs_update(blobs, settings));
    uint64_t max_blobs = nz_settings_integer(settings, NZ_KEY_MAX_BLOBS, 0);
    if (width > UINT16_MAX || height > UINT16_MAX || (uint64_t)width * height > INT32_MAX)
        return nz_fail(NZ_ERROR_LIMIT,
                       "the size is %ux%u, but blobs allow %d a side and %d pixels in all", width,
                       height, UINT16_MAX, INT32_MAX);
    uint32_t max_runs = (width + 1) / 2 * height;
    blobs->max_runs =
        (uint32_t)least(max_runs, nz_settings_integer(settings, NZ_KEY_CAPACITY, max_runs));
    if (blobs->is_by_row)
        max_blobs = least(max_blobs, height);
    blobs->max_blobs = (uint32_t)least(max_blobs, blobs->max_runs);
    uint64_t max_shapes = blobs->has_shapes ? blobs->max_blobs : 0;
    blobs->arena = (nz_arena){
        .limit = nz_settings_integer(settings, NZ_KEY_MEMORY_LIMIT, 0),
        .remedy = "lower capacity or max-blobs",
        .parts = {[PART_RUNS] = {"runs", NZ_MEMORY_HOST, 1, blobs->max_runs * sizeof(nz_node)},
                  [PART_BLOBS] = {"blobs", NZ_MEMORY_HOST, 1, blobs->max_blobs * sizeof(nz_blob)},
                  [PART_SHAPES] = {"shapes", NZ_MEMORY_HOST, 1, max_shapes * sizeof(nz_blob_shape)},
                  [PART_MOMENTS] = {"moments", NZ_MEMORY_HOST, 1, max_shapes * sizeof(nz_moments)}},
    };
    return nz_arena_plan(&blobs->arena, "cpu");
}

nz_status nz_plan_blobs(uint32_t width, uint32_t height, const nz_settings *settings, nz_plan *plan)
{
    NZ_REQUIRE(plan);
    nz_blobs blobs;
    nz_status status = make_plan(width, height, settings, &blobs);
    *plan = blobs.arena.plan;
    return status;
}

nz_status nz_blobs_create(uint32_t width, uint32_t height, const nz_settings *settings,
                          nz_blobs **blobs)
{
    NZ_REQUIRE(blobs);
    *blobs = NULL;
    nz_blobs *made = malloc(sizeof *made);
    if (!made)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the blob finder");
    nz_status status = make_plan(width, height, settings, made);
    if (status == NZ_OK)
        status = nz_arena_allocate(&made->arena);
    if (status == NZ_OK)
        *blobs = made;
    else
        nz_blobs_destroy(made);
    return status;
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
    uint32_t connectivity = nz_settings_integer(settings, NZ_KEY_CONNECTIVITY, 0);
    uint32_t min_area = nz_settings_integer(settings, NZ_KEY_MIN_AREA, 0);
    uint32_t max_area = nz_settings_integer(settings, NZ_KEY_MAX_AREA, 0);
    if (min_area > max_area && min_area > 1) /* max-area=0 alone is allowed */
        return nz_fail(NZ_ERROR_ARGUMENT, "min-area is %u, above max-area, %u; no blob could pass",
                       min_area, max_area);
    blobs->reach = connectivity == 8;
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

static uint32_t root_of(nz_node *nodes, uint32_t index)
{
    while (nodes[index].parent != index)
        index = nodes[index].parent = nodes[nodes[index].parent].parent;
    return index;
}

static void join(nz_node *nodes, uint32_t a, uint32_t b)
{
    a = root_of(nodes, a);
    b = root_of(nodes, b);
    if (a == b)
        return;
    uint32_t earlier = a < b ? a : b, later = a < b ? b : a;
    nodes[later].parent = earlier;
    nodes[earlier].area += nodes[later].area;
}

/* Rises in row-major order, and leaves a gap between rows that no reach spans. */
static int64_t place(uint32_t y, uint32_t x)
{
    return ((int64_t)y << 17) + x;
}

/* Joins the newest run to those that it touches. `*above` is the first that can still matter. */
static void join_upwards(nz_node *nodes, uint32_t newest, uint32_t *above, uint32_t reach)
{
    const nz_node *run = &nodes[newest];
    int64_t first = place(run->y, run->left) - place(1, reach);
    int64_t last = place(run->y, run->right + reach) - place(1, 0);
    uint32_t other = *above;
    while (place(nodes[other].y, nodes[other].right) < first)
        other++;
    *above = other;
    for (; place(nodes[other].y, nodes[other].left) <= last; other++)
        join(nodes, other, newest);
}

static nz_status connect_runs(nz_blobs *blobs, nz_run_reader *reader, uint32_t *node_count)
{
    nz_node *nodes = (nz_node *)blobs->arena.parts[PART_RUNS].blocks->host;
    uint32_t made = 0, above = 0, count;
    do {
        nz_run runs[BATCH_RUNS];
        NZ_TRY(nz_runs_read(reader, runs, BATCH_RUNS, &count));
        if (count > blobs->max_runs - made)
            return nz_fail(NZ_ERROR_LIMIT,
                           "the frame has more than the %u points planned for; raise capacity",
                           blobs->max_runs);
        for (const nz_run *run = runs; run < runs + count; run++, made++) {
            nodes[made] =
                (nz_node){made, {run->right - run->left + 1}, run->y, run->left, run->right};
            if (!blobs->is_by_row)
                join_upwards(nodes, made, &above, blobs->reach);
        }
    } while (count);
    *node_count = made;
    return NZ_OK;
}

/* Until finish(), a blob's centroids hold moments. */
NZ_INLINE void add_run(nz_blob *blob, const nz_node *run, const uint8_t *values, ptrdiff_t step,
                       nz_sample_type type)
{
    const uint32_t length = nz_node_length(run);
    double sum = 0, moment = 0, peak = blob->peak;
    for (uint32_t i = 0; i < length; i++) {
        double value = nz_value_at(values + i * step, type);
        sum += value;
        moment += value * (run->left + i);
        if (value > peak || (type == NZ_SAMPLE_FLOAT32 && isnan(peak) && !isnan(value))) {
            peak = value;
            blob->peak_x = (uint16_t)(run->left + i);
            blob->peak_y = run->y;
        }
    }
    blob->x += moment;
    blob->y += sum * run->y;
    blob->plain_x += 0.5 * length * (run->left + run->right);
    blob->plain_y += (double)length * run->y;
    blob->sum += sum;
    blob->peak = peak;
    blob->left = run->left < blob->left ? run->left : blob->left;
    blob->right = run->right > blob->right ? run->right : blob->right;
    blob->bottom = run->y;
}

static void finish(nz_blob *blob)
{
    double x = blob->x / blob->sum, y = blob->y / blob->sum;
    bool is_sound =
        nz_is_on_pixels(x, blob->left, blob->right) && nz_is_on_pixels(y, blob->top, blob->bottom);
    blob->plain_x /= blob->area;
    blob->plain_y /= blob->area;
    blob->x = is_sound ? x : blob->plain_x;
    blob->y = is_sound ? y : blob->plain_y;
}

/* Returns how many blobs pass the filter. */
NZ_INLINE uint32_t measure(nz_blobs *blobs, const nz_run_reader *reader, uint32_t node_count,
                           nz_sample_type type)
{
    nz_node *nodes = (nz_node *)blobs->arena.parts[PART_RUNS].blocks->host;
    nz_blob *found = (nz_blob *)blobs->arena.parts[PART_BLOBS].blocks->host;
    uint32_t total = 0, points = 0;
    for (uint32_t i = 0; i < node_count; i++) {
        nz_node *run = &nodes[i];
        const uint8_t *values = nz_run_values(reader, (nz_run){run->y, run->left}, points);
        points += nz_node_length(run);
        if (run->parent != i) {
            run->slot = nodes[run->parent].slot;
        } else if (run->area == 0 || run->area < blobs->min_area || run->area > blobs->max_area) {
            run->slot = NZ_LEFT_OUT;
        } else {
            if (total < blobs->max_blobs)
                found[total] = (nz_blob){.peak = nz_value_at(values, type),
                                         .area = run->area,
                                         .left = run->left,
                                         .top = run->y,
                                         .peak_x = run->left,
                                         .peak_y = run->y};
            run->slot = total++;
        }
        if (run->slot < blobs->max_blobs)
            add_run(&found[run->slot], run, values, reader->step, type);
    }
    return total;
}

static const nz_blob_shape *find_shapes(nz_blobs *blobs, uint32_t count)
{
    static const nz_blob_shape none; /* NULL would say that shapes were not asked for. */
    const nz_part *parts = blobs->arena.parts;
    nz_blob_shape *shapes = (nz_blob_shape *)parts[PART_SHAPES].blocks->host;
    nz_measure_shapes((const nz_node *)parts[PART_RUNS].blocks->host, blobs->searched_runs,
                      (nz_moments *)parts[PART_MOMENTS].blocks->host, shapes, count);
    return count ? shapes : &none;
}

static nz_status find(nz_blobs *blobs, nz_run_reader *reader, nz_blob_list *found)
{
    const nz_points *list = &reader->list;
    if (list->width != blobs->width || list->height != blobs->height)
        return nz_fail(NZ_ERROR_ARGUMENT, "the frame is %ux%u, but the blob finder is for %ux%u",
                       list->width, list->height, blobs->width, blobs->height);
    uint32_t node_count;
    NZ_TRY(connect_runs(blobs, reader, &node_count));
    blobs->searched_runs = node_count;
    nz_row_runs rows = {0};
    if (blobs->is_by_row) {
        rows = nz_row_runs_of(reader, (nz_node *)blobs->arena.parts[PART_RUNS].blocks->host,
                              node_count);
        nz_keep_strongest_runs(&rows, blobs->min_area, blobs->max_area);
    }
    uint32_t total = list->sample_type == NZ_SAMPLE_UINT8
                         ? measure(blobs, reader, node_count, NZ_SAMPLE_UINT8)
                         : measure(blobs, reader, node_count, list->sample_type);

    nz_blob *items = (nz_blob *)blobs->arena.parts[PART_BLOBS].blocks->host;
    uint32_t count = (uint32_t)least(total, blobs->max_blobs);
    for (uint32_t i = 0; i < count; i++)
        finish(&items[i]);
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
    if (blobs->has_shapes)
        found->shapes = find_shapes(blobs, count);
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
    const nz_node *nodes = (const nz_node *)blobs->arena.parts[PART_RUNS].blocks->host;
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
