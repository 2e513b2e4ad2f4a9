/* The way of one frame through a processor. */
#include "lib/processor/processor.h"

/* Each image says anew where it lies, so that is no change of shape. */
static nz_status follow_shape(nz_processor *processor, const nz_shape *shape)
{
    const nz_shape *planned = &processor->shape;
    nz_shape placed = *shape;
    placed.flags = (shape->flags & ~NZ_SHAPE_PLACE) | (planned->flags & NZ_SHAPE_PLACE);
    if (!processor->compactor || !nz_same_shape(planned, &placed)) {
        nz_processor_drop_list(processor);
        NZ_TRY(nz_processor_reshape(
            processor, processor->compactor && processor->lends_slots ? placed : *shape));
    }
    return shape->flags & NZ_SHAPE_ON_GPU ? nz_processor_move_to_gpu(processor) : NZ_OK;
}

static bool cpu_may_take_over(const nz_processor *processor, nz_status fault)
{
    return (fault == NZ_ERROR_DEVICE || fault == NZ_ERROR_MEMORY) && processor->backend.uses_gpu &&
           !processor->compactor->spec.needs_gpu &&
           nz_settings_number(&processor->settings, NZ_KEY_BACKEND) == NZ_BACKEND_AUTO;
}

/* After a fault, the CPU may be locked out of a managed slot that the GPU was given. */
static bool is_lost(nz_compactor *compactor, const nz_image *frame)
{
    const uint8_t *pixels = frame->planes[0];
    return compactor->arena.memory == NZ_MEMORY_MANAGED && pixels &&
           nz_slots_find_frame(compactor, (nz_extent){pixels, pixels + 1});
}

static nz_status prepare_stages(nz_processor *processor, const nz_points *like)
{
    return processor->kind == NZ_RECORD_BLOBS
               ? nz_blob_stages_prepare(&processor->blob_stages, &processor->settings, like)
               : NZ_OK;
}

/* Blobs need only runs, unless the caller has given the list and so may pass it on. */
static nz_status fill_list(nz_processor *processor, const nz_image *frame, nz_list *list)
{
    bool wants_runs = processor->kind == NZ_RECORD_BLOBS && list == processor->own_list;
    nz_run_list *runs = wants_runs ? &processor->blob_stages.runs : NULL;
    NZ_TRY(nz_submit_for_runs(processor->compactor, frame, list, runs));
    return nz_wait(list);
}

static nz_status run_stages(nz_processor *processor, const nz_record **record)
{
    bool has_blobs = processor->kind == NZ_RECORD_BLOBS;
    if (processor->has_begun && processor->has_restarted)
        processor->list.flags |= NZ_RECORD_RESTART;
    if (has_blobs)
        NZ_TRY(nz_blob_stages_run(&processor->blob_stages, &processor->settings, &processor->list,
                                  processor->counters, &processor->hints));
    processor->has_begun = true;
    processor->has_restarted = false;
    *record = has_blobs ? &processor->blob_stages.record : &processor->list;
    return NZ_OK;
}

static nz_status compact(nz_processor *processor, const nz_image *frame, const nz_stamp *stamp,
                         nz_list *list, const nz_record **record)
{
    nz_stamp next = {processor->next_frame, NZ_TIME_NONE, NZ_TIME_NONE, NZ_TIME_NONE};
    const nz_rule *rule = &processor->compactor->host_rule.rule;
    nz_points like = {.width = rule->width,
                      .height = rule->height,
                      .flags = rule->load == NZ_LOAD_CLASS ? NZ_POINTS_CLASSES : 0};
    processor->list.points = (nz_points){0};
    NZ_TRY(prepare_stages(processor, &like));
    nz_status status = fill_list(processor, frame, list);
    if (cpu_may_take_over(processor, status)) {
        bool was_lost = is_lost(processor->compactor, frame);
        processor->next_frame += was_lost;
        processor->backend.lost_a_frame = was_lost;
        NZ_TRY(nz_processor_leave_gpu(processor));
        return was_lost ? NZ_OK : nz_fail(NZ_ERROR_NEW_PLAN, "%s", processor->backend.cause);
    }
    NZ_TRY(status);
    nz_processor_gather_hints(processor);
    processor->list =
        (nz_record){NZ_RECORD_POINTS, .stamp = stamp ? *stamp : next, .points = list->points};
    processor->next_frame = processor->list.stamp.frame + 1;
    return run_stages(processor, record);
}

static nz_status compact_into_own_list(nz_processor *processor, const nz_image *frame,
                                       const nz_stamp *stamp, const nz_record **record)
{
    if (processor->own_list && processor->own_list->slot.owner != processor->compactor)
        nz_processor_drop_list(processor);
    if (!processor->own_list)
        NZ_TRY(nz_list_acquire(processor->compactor, &processor->own_list));
    return compact(processor, frame, stamp, processor->own_list, record);
}

nz_status nz_process(nz_processor *processor, const nz_image *frame, const nz_stamp *stamp,
                     const nz_record **record)
{
    NZ_REQUIRE(processor);
    NZ_REQUIRE(frame);
    NZ_REQUIRE(record);
    *record = NULL;
    pthread_mutex_lock(&processor->lock);
    nz_status status = follow_shape(processor, &frame->shape);
    if (status == NZ_OK)
        status = compact_into_own_list(processor, frame, stamp, record);
    if (status == NZ_ERROR_NEW_PLAN && !(frame->shape.flags & NZ_SHAPE_ON_GPU))
        status = compact_into_own_list(processor, frame, stamp, record);
    if (!*record && (status == NZ_OK || status == NZ_ERROR_NEW_PLAN))
        status = nz_fail(NZ_ERROR_DEVICE, "the frame was lost with the GPU: %s",
                         processor->backend.cause);
    pthread_mutex_unlock(&processor->lock);
    return status;
}

nz_status nz_process_into(nz_processor *processor, const nz_image *frame, const nz_stamp *stamp,
                          nz_list *list, const nz_record **record)
{
    NZ_REQUIRE(processor);
    NZ_REQUIRE(frame);
    NZ_REQUIRE(list);
    NZ_REQUIRE(record);
    *record = NULL;
    pthread_mutex_lock(&processor->lock);
    nz_status status = follow_shape(processor, &frame->shape);
    if (status == NZ_OK)
        status =
            list->slot.owner == processor->compactor
                ? compact(processor, frame, stamp, list, record)
                : nz_fail(NZ_ERROR_NEW_PLAN, "the list is not of the processor's present plan");
    pthread_mutex_unlock(&processor->lock);
    return status;
}

nz_status nz_process_list(nz_processor *processor, const nz_record *list, const nz_record **record)
{
    NZ_REQUIRE(processor);
    NZ_REQUIRE(list);
    NZ_REQUIRE(record);
    *record = NULL;
    if (list->kind != NZ_RECORD_POINTS)
        return nz_fail(NZ_ERROR_DATA,
                       "blobs are found in points, but the records already hold blobs");
    pthread_mutex_lock(&processor->lock);
    processor->list = *list;
    nz_status status = prepare_stages(processor, &list->points);
    if (status == NZ_OK)
        status = run_stages(processor, record);
    pthread_mutex_unlock(&processor->lock);
    return status;
}

const nz_record *nz_processor_list(nz_processor *processor)
{
    nz_run_list *runs = &processor->blob_stages.runs;
    pthread_mutex_lock(&processor->lock);
    if (runs->is_written && processor->own_list)
        nz_list_fill_coords(processor->own_list, runs);
    runs->is_written = false;
    pthread_mutex_unlock(&processor->lock);
    return &processor->list;
}
