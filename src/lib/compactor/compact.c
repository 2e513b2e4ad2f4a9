/* The path of one frame: from an image to a job, through a back end, to a list. */
#include "lib/compactor/compactor.h"
#include "lib/rule/measure.h"

#include <inttypes.h>
#include <stdio.h>

static bool is_on_device(const nz_image *image)
{
    return image->shape.flags & NZ_SHAPE_ON_GPU;
}

/* Read once for each frame, since the live settings decide which of its planes are needed. */
static nz_host_rule live_rule(nz_compactor *compactor)
{
    pthread_mutex_lock(&compactor->state);
    nz_host_rule host_rule = compactor->host_rule;
    pthread_mutex_unlock(&compactor->state);
    return host_rule;
}

static nz_status view_image(const nz_compactor *compactor, const nz_host_rule *host_rule,
                            const nz_image *image, nz_view *view)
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
    NZ_TRY(nz_view_of(image, format, nz_host_rule_components(host_rule), view));
    if (!is_on_device(image))
        return NZ_OK;
    return compactor->backend->check_device_view(compactor->running, image, view, "the image");
}

void nz_compactor_restart(nz_compactor *compactor)
{
    pthread_mutex_lock(&compactor->state);
    compactor->restart = true;
    pthread_mutex_unlock(&compactor->state);
}

/* Moves the reference on: after a failure, restart it. */
static nz_job begin_job(nz_compactor *compactor, const nz_host_rule *host_rule, const nz_view *view)
{
    pthread_mutex_lock(&compactor->state);
    bool restart = compactor->restart;
    compactor->restart = false;
    pthread_mutex_unlock(&compactor->state);
    nz_hints_see_rule(&compactor->hints, &compactor->spec, host_rule);

    nz_job job = nz_host_rule_job(host_rule, view);
    job.mask = compactor->tables[NZ_TABLE_MASK];
    job.min_map = compactor->tables[NZ_TABLE_MIN_MAP];
    job.backdrop = compactor->tables[NZ_TABLE_BACKDROP];
    job.priming = restart && nz_has_history(&job.rule);
    job.row_weight = compactor->spec.coords == NZ_COORDS_XY ? NZ_XY_ROW_WEIGHT : job.rule.width;
    job.capacity = compactor->spec.capacity;

    const nz_part *means = &compactor->arena.parts[NZ_PART_MEANS];
    if (means->count) {
        job.means = nz_block_address(means->blocks);
        job.backdrop = nz_plane_in_block(&compactor->spec, means->blocks, job.rule.type);
    }
    const nz_part *history = &compactor->arena.parts[NZ_PART_HISTORY];
    if (history->count) {
        job.history = nz_block_address(&history->blocks[compactor->history_side]);
        compactor->history_side = (compactor->history_side + 1) % history->count;
        job.next_history = nz_block_address(&history->blocks[compactor->history_side]);
    }
    return job;
}

static void aim_at_list(const nz_spec *spec, uint8_t *memory, nz_job *job)
{
    if (spec->coords != NZ_COORDS_NONE)
        job->coords = (uint32_t *)(void *)(memory + NZ_RECORD_HEADER_BYTES);
    job->values = memory + nz_spec_values_offset(spec);
}

static void count_route(nz_compactor *compactor, bool copied)
{
    compactor->counters[copied ? NZ_COUNTER_COPIED : NZ_COUNTER_DIRECT]++;
}

static void fill_list(nz_compactor *compactor, nz_list *list, nz_outcome outcome)
{
    nz_points *points = &list->points;
    uint32_t total = outcome.total;
    if (compactor->flying_has_bound) {
        points->flags |= NZ_POINTS_BOUND;
        points->bound = outcome.bound;
    }
    points->total = total;
    points->count = total < compactor->spec.capacity ? total : compactor->spec.capacity;
    if (points->count < total) {
        points->flags |= NZ_POINTS_TRUNCATED;
        compactor->counters[NZ_COUNTER_TRUNCATED]++;
        compactor->counters[NZ_COUNTER_POINTS_LOST] += total - points->count;
    }
    compactor->counters[NZ_COUNTER_FRAMES]++;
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
    nz_outcome outcome;
    nz_status status = compactor->backend->finish(compactor->running, &outcome);
    if (status == NZ_OK) {
        fill_list(compactor, list, outcome);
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

static nz_status submit(nz_compactor *compactor, const nz_image *image, nz_list *list,
                        nz_run_list *runs)
{
    nz_job_buffers buffers = {.image = image, .list = &list->slot.block, .runs = runs};
    nz_host_rule host_rule = live_rule(compactor);
    NZ_TRY(view_image(compactor, &host_rule, image, &buffers.view));
    nz_slot *frame =
        is_on_device(image) ? NULL : nz_slots_find_frame(compactor, nz_view_extent(&buffers.view));
    buffers.frame = frame ? &frame->block : NULL;
    nz_status status = compactor->backend->import(compactor->running, &buffers);
    compactor->counters[NZ_COUNTER_EXTRA_BYTES] += buffers.extra_bytes;
    NZ_TRY(status);

    nz_job job = begin_job(compactor, &host_rule, &buffers.view);
    aim_at_list(&compactor->spec, buffers.list_address, &job);
    status = compactor->backend->submit(compactor->running, &job, &buffers);
    if (status != NZ_OK) {
        nz_compactor_restart(compactor);
        return status;
    }

    count_route(compactor, buffers.copied || image->flags & NZ_IMAGE_COPIED);
    compactor->counters[NZ_COUNTER_UPLOADED] += buffers.uploaded;
    list->points.flags |= job.rule.load == NZ_LOAD_CLASS ? NZ_POINTS_CLASSES : 0;
    compactor->flying_list = list;
    compactor->flying_has_bound = nz_measures_noise(&job);
    compactor->flying_frame = buffers.frame ? frame : NULL;
    list->slot.in_flight = true;
    if (compactor->flying_frame)
        compactor->flying_frame->in_flight = true;
    if (buffers.is_done)
        nz_compactor_land(compactor);
    return NZ_OK;
}

nz_status nz_submit_for_runs(nz_compactor *compactor, const nz_image *image, nz_list *list,
                             nz_run_list *runs)
{
    NZ_REQUIRE(compactor);
    NZ_REQUIRE(image);
    NZ_REQUIRE(list);
    if (list->slot.owner != compactor)
        return nz_fail(NZ_ERROR_ARGUMENT, "the list belongs to another compactor");
    pthread_mutex_lock(&compactor->work);
    nz_compactor_land(compactor);
    nz_list_clear(list);
    nz_status status = submit(compactor, image, list, runs);
    if (status != NZ_OK)
        fail_list(list, status);
    pthread_mutex_unlock(&compactor->work);
    return status;
}

nz_status nz_submit(nz_compactor *compactor, const nz_image *image, nz_list *list)
{
    return nz_submit_for_runs(compactor, image, list, NULL);
}

void nz_list_fill_coords(nz_list *list, const nz_run_list *runs)
{
    const nz_points *points = &list->points;
    uint32_t *coords = (void *)points->coords;
    uint32_t row_weight = points->coords_type == NZ_COORDS_XY ? NZ_XY_ROW_WEIGHT : points->width;
    for (const nz_run_ends *run = runs->ends; run < runs->ends + runs->count; run++) {
        uint32_t coord = nz_row_of(run->first) * row_weight + nz_column_of(run->first);
        for (uint32_t left = nz_run_length(*run); left > 0; left--)
            *coords++ = coord++;
    }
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

nz_status nz_compact_on_stream(nz_compactor *compactor, const nz_image *image,
                               const nz_device_points *points, void *stream)
{
    NZ_REQUIRE(compactor);
    NZ_REQUIRE(image);
    NZ_REQUIRE(points);
    if ((image->shape.flags & NZ_SHAPE_ON_GPU) != NZ_SHAPE_ON_DEVICE)
        return nz_fail(NZ_ERROR_ARGUMENT, "nz_compact_on_stream() needs an image with "
                                          "NZ_SHAPE_ON_DEVICE; for other pixels use nz_compact()");
    nz_view view;
    nz_host_rule host_rule = live_rule(compactor);
    NZ_TRY(view_image(compactor, &host_rule, image, &view));
    NZ_TRY(nz_check_reserved(points->reserved + 1, sizeof points->reserved - sizeof points->bound,
                             "points"));
    NZ_TRY(compactor->backend->check_queue(compactor->running, points, stream));

    pthread_mutex_lock(&compactor->work);
    nz_compactor_land(compactor);
    nz_job job = begin_job(compactor, &host_rule, &view);
    job.coords = compactor->spec.coords == NZ_COORDS_NONE ? NULL : points->coords;
    job.values = points->values;
    if (points->capacity < job.capacity)
        job.capacity = points->capacity;
    nz_status status =
        compactor->backend->queue(compactor->running, &job, points, image->stream, stream);
    if (status == NZ_OK) {
        compactor->counters[NZ_COUNTER_FRAMES]++;
        count_route(compactor, image->flags & NZ_IMAGE_COPIED);
    } else
        nz_compactor_restart(compactor);
    pthread_mutex_unlock(&compactor->work);
    return status;
}
