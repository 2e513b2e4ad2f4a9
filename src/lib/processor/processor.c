/* Making a processor, asking after it, and freeing it. */
#include "lib/processor/processor.h"

#include <stdlib.h>

nz_status nz_processor_create(const nz_settings *settings, nz_record_kind kind,
                              nz_processor **processor)
{
    NZ_REQUIRE(processor);
    *processor = NULL;
    if (kind != NZ_RECORD_POINTS && kind != NZ_RECORD_BLOBS)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "the kind is %d, but must be NZ_RECORD_POINTS or NZ_RECORD_BLOBS", kind);
    nz_processor *made = calloc(1, sizeof *made);
    if (!made)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the processor");
    made->kind = kind;
    pthread_mutex_init(&made->lock, NULL);
    nz_status status = settings ? nz_processor_update(made, settings) : NZ_OK;
    if (status == NZ_OK)
        *processor = made;
    else
        nz_processor_destroy(made);
    return status;
}

static void free_plans(nz_processor *processor)
{
    nz_processor_drop_list(processor);
    processor->list = (nz_record){0};
    nz_processor_retire(processor);
    nz_blob_stages_free(&processor->blob_stages);
}

void nz_processor_destroy(nz_processor *processor)
{
    if (!processor)
        return;
    free_plans(processor);
    pthread_mutex_destroy(&processor->lock);
    free(processor);
}

nz_status nz_processor_prepare(nz_processor *processor, const nz_shape *shape)
{
    NZ_REQUIRE(processor);
    nz_status status = NZ_OK;
    pthread_mutex_lock(&processor->lock);
    bool has_slots = processor->compactor && processor->lends_slots;
    processor->lends_slots = shape != NULL;
    if (!shape)
        free_plans(processor);
    else if (!has_slots || !nz_processor_is_for(processor, *shape))
        status = nz_processor_reshape(processor, *shape);
    else if (processor->shape.flags & ~shape->flags & NZ_SHAPE_ORDINARY_MEMORY)
        nz_processor_move_for_slots(processor);
    if (status != NZ_OK && processor->compactor) /* The earlier plan stands. */
        processor->lends_slots = has_slots;
    pthread_mutex_unlock(&processor->lock);
    return status;
}

uint64_t nz_processor_record_bytes(nz_processor *processor)
{
    pthread_mutex_lock(&processor->lock);
    uint64_t bytes = processor->kind == NZ_RECORD_BLOBS
                         ? nz_blob_stages_record_bytes(&processor->blob_stages)
                     : processor->compactor ? nz_spec_list_bytes(&processor->compactor->spec)
                                            : 0;
    pthread_mutex_unlock(&processor->lock);
    return bytes;
}

nz_compactor *nz_processor_compactor(nz_processor *processor)
{
    pthread_mutex_lock(&processor->lock);
    nz_compactor *compactor = processor->compactor;
    if (compactor)
        compactor->references++;
    pthread_mutex_unlock(&processor->lock);
    return compactor;
}

nz_status nz_processor_label(nz_processor *processor, int32_t *labels, uint32_t count)
{
    NZ_REQUIRE(processor);
    pthread_mutex_lock(&processor->lock);
    nz_status status = nz_blobs_label(processor->blob_stages.finder, labels, count);
    pthread_mutex_unlock(&processor->lock);
    return status;
}

void nz_processor_restart(nz_processor *processor)
{
    pthread_mutex_lock(&processor->lock);
    processor->has_restarted = true;
    if (processor->compactor)
        nz_compactor_restart(processor->compactor);
    pthread_mutex_unlock(&processor->lock);
}

void nz_processor_end_input(nz_processor *processor)
{
    pthread_mutex_lock(&processor->lock);
    if (processor->compactor && nz_processor_count(processor, NZ_COUNTER_FRAMES) == 1) {
        nz_compactor_end_input(processor->compactor);
        nz_processor_gather_hints(processor);
    }
    pthread_mutex_unlock(&processor->lock);
}

nz_hint nz_processor_take_hint(nz_processor *processor)
{
    return nz_hint_take(&processor->hints);
}

uint64_t nz_processor_counter(nz_processor *processor, const char *name)
{
    nz_counter_id id = nz_counter_find(name);
    if (!processor || id == NZ_COUNTER_END)
        return UINT64_MAX;
    pthread_mutex_lock(&processor->lock);
    uint64_t count = nz_processor_count(processor, id);
    pthread_mutex_unlock(&processor->lock);
    return count;
}

void nz_processor_backend(nz_processor *processor, nz_backend_report *report)
{
    pthread_mutex_lock(&processor->lock);
    *report = processor->backend;
    pthread_mutex_unlock(&processor->lock);
}
