/* Choosing a back end, allocating the plan, and freeing it. */
#include "lib/compactor/compactor.h"

#include <stdio.h>
#include <stdlib.h>

#define REMEDY "lower capacity, list-slots, frame-slots or record-reserve"

static bool may_fall_back(const nz_spec *spec)
{
    return spec->backend == NZ_BACKEND_AUTO && !spec->needs_cuda;
}

static nz_status plan_on(const nz_spec *spec, const nz_gpu *gpu, nz_plan *plan)
{
    nz_layout layout = nz_layout_make(spec, gpu);
    nz_layout_describe(&layout, plan);
    return spec->memory_limit ? nz_plan_check(plan, spec->memory_limit, gpu, REMEDY) : NZ_OK;
}

nz_status nz_plan_compactor(const nz_shape *shape, const nz_settings *settings, nz_plan *plan)
{
    NZ_REQUIRE(shape);
    NZ_REQUIRE(plan);
    *plan = (nz_plan){0};
    nz_spec spec;
    NZ_TRY(nz_spec_make(shape, settings, &spec));
    if (spec.backend != NZ_BACKEND_CPU) {
        nz_gpu gpu;
        nz_status status = nz_engine_open_gpu(&gpu);
        if (status == NZ_OK) {
            status = plan_on(&spec, &gpu, plan);
            nz_gpu_close(&gpu);
            return status;
        }
        if (!may_fall_back(&spec))
            return status;
    }
    return plan_on(&spec, NULL, plan);
}

const nz_gpu *nz_compactor_gpu(const nz_compactor *compactor)
{
    return compactor->engine ? nz_engine_gpu(compactor->engine) : NULL;
}

static nz_status allocate_part(nz_compactor *compactor, nz_part part)
{
    const nz_need *need = &compactor->layout.needs[part];
    if (part == NZ_PART_FRAMES || part == NZ_PART_LISTS)
        return nz_slots_create(compactor, part);
    for (uint32_t i = 0; i < need->count && need->memory != NZ_MEMORY_CALLER; i++) {
        nz_block *block = &compactor->blocks[part][i];
        NZ_TRY(nz_block_allocate(nz_compactor_gpu(compactor), need->memory, need->bytes,
                                 nz_part_name(part), block));
        compactor->counters[NZ_COUNTER_ARENA_BYTES] += block->bytes;
    }
    return NZ_OK;
}

static nz_status start_backend(nz_compactor *compactor)
{
    const nz_block *scratch = compactor->blocks[NZ_PART_SCRATCH];
    if (compactor->engine) {
        (void)snprintf(compactor->backend, sizeof compactor->backend, "cuda (%s, %s)",
                       nz_compactor_gpu(compactor)->name, compactor->plan.memory);
        return nz_engine_start(compactor->engine, &(nz_engine_memory){
                                                      scratch,
                                                      compactor->blocks[NZ_PART_COUNTS],
                                                      compactor->blocks[NZ_PART_DEVICE_FRAME],
                                                      compactor->blocks[NZ_PART_DEVICE_LIST],
                                                  });
    }
    NZ_TRY(nz_cpu_create(&compactor->spec.cpu, scratch->host, &compactor->cpu));
    (void)snprintf(compactor->backend, sizeof compactor->backend, "cpu (%s)",
                   nz_cpu_describe(compactor->cpu));
    return NZ_OK;
}

static nz_status set_up(nz_compactor *compactor, const nz_settings *settings, bool on_gpu)
{
    if (on_gpu)
        NZ_TRY(nz_engine_create(&compactor->engine));
    const nz_gpu *gpu = nz_compactor_gpu(compactor);
    compactor->layout = nz_layout_make(&compactor->spec, gpu);
    nz_layout_describe(&compactor->layout, &compactor->plan);
    NZ_TRY(nz_plan_check(&compactor->plan, compactor->spec.memory_limit, gpu, REMEDY));
    for (nz_part part = 0; part < NZ_PART_END; part++)
        NZ_TRY(allocate_part(compactor, part));
    NZ_TRY(start_backend(compactor));
    for (nz_table_id id = 0; id < NZ_TABLE_COUNT; id++)
        if (compactor->spec.tables[id].type)
            NZ_TRY(nz_compactor_load_table(compactor, id, nz_settings_table(settings, id)));
    return NZ_OK;
}

static nz_status create_on(const nz_spec *spec, const nz_settings *settings, bool on_gpu,
                           nz_compactor **created)
{
    nz_compactor *compactor = calloc(1, sizeof *compactor);
    if (!compactor)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the compactor");
    compactor->spec = *spec;
    compactor->selection = spec->selection;
    compactor->holders = 1;
    compactor->restart = true;
    pthread_mutex_init(&compactor->state, NULL);
    pthread_mutex_init(&compactor->work, NULL);

    nz_status status = set_up(compactor, settings, on_gpu);
    if (status == NZ_OK)
        *created = compactor;
    else
        nz_compactor_let_go(compactor);
    return status;
}

nz_status nz_compactor_create(const nz_shape *shape, const nz_settings *settings,
                              nz_compactor **compactor)
{
    NZ_REQUIRE(compactor);
    *compactor = NULL;
    NZ_REQUIRE(shape);
    nz_spec spec;
    NZ_TRY(nz_spec_make(shape, settings, &spec));

    nz_status status = create_on(&spec, settings, spec.backend != NZ_BACKEND_CPU, compactor);
    bool gpu_failed = status == NZ_ERROR_UNAVAILABLE || status == NZ_ERROR_DEVICE;
    if (!gpu_failed || !may_fall_back(&spec))
        return status;
    char reason[NZ_ERROR_BYTES];
    (void)snprintf(reason, sizeof reason, "%s", nz_last_error());
    NZ_TRY(create_on(&spec, settings, false, compactor));
    memcpy((*compactor)->fallback, reason, sizeof reason);
    return NZ_OK;
}

void nz_compactor_let_go(nz_compactor *compactor)
{
    pthread_mutex_lock(&compactor->state);
    bool was_last = --compactor->holders == 0;
    pthread_mutex_unlock(&compactor->state);
    if (!was_last)
        return;

    if (compactor->cpu)
        nz_cpu_destroy(compactor->cpu);
    if (compactor->engine)
        nz_engine_stop(compactor->engine);
    nz_slots_destroy(compactor);
    for (nz_part part = 0; part < NZ_PART_END; part++)
        for (int i = 0; i < 2; i++)
            nz_block_free(nz_compactor_gpu(compactor), &compactor->blocks[part][i]);
    nz_engine_destroy(compactor->engine);
    pthread_mutex_destroy(&compactor->state);
    pthread_mutex_destroy(&compactor->work);
    free(compactor);
}

void nz_compactor_destroy(nz_compactor *compactor)
{
    if (!compactor)
        return;
    /* The caller may free its images and tables once this returns, whatever it still holds. */
    pthread_mutex_lock(&compactor->work);
    nz_compactor_land(compactor);
    if (compactor->engine)
        nz_engine_stop(compactor->engine);
    pthread_mutex_unlock(&compactor->work);
    nz_compactor_let_go(compactor);
}

const nz_plan *nz_compactor_plan(const nz_compactor *compactor)
{
    return &compactor->plan;
}

void *nz_compactor_reserve(const nz_compactor *compactor, size_t *bytes)
{
    const nz_block *reserve = compactor->blocks[NZ_PART_RESERVE];
    if (bytes)
        *bytes = reserve->bytes;
    return reserve->host;
}

const char *nz_compactor_backend(const nz_compactor *compactor)
{
    return compactor->backend;
}

const char *nz_compactor_fallback(const nz_compactor *compactor)
{
    return compactor->fallback[0] ? compactor->fallback : NULL;
}

const char *nz_compactor_take_hint(nz_compactor *compactor)
{
    return nz_hints_take(&compactor->hints);
}
