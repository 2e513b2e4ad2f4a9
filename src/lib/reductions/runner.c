#include "lib/reductions/runner.h"

#include "lib/compactor/backends.h"
#include "lib/cpu/cpu.h"
#include "lib/settings/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *choose_simd(const nz_settings *settings)
{
    const char *simd = nz_cpu_simd();
#ifdef __x86_64__
    if (simd && !__builtin_cpu_supports("fma"))
        return NULL;
#endif
    return nz_settings_number(settings, NZ_KEY_SIMD) == NZ_SIMD_NONE ? NULL : simd;
}

static uint32_t choose_threads(const nz_settings *settings)
{
    if (nz_settings_number(settings, NZ_KEY_SIMD) == NZ_SIMD_NONE)
        return 1;
    uint32_t threads = (uint32_t)nz_settings_integer(settings, NZ_KEY_THREADS, 0);
    threads = threads ? threads : nz_cpu_cores();
    return threads < NZ_MAX_THREADS ? threads : NZ_MAX_THREADS;
}

static nz_status plan_runner(void *object, const nz_settings *settings, const nz_backend *backend)
{
    nz_runner *runner = object;
    nz_arena *arena = &runner->arena;
    if (runner->max_points > INT32_MAX)
        return nz_fail(NZ_ERROR_LIMIT, "there are %zu points, but the limit is %d",
                       runner->max_points, INT32_MAX);
    runner->on_gpu = backend->uses_gpu;
    *arena = (nz_arena){.memory = runner->on_gpu ? NZ_MEMORY_DEVICE : NZ_MEMORY_HOST,
                        .limit = nz_settings_integer(settings, NZ_KEY_MEMORY_LIMIT, 0),
                        .remedy = "use fewer points"};
    if (runner->on_gpu) {
        NZ_TRY(nz_gpu_open(runner->reduction->kernels, &arena->gpu));
    } else {
        runner->simd = choose_simd(settings);
        runner->threads = choose_threads(settings);
    }
    runner->cloud.capacity = (uint32_t)runner->max_points;
    uint64_t point_bytes = (uint64_t)runner->max_points * sizeof(nz_vector3);
    arena->parts[NZ_RUNNER_POINTS] = (nz_part){"points", NZ_MEMORY_HOST, 1, point_bytes};
    arena->parts[NZ_RUNNER_DEVICE_POINTS] =
        (nz_part){"device points", NZ_MEMORY_DEVICE, runner->on_gpu, point_bytes};
    arena->parts[NZ_RUNNER_THREADS] =
        (nz_part){"threads", NZ_MEMORY_HOST, 1, runner->threads * sizeof(nz_member)};
    runner->reduction->add_parts(arena->parts, runner->cloud.capacity, runner->on_gpu);
    return nz_arena_plan(arena, backend->name);
}

nz_status nz_runner_plan(const nz_reduction *reduction, size_t max_points,
                         const nz_settings *settings, nz_plan *plan)
{
    NZ_REQUIRE(plan);
    nz_runner runner = {.reduction = reduction, .max_points = max_points};
    nz_status status =
        nz_backend_choose(settings, false, plan_runner, &runner, &runner.arena, runner.fallback);
    nz_arena_free(&runner.arena);
    *plan = runner.arena.plan;
    return status;
}

static nz_status start_threads(nz_runner *runner, const nz_settings *settings)
{
    nz_member *members = (nz_member *)runner->arena.parts[NZ_RUNNER_THREADS].blocks->host;
    int error = nz_team_start(&runner->team, members, runner->threads);
    uint32_t started = runner->team.size;
    if (error && nz_settings_integer(settings, NZ_KEY_THREADS, 0)) {
        nz_team_stop(&runner->team);
        return nz_fail(NZ_ERROR_MEMORY, "thread %u of %u did not start (%s); lower threads",
                       started + 1, runner->threads, strerror(error));
    }
    runner->process = getpid();
    (void)snprintf(runner->backend, sizeof runner->backend, "cpu (%s, %u thread%s)",
                   runner->simd ? runner->simd : "scalar", started, started == 1 ? "" : "s");
    return NZ_OK;
}

static nz_status set_up_runner(void *object, const nz_settings *settings, const nz_backend *backend)
{
    nz_runner *runner = object;
    NZ_TRY(plan_runner(runner, settings, backend));
    NZ_TRY(nz_arena_allocate(&runner->arena));
    runner->cloud.points = (nz_vector3 *)runner->arena.parts[NZ_RUNNER_POINTS].blocks->host;
    if (!runner->on_gpu)
        return start_threads(runner, settings);
    (void)snprintf(runner->backend, sizeof runner->backend, "cuda (%s)", runner->arena.gpu.name);
    return NZ_OK;
}

nz_status nz_runner_create(const nz_reduction *reduction, size_t max_points,
                           const nz_settings *settings, nz_runner **runner)
{
    *runner = NULL;
    nz_runner *made = aligned_alloc(_Alignof(nz_runner), sizeof *made);
    if (!made)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the reduction");
    *made = (nz_runner){.reduction = reduction, .max_points = max_points};
    nz_status status =
        nz_backend_choose(settings, false, set_up_runner, made, &made->arena, made->fallback);
    if (status == NZ_OK)
        *runner = made;
    else
        nz_runner_destroy(made);
    return status;
}

void nz_runner_destroy(nz_runner *runner)
{
    if (!runner)
        return;
    if (runner->process == getpid())
        nz_team_stop(&runner->team);
    nz_arena_free(&runner->arena);
    free(runner);
}

void nz_runner_share(nz_runner *runner, nz_task *task, void *context, uint32_t piece_count)
{
    if (piece_count > 1 && runner->team.size > 1 && runner->process == getpid()) {
        nz_team_run(&runner->team, task, context, piece_count);
        return;
    }
    for (uint32_t piece = 0; piece < piece_count; piece++)
        task(context, runner->team.members, piece);
}

static nz_status upload_and_work(nz_runner *runner, const char *name, nz_gpu_work *work,
                                 void *context)
{
    CUfunction kernel;
    NZ_TRY(NZ_CU(cuModuleGetFunction, &kernel, runner->arena.gpu.module, name));
    NZ_TRY(NZ_CU(cuMemcpyHtoDAsync,
                 nz_address_of(runner->arena.parts[NZ_RUNNER_DEVICE_POINTS].blocks->device),
                 runner->cloud.points, runner->cloud.count * sizeof(nz_vector3),
                 runner->arena.gpu.stream));
    NZ_TRY(work(runner, kernel, context));
    return NZ_CU(cuStreamSynchronize, runner->arena.gpu.stream);
}

nz_status nz_runner_use_gpu(nz_runner *runner, const char *kernel, nz_gpu_work *work, void *context)
{
    const nz_gpu *gpu = &runner->arena.gpu;
    nz_status status = NZ_IN_CONTEXT(gpu, upload_and_work(runner, kernel, work, context));
    if (status != NZ_OK && nz_gpu_enter_quietly(gpu)) {
        nz_cu.cuStreamSynchronize(gpu->stream); /* copies may be queued, to the caller's memory */
        nz_gpu_leave_quietly();
    }
    return status;
}

nz_status nz_meter_add(nz_meter *meter, double work, double total)
{
    meter->done += work;
    double fraction = fmin(meter->done / total, 1);
    if (meter->progress && !meter->progress(meter->user, fraction))
        return nz_fail(NZ_ERROR_CANCELLED, "cancelled at %.0f%%", 100 * fraction);
    return NZ_OK;
}
