/* The blob finder: its plan, and the order of its passes. */
#include "lib/blobs/blobs.h"

#include "lib/base/error.h"
#include "lib/blobs/joining.h"
#include "lib/blobs/measuring.h"
#include "lib/blobs/order.h"
#include "lib/blobs/shapes.h"
#include "lib/blobs/strongest_runs.h"
#include "lib/memory/arena.h"
#include "lib/rule/pixel.h"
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
    nz_area_filter filter;
    uint32_t by_value; /* the setting's choice */
    bool splits_runs, joins_corners, puts_largest_first, has_shapes, is_by_row, has_ids;
    nz_tracker tracker;
    nz_nodes nodes; /* of the last search; none if that failed */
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
    uint64_t run_bytes = (uint64_t)blobs->max_runs * (sizeof(nz_run_ends) + 2 * sizeof(uint32_t)) +
                         NZ_SPARE_RUNS * sizeof(nz_run_ends);
    blobs->arena = (nz_arena){
        .limit = nz_settings_integer(settings, NZ_KEY_MEMORY_LIMIT, 0),
        .remedy = "lower capacity or max-blobs",
        .parts = {[PART_RUNS] = {"runs", NZ_MEMORY_HOST, 1, run_bytes},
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
    if (status != NZ_OK) {
        nz_blobs_destroy(made);
        return status;
    }
    nz_run_ends *runs = part_of(made, PART_RUNS);
    uint32_t *links = (void *)(runs + made->max_runs + NZ_SPARE_RUNS);
    made->nodes = (nz_nodes){runs, {links}, {links + made->max_runs}};
    if (made->has_ids)
        made->tracker = nz_tracker_in(part_of(made, PART_TRACKS), made->max_blobs);
    *blobs = made;
    return NZ_OK;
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
    blobs->filter = nz_area_filter_of(min_area, max_area);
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

static nz_status read_runs(const nz_blobs *blobs, nz_run_reader *reader, uint32_t *run_count)
{
    nz_run_ends *ends = blobs->nodes.runs;
    uint32_t count, made = 0;
    do {
        nz_run runs[BATCH_RUNS];
        NZ_TRY(nz_runs_read(reader, runs, BATCH_RUNS, &count));
        if (count > blobs->max_runs - made)
            return nz_fail(
                NZ_ERROR_LIMIT,
                "the frame has more than the %u points planned for; raise capacity%s",
                blobs->max_runs,
                reader->is_by_value && !blobs->splits_runs ? ", or plan with by-value=true" : "");
        for (const nz_run *run = runs; run < runs + count; run++)
            ends[made++] = (nz_run_ends){run->y * NZ_XY_ROW_WEIGHT + run->left,
                                         run->y * NZ_XY_ROW_WEIGHT + run->right};
    } while (count);
    *run_count = made;
    return NZ_OK;
}

static void read_values(nz_nodes nodes, const nz_run_reader *given)
{
    const nz_run_reader reader = *given;
    for (uint32_t i = 0, points = 0; i < nodes.count; points += nz_run_length(nodes.runs[i++]))
        nodes.values[i] = nz_read(nz_run_values(&reader, nz_run_between(nodes.runs[i]), points),
                                  nz_type_size(reader.list.sample_type));
}

/* Returns how many pass the filter. */
static uint32_t make_blobs(const nz_blobs *blobs, const nz_run_reader *reader)
{
    const nz_nodes nodes = blobs->nodes;
    nz_blob *items = part_of(blobs, PART_BLOBS);
    nz_row_runs rows = {0};
    if (blobs->is_by_row) {
        nz_leave_runs_apart(nodes);
        rows = nz_row_runs_of(reader, nodes);
        nz_keep_strongest_runs(&rows, blobs->filter);
    } else {
        if (reader->is_by_value)
            read_values(nodes, reader);
        nz_join_runs(nodes, (nz_joining){blobs->gap, blobs->joins_corners, reader->is_by_value});
    }
    /* The blobs' memory is idle until they are measured. */
    uint32_t total = blobs->puts_largest_first
                         ? nz_order_by_area(nodes, blobs->filter, (void *)items, blobs->max_blobs)
                         : nz_order_by_place(nodes, blobs->filter);
    nz_measure_blobs(nodes, reader, items, blobs->max_blobs);
    nz_centre_runs(&rows, items, blobs->max_blobs);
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
        nz_measure_shapes(blobs->nodes, part_of(blobs, PART_MOMENTS), shapes, found->count);
        found->shapes = shapes ? shapes : &none;
    }
}

/* `runs` may be NULL, or unwritten. They are then read. */
static nz_status find(nz_blobs *blobs, nz_run_reader *reader, const nz_run_list *runs,
                      nz_blob_list *found)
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
    if (runs && runs->is_written)
        blobs->nodes.count = runs->count;
    else
        NZ_TRY(read_runs(blobs, reader, &blobs->nodes.count));

    uint32_t total = make_blobs(blobs, reader), count = (uint32_t)least(total, blobs->max_blobs);
    bool is_truncated = total > count || list->total > list->count;
    *found = (nz_blob_list){
        .items = part_of(blobs, PART_BLOBS),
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

nz_run_list nz_blobs_lend_runs(nz_blobs *blobs, const nz_points *list)
{
    blobs->nodes.count = 0;
    return (nz_run_list){blobs->nodes.runs,
                         .is_by_value = goes_by_value(blobs, list->flags & NZ_POINTS_CLASSES)};
}

nz_status nz_blobs_find_in_runs(nz_blobs *blobs, const nz_points *list, const nz_run_list *runs,
                                nz_blob_list *found)
{
    blobs->nodes.count = 0;
    nz_run_reader reader;
    NZ_TRY(nz_runs_of_list(list, &reader));
    return find(blobs, &reader, runs, found);
}

nz_status nz_blobs_find(nz_blobs *blobs, const nz_points *list, nz_blob_list *found)
{
    NZ_REQUIRE(blobs);
    NZ_REQUIRE(list);
    NZ_REQUIRE(found);
    return nz_blobs_find_in_runs(blobs, list, NULL, found);
}

nz_status nz_blobs_find_in_image(nz_blobs *blobs, const nz_image *image, nz_blob_list *found)
{
    NZ_REQUIRE(blobs);
    NZ_REQUIRE(image);
    NZ_REQUIRE(found);
    blobs->nodes.count = 0;
    nz_run_reader reader;
    NZ_TRY(nz_runs_of_image(image, &reader));
    return find(blobs, &reader, NULL, found);
}

nz_status nz_blobs_label(const nz_blobs *blobs, int32_t *labels, uint32_t count)
{
    NZ_REQUIRE(blobs);
    const nz_nodes nodes = blobs->nodes;
    uint32_t points = 0;
    for (uint32_t i = 0; i < nodes.count; i++)
        points += nz_run_length(nodes.runs[i]);
    if (count != points)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "%u labels are asked for, but the last search had %u points", count, points);
    if (count == 0)
        return NZ_OK;
    NZ_REQUIRE(labels);
    for (uint32_t i = 0; i < nodes.count; i++)
        for (uint32_t left = nz_run_length(nodes.runs[i]); left > 0; left--)
            *labels++ = nodes.slots[i] < blobs->max_blobs ? (int32_t)nodes.slots[i] : -1;
    return NZ_OK;
}
