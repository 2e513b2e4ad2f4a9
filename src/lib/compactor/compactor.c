/* Planning a compactor, making it, and freeing it. */
#include "lib/compactor/compactor.h"

#include "lib/compactor/backends.h"
#include "lib/compactor/estimate.h"
#include "lib/rule/pixel.h"

#include <stdio.h>
#include <stdlib.h>

/* Every back end has these parts. They are in host memory until it says otherwise. */
static void add_common_parts(const nz_spec *spec, nz_part *parts)
{
    const nz_rule *rule = &spec->host_rule.rule;
    uint64_t samples = spec->shape.width * spec->shape.height;
    parts[NZ_PART_FRAMES] = (nz_part){"frame slots", NZ_MEMORY_HOST, spec->frame_slots,
                                      nz_slot_bytes(&spec->shape, spec->format)};
    parts[NZ_PART_LISTS] =
        (nz_part){"list slots", NZ_MEMORY_HOST, spec->list_slots, nz_spec_list_bytes(spec)};
    parts[NZ_PART_RESERVE] = (nz_part){"record reserve", NZ_MEMORY_HOST, 1, spec->reserve_bytes};
    parts[NZ_PART_HISTORY] = (nz_part){"reference", NZ_MEMORY_HOST, nz_has_history(rule),
                                       samples * nz_history_size(rule)};
    parts[NZ_PART_MEANS] =
        (nz_part){"local means", NZ_MEMORY_HOST, rule->reference == NZ_REFERENCE_LOCAL,
                  samples * nz_type_size(rule->type)};
    for (nz_table_id id = 0; id < NZ_TABLE_COUNT; id++) {
        const nz_table_spec *table = &spec->tables[id];
        parts[NZ_PART_TABLES + id] =
            (nz_part){nz_table_name(id), table->on_device ? NZ_MEMORY_CALLER : NZ_MEMORY_HOST, 1,
                      samples * nz_sample_size(table->type)};
    }
}

static nz_status plan_arena(void *object, NZ_UNUSED const nz_settings *settings,
                            const nz_backend *backend)
{
    nz_compactor *compactor = object;
    nz_arena *arena = &compactor->arena;
    *arena = (nz_arena){.limit = compactor->spec.memory_limit,
                        .remedy = "lower capacity, list-slots, frame-slots or record-reserve"};
    add_common_parts(&compactor->spec, arena->parts);
    NZ_TRY(backend->plan(&compactor->spec, arena));
    return nz_arena_plan(arena, backend->name);
}

static nz_status choose_backend(nz_compactor *compactor, const nz_settings *settings,
                                nz_attempt *attempt)
{
    if (nz_settings_number(settings, NZ_KEY_BACKEND) == NZ_BACKEND_AUTO &&
        nz_cpu_is_faster(&compactor->spec)) {
        nz_status status = attempt(compactor, settings, &nz_cpu_backend);
        /* CUDA's plan may be the smaller, and fit a limit that the CPU's does not. */
        if (status != NZ_ERROR_LIMIT) {
            compactor->prefers_cpu = true;
            strcpy(compactor->fallback,
                   "the frames lie in ordinary memory, where the CPU is estimated to be faster");
            return status;
        }
    }
    return nz_backend_choose(settings, compactor->spec.needs_gpu, attempt, compactor,
                             &compactor->arena, compactor->fallback);
}

nz_status nz_plan_compactor(const nz_shape *shape, const nz_settings *settings, nz_plan *plan)
{
    NZ_REQUIRE(shape);
    NZ_REQUIRE(plan);
    *plan = (nz_plan){0};
    nz_compactor draft = {0};
    NZ_TRY(nz_spec_make(shape, settings, &draft.spec));
    nz_status status = choose_backend(&draft, settings, plan_arena);
    nz_arena_free(&draft.arena);
    *plan = draft.arena.plan;
    return status;
}

static nz_status start_backend(nz_compactor *compactor, const nz_settings *settings)
{
    const nz_backend *backend = compactor->backend;
    compactor->counters[NZ_COUNTER_ARENA_BYTES] = compactor->arena.plan.total_bytes;
    NZ_TRY(backend->start(&compactor->spec, &compactor->arena, &compactor->running));
    (void)snprintf(compactor->description, sizeof compactor->description, "%s (%s)", backend->name,
                   backend->describe(compactor->running));
    for (nz_table_id id = 0; id < NZ_TABLE_COUNT; id++)
        if (compactor->spec.tables[id].type)
            NZ_TRY(nz_compactor_load_table(compactor, id, nz_settings_table(settings, id)));
    return nz_slots_create(compactor);
}

static void stop_backend(nz_compactor *compactor)
{
    if (compactor->running)
        compactor->backend->stop(compactor->running);
    compactor->running = NULL;
}

static nz_status attempt_creation(void *object, const nz_settings *settings,
                                  const nz_backend *backend)
{
    nz_compactor *compactor = object;
    compactor->backend = backend;
    NZ_TRY(plan_arena(compactor, settings, backend));
    NZ_TRY(nz_arena_allocate(&compactor->arena));
    nz_status status = start_backend(compactor, settings);
    if (status != NZ_OK) {
        stop_backend(compactor);
        nz_slots_destroy(compactor);
    }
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
    nz_compactor *made = malloc(sizeof *made);
    if (!made)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the compactor");
    *made = (nz_compactor){
        .spec = spec, .host_rule = spec.host_rule, .references = 1, .holders = 1, .restart = true};
    pthread_mutex_init(&made->state, NULL);
    pthread_mutex_init(&made->work, NULL);

    nz_status status = choose_backend(made, settings, attempt_creation);
    made->counters[NZ_COUNTER_GPU_FALLBACKS] =
        made->fallback[0] && !made->prefers_cpu && nz_driver_has_started();
    if (status == NZ_OK)
        *compactor = made;
    else
        nz_compactor_let_go(made);
    return status;
}

void nz_compactor_let_go(nz_compactor *compactor)
{
    pthread_mutex_lock(&compactor->state);
    bool was_last = --compactor->holders == 0;
    pthread_mutex_unlock(&compactor->state);
    if (!was_last)
        return;
    stop_backend(compactor);
    nz_slots_destroy(compactor);
    nz_arena_free(&compactor->arena);
    pthread_mutex_destroy(&compactor->state);
    pthread_mutex_destroy(&compactor->work);
    free(compactor);
}

void nz_compactor_destroy(nz_compactor *compactor)
{
    if (!compactor || --compactor->references > 0)
        return;
    /* The caller may free its images and tables once this returns, whatever it still holds. */
    pthread_mutex_lock(&compactor->work);
    nz_compactor_land(compactor);
    stop_backend(compactor);
    pthread_mutex_unlock(&compactor->work);
    nz_compactor_let_go(compactor);
}

const nz_plan *nz_compactor_plan(const nz_compactor *compactor)
{
    return &compactor->arena.plan;
}

void *nz_compactor_reserve(const nz_compactor *compactor, size_t *bytes)
{
    const nz_block *reserve = compactor->arena.parts[NZ_PART_RESERVE].blocks;
    if (bytes)
        *bytes = reserve->bytes;
    return reserve->host;
}

bool nz_compactor_uses_gpu(const nz_compactor *compactor)
{
    return compactor->backend->uses_gpu;
}

const char *nz_compactor_backend(const nz_compactor *compactor)
{
    return compactor->description;
}

const char *nz_compactor_fallback(const nz_compactor *compactor)
{
    return compactor->fallback[0] ? compactor->fallback : NULL;
}

nz_hint nz_compactor_take_hint(nz_compactor *compactor)
{
    return nz_hint_take(&compactor->hints.set);
}

void nz_compactor_end_input(nz_compactor *compactor)
{
    nz_hints_see_end(&compactor->hints, &compactor->spec.host_rule.rule,
                     compactor->counters[NZ_COUNTER_FRAMES]);
}

uint64_t nz_compactor_counter(const nz_compactor *compactor, const char *name)
{
    nz_counter_id id = nz_counter_find(name);
    return compactor && id < NZ_COUNTER_END ? compactor->counters[id] : UINT64_MAX;
}
