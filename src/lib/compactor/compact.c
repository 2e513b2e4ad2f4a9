/* The path of one frame: from an image to a job, through a back end, to a list. */
#include "lib/compactor/compactor.h"
#include "lib/rule/pixel.h"

#include <inttypes.h>
#include <stdio.h>

#define XY_ROW_WEIGHT 65536

static bool is_on_device(const nz_image *image)
{
    return image->shape.flags & NZ_SHAPE_ON_DEVICE;
}

static nz_status check_side(const nz_compactor *compactor, const nz_image *image)
{
    if (is_on_device(image) && !compactor->engine)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "the image is in device memory, but the back end is the CPU; create the "
                       "compactor with NZ_SHAPE_ON_DEVICE");
    if (!is_on_device(image) && compactor->spec.shape.flags & NZ_SHAPE_ON_DEVICE)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "the image is in host memory, but the compactor was created with "
                       "NZ_SHAPE_ON_DEVICE; give both the same flag");
    return NZ_OK;
}

static nz_status view_image(const nz_compactor *compactor, const nz_image *image, nz_view *view)
{
    const nz_spec *spec = &compactor->spec;
    const nz_shape *shape = &image->shape;
    const nz_format *format;
    NZ_TRY(nz_shape_check(shape, &format));
    if (!nz_format_matches(format, spec->format) || shape->width != spec->shape.width ||
        shape->height != spec->shape.height)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "the image is %" PRIu64 "x%" PRIu64 " %s, but the compactor is for %" PRIu64
                       "x%" PRIu64 " %s; create one for each shape",
                       shape->width, shape->height, format->name, spec->shape.width,
                       spec->shape.height, spec->format->name);
    NZ_TRY(check_side(compactor, image));
    NZ_TRY(nz_view_of(image, format, nz_selection_components(&spec->selection), view));
    return is_on_device(image) ? nz_engine_check_view(compactor->engine, view, "the image") : NZ_OK;
}

/* Takes the live settings and moves the reference on: after a failure, restart it. */
static nz_job begin_job(nz_compactor *compactor, const nz_view *view)
{
    pthread_mutex_lock(&compactor->state);
    nz_selection selection = compactor->selection;
    bool restart = compactor->restart;
    compactor->restart = false;
    pthread_mutex_unlock(&compactor->state);
    nz_hints_see_rule(&compactor->hints, &compactor->spec.shape, &selection);

    nz_job job = nz_selection_job(&selection, view);
    job.mask = compactor->tables[NZ_TABLE_MASK];
    job.min_map = compactor->tables[NZ_TABLE_MIN_MAP];
    job.backdrop = compactor->tables[NZ_TABLE_BACKDROP];
    job.priming = restart && nz_has_history(&job.rule);
    job.row_weight = compactor->spec.coords == NZ_COORDS_XY ? XY_ROW_WEIGHT : job.rule.width;
    job.capacity = compactor->spec.capacity;

    const nz_block *history = compactor->blocks[NZ_PART_HISTORY];
    if (compactor->engine) {
        job.history = history[compactor->history_side].device;
        compactor->history_side ^= 1;
        job.next_history = history[compactor->history_side].device;
    } else {
        job.history = job.next_history = history->host;
    }
    return job;
}

static void aim_at_list(const nz_spec *spec, uint8_t *memory, nz_job *job)
{
    if (spec->coords != NZ_COORDS_NONE)
        job->coords = (uint32_t *)(void *)(memory + NZ_RECORD_HEADER_BYTES);
    job->values = memory + nz_spec_values_offset(spec);
}

static void count_frame(nz_compactor *compactor, bool copied)
{
    compactor->counters[NZ_COUNTER_FRAMES]++;
    compactor->counters[copied ? NZ_COUNTER_COPIED : NZ_COUNTER_DIRECT]++;
}

static void fill_list(nz_compactor *compactor, nz_list *list, uint32_t total)
{
    nz_points *points = &list->points;
    points->total = total;
    points->count = total < compactor->spec.capacity ? total : compactor->spec.capacity;
    if (points->count < total) {
        points->flags |= NZ_POINTS_TRUNCATED;
        compactor->counters[NZ_COUNTER_TRUNCATED]++;
    }
    compactor->counters[NZ_COUNTER_POINTS] += points->count;
    list->status = NZ_OK;
    nz_hints_see_total(&compactor->hints, total);
}

static void fail_list(nz_list *list, nz_status status)
{
    list->status = status;
    (void)snprintf(list->message, sizeof list->message, "%s", nz_last_error());
}

void nz_compactor_land(nz_compactor *compactor)
{
    nz_list *list = compactor->flying_list;
    if (!list)
        return;
    uint32_t total;
    nz_status status = nz_engine_finish(compactor->engine, &total);
    if (status == NZ_OK) {
        fill_list(compactor, list, total);
    } else {
        fail_list(list, status);
        nz_compactor_restart(compactor);
    }
    if (compactor->flying_frame)
        compactor->flying_frame->in_flight = false;
    compactor->flying_frame = NULL;
    compactor->flying_list = NULL;
    list->slot.in_flight = false;
}

/* The frame slot in which the GPU can read these host pixels as they lie, or NULL. */
static nz_slot *find_usable_slot(nz_compactor *compactor, const nz_image *image,
                                 const nz_view *view)
{
    bool locks_out_cpu = compactor->layout.memory == NZ_MEMORY_MANAGED &&
                         !nz_compactor_gpu(compactor)->concurrent_managed;
    if (!nz_view_is_aligned(view) || (locks_out_cpu && image->flags & NZ_IMAGE_SHARED))
        return NULL;
    nz_extent extent = nz_view_extent(view);
    nz_slot *slot = nz_slots_find_frame(compactor, extent);
    const nz_block *twin = compactor->blocks[NZ_PART_DEVICE_FRAME];
    if (slot && twin->device && (size_t)(extent.end - slot->block.host) > twin->bytes)
        return NULL;
    return slot;
}

static nz_status submit_to_gpu(nz_compactor *compactor, const nz_image *image, nz_view *view,
                               nz_list *list)
{
    nz_flight flight = {.list = &list->slot.block,
                        .reads_callers_memory = is_on_device(image) || compactor->spec.needs_cuda};
    if (!compactor->blocks[NZ_PART_COUNTS]->host)
        return nz_fail(NZ_ERROR_ARGUMENT, "list-slots is 0, so the plan has no room to bring a "
                                          "list to the host; use nz_compact_on_stream()");
    nz_slot *frame = NULL;
    if (!is_on_device(image)) {
        frame = find_usable_slot(compactor, image, view);
        flight.frame = frame ? &frame->block : compactor->blocks[NZ_PART_STAGING];
        if (!frame)
            nz_view_pack(view, flight.frame->host);
        flight.pixels = nz_view_extent(view);
        nz_view_move(view, flight.frame->host,
                     nz_engine_frame_address(compactor->engine, flight.frame));
    }
    nz_job job = begin_job(compactor, view);
    aim_at_list(&compactor->spec, nz_engine_list_address(compactor->engine, flight.list), &job);
    nz_status status = nz_engine_submit(compactor->engine, &job, &flight);
    if (status != NZ_OK) {
        nz_compactor_restart(compactor);
        return status;
    }

    count_frame(compactor, flight.frame && !frame);
    if (flight.frame && compactor->layout.memory == NZ_MEMORY_DEVICE)
        compactor->counters[NZ_COUNTER_UPLOADED]++;
    compactor->flying_list = list;
    compactor->flying_frame = frame;
    list->slot.in_flight = true;
    if (frame)
        frame->in_flight = true;
    return NZ_OK;
}

static nz_status submit(nz_compactor *compactor, const nz_image *image, nz_list *list)
{
    nz_view view;
    NZ_TRY(view_image(compactor, image, &view));
    if (compactor->engine)
        return submit_to_gpu(compactor, image, &view, list);
    nz_job job = begin_job(compactor, &view);
    aim_at_list(&compactor->spec, list->slot.block.host, &job);
    fill_list(compactor, list, nz_cpu_run(compactor->cpu, &job));
    count_frame(compactor, false);
    return NZ_OK;
}

nz_status nz_submit(nz_compactor *compactor, const nz_image *image, nz_list *list)
{
    NZ_REQUIRE(compactor);
    NZ_REQUIRE(image);
    NZ_REQUIRE(list);
    if (list->slot.owner != compactor)
        return nz_fail(NZ_ERROR_ARGUMENT, "the list belongs to another compactor");
    pthread_mutex_lock(&compactor->work);
    nz_compactor_land(compactor);
    nz_list_clear(list);
    nz_status status = submit(compactor, image, list);
    if (status != NZ_OK)
        fail_list(list, status);
    pthread_mutex_unlock(&compactor->work);
    return status;
}

nz_status nz_wait(nz_list *list)
{
    NZ_REQUIRE(list);
    if (list->slot.in_flight) {
        nz_compactor *compactor = list->slot.owner;
        pthread_mutex_lock(&compactor->work);
        nz_compactor_land(compactor);
        pthread_mutex_unlock(&compactor->work);
    }
    return list->status == NZ_OK ? NZ_OK : nz_fail(list->status, "%s", list->message);
}

nz_status nz_compact(nz_compactor *compactor, const nz_image *image, nz_list *list)
{
    NZ_TRY(nz_submit(compactor, image, list));
    return nz_wait(list);
}

static nz_status check_device_points(const nz_compactor *compactor, const nz_device_points *points)
{
    NZ_REQUIRE_ZEROED(points);
    const nz_engine *engine = compactor->engine;
    size_t word = sizeof(uint32_t), sample = nz_sample_size(compactor->spec.format->type);
    size_t coords = compactor->spec.coords == NZ_COORDS_NONE ? 0 : points->capacity;
    NZ_TRY(nz_engine_check_array(engine, points->coords, coords, word, "coords"));
    NZ_TRY(nz_engine_check_array(engine, points->values, points->capacity, sample, "values"));
    NZ_TRY(nz_engine_check_array(engine, points->count, 1, word, "count"));
    return nz_engine_check_array(engine, points->total, points->total != NULL, word, "total");
}

nz_status nz_compact_on_stream(nz_compactor *compactor, const nz_image *image,
                               const nz_device_points *points, void *stream)
{
    NZ_REQUIRE(compactor);
    NZ_REQUIRE(image);
    NZ_REQUIRE(points);
    if (!is_on_device(image))
        return nz_fail(NZ_ERROR_ARGUMENT, "nz_compact_on_stream() needs an image with "
                                          "NZ_SHAPE_ON_DEVICE; for host pixels use nz_compact()");
    nz_view view;
    NZ_TRY(view_image(compactor, image, &view));
    NZ_TRY(check_device_points(compactor, points));
    NZ_TRY(nz_engine_check_stream(compactor->engine, stream));

    pthread_mutex_lock(&compactor->work);
    nz_compactor_land(compactor);
    nz_job job = begin_job(compactor, &view);
    job.coords = compactor->spec.coords == NZ_COORDS_NONE ? NULL : points->coords;
    job.values = points->values;
    if (points->capacity < job.capacity)
        job.capacity = points->capacity;
    nz_status status =
        nz_engine_queue(compactor->engine, &job, points->count, points->total, stream);
    if (status == NZ_OK)
        count_frame(compactor, false);
    else
        nz_compactor_restart(compactor);
    pthread_mutex_unlock(&compactor->work);
    return status;
}
