/* One compactor after another, with counters and hints that go on across them. */
#include "lib/processor/processor.h"

#include <stdio.h>

uint64_t nz_processor_count(const nz_processor *processor, nz_counter_id id)
{
    if (!processor->compactor)
        return processor->counters[id];
    bool is_size = id == NZ_COUNTER_ARENA_BYTES || id == NZ_COUNTER_EXTRA_BYTES;
    return processor->compactor->counters[id] + (is_size ? 0 : processor->counters[id]);
}

void nz_processor_gather_hints(nz_processor *processor)
{
    processor->hints.raised |= processor->compactor->hints.set.raised;
}

void nz_processor_retire(nz_processor *processor)
{
    for (nz_counter_id id = 0; id < NZ_COUNTER_END; id++)
        processor->counters[id] = nz_processor_count(processor, id);
    nz_compactor_destroy(processor->compactor);
    processor->compactor = NULL;
}

void nz_processor_drop_list(nz_processor *processor)
{
    nz_list_release(processor->own_list);
    processor->own_list = NULL;
    processor->list.points = (nz_points){0};
}

static nz_status settle_auto(nz_settings *settings, nz_key_id key, const char *text)
{
    const nz_setting *setting = nz_setting_of(key);
    bool is_auto = nz_settings_number(settings, key) == (setting->choices ? 0 : NZ_AUTO);
    return is_auto ? nz_layer_set(&settings->given, key, text) : NZ_OK;
}

/* A compactor would take these, and then every frame would fail. */
static nz_status check_stream(const nz_processor *processor, const nz_settings *settings)
{
    if (nz_settings_number(settings, NZ_KEY_LIST_SLOTS) == 0)
        return nz_fail(NZ_ERROR_ARGUMENT, "list-slots is 0, but a processor needs 1 or more");
    if (processor->kind == NZ_RECORD_BLOBS &&
        nz_settings_number(settings, NZ_KEY_COORDS) == NZ_WANT_NO_COORDS)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "with coords=none the list has no coordinates, but blobs need them; use "
                       "coords=xy or coords=index");
    return NZ_OK;
}

/* A stream knows more of what auto should be than a compactor does. */
static nz_status adapt(const nz_processor *processor, nz_settings *settings)
{
    if (processor->has_left_gpu)
        NZ_TRY(settle_auto(settings, NZ_KEY_BACKEND, "cpu"));
    if (processor->kind == NZ_RECORD_BLOBS)
        NZ_TRY(settle_auto(settings, NZ_KEY_COORDS, "xy"));
    if (processor->lends_slots)
        return NZ_OK;
    NZ_TRY(settle_auto(settings, NZ_KEY_FRAME_SLOTS, "0"));
    NZ_TRY(settle_auto(settings, NZ_KEY_LIST_SLOTS, "1"));
    return settle_auto(settings, NZ_KEY_RECORD_RESERVE, "0");
}

static void note_fallback(nz_processor *processor, nz_fallback fallback, const char *cause)
{
    processor->backend.fallback = fallback;
    (void)snprintf(processor->backend.cause, sizeof processor->backend.cause, "%s", cause);
    if (fallback == NZ_FALLBACK_FAULT)
        nz_hint_raise(&processor->hints, NZ_HINT_LEFT_GPU);
}

static nz_fallback fallback_of(const nz_compactor *compactor)
{
    if (!compactor->fallback[0])
        return NZ_FALLBACK_NONE;
    if (compactor->prefers_cpu)
        return NZ_FALLBACK_SLOWER;
    if (compactor->counters[NZ_COUNTER_GPU_FALLBACKS])
        return NZ_FALLBACK_FAULT;
    return nz_driver_is_absent() ? NZ_FALLBACK_NO_DRIVER : NZ_FALLBACK_UNAVAILABLE;
}

static void adopt(nz_processor *processor, nz_compactor *made)
{
    nz_processor_retire(processor);
    processor->compactor = made;
    nz_backend_report *backend = &processor->backend;
    backend->uses_gpu = nz_compactor_uses_gpu(made);
    (void)snprintf(backend->name, sizeof backend->name, "%s", made->description);
    /* A fault in mid-stream stays the reason for the rest of it. */
    if (!processor->has_left_gpu || backend->uses_gpu)
        note_fallback(processor, fallback_of(made), made->fallback);
}

nz_status nz_processor_plan(nz_processor *processor, nz_shape shape, const nz_settings *settings)
{
    nz_compactor *made;
    NZ_TRY(check_stream(processor, settings));
    processor->adapted = *settings;
    NZ_TRY(adapt(processor, &processor->adapted));
    NZ_TRY(nz_compactor_create(&shape, &processor->adapted, &made));
    adopt(processor, made);
    processor->shape = shape;
    processor->shape.format = made->spec.shape.format; /* the caller's text need not last */
    return NZ_OK;
}

nz_status nz_processor_reshape(nz_processor *processor, nz_shape shape)
{
    const nz_format *format;
    NZ_TRY(nz_shape_check(&shape, &format));
    processor->has_restarted |= processor->shape.format && !nz_processor_is_for(processor, shape);
    nz_processor_retire(processor);
    if (!processor->lends_slots && !(shape.flags & NZ_SHAPE_ON_GPU))
        shape.flags |= NZ_SHAPE_ORDINARY_MEMORY;
    return nz_processor_plan(processor, shape, &processor->settings);
}

bool nz_processor_is_for(const nz_processor *processor, nz_shape shape)
{
    shape.flags &= ~(uint32_t)NZ_SHAPE_ORDINARY_MEMORY;
    shape.flags |= processor->shape.flags & NZ_SHAPE_ORDINARY_MEMORY;
    return nz_same_shape(&shape, &processor->shape);
}

nz_status nz_processor_move_to_gpu(nz_processor *processor)
{
    processor->shape.flags &= ~(uint32_t)NZ_SHAPE_ORDINARY_MEMORY; /* for later plans too */
    if (!processor->compactor->prefers_cpu)
        return NZ_OK;
    nz_compactor *made;
    processor->adapted = processor->settings;
    NZ_TRY(nz_layer_set(&processor->adapted.given, NZ_KEY_BACKEND, "cuda"));
    NZ_TRY(adapt(processor, &processor->adapted));
    NZ_TRY(nz_compactor_create(&processor->shape, &processor->adapted, &made));
    nz_status status = nz_compactor_take_history(made, processor->compactor);
    if (status == NZ_OK)
        adopt(processor, made);
    else
        nz_compactor_destroy(made);
    return status;
}

void nz_processor_move_for_slots(nz_processor *processor)
{
    if (nz_processor_move_to_gpu(processor) == NZ_OK)
        return;
    bool has_gpu = nz_driver_has_started();
    processor->counters[NZ_COUNTER_GPU_FALLBACKS] += has_gpu;
    note_fallback(processor, has_gpu ? NZ_FALLBACK_FAULT : NZ_FALLBACK_UNAVAILABLE,
                  nz_last_error());
}

nz_status nz_processor_leave_gpu(nz_processor *processor)
{
    processor->has_left_gpu = true;
    processor->counters[NZ_COUNTER_GPU_FALLBACKS]++;
    note_fallback(processor, NZ_FALLBACK_FAULT, nz_last_error());
    nz_processor_drop_list(processor);
    return nz_processor_reshape(processor, processor->shape);
}
