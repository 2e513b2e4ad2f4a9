#include "lib/reductions/runner.h"

#include "lib/cpu/cpu.h"
#include "lib/settings/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const nz_gpu *gpu_of(const nz_runner *runner)
{
    return runner->on_gpu ? &runner->gpu : NULL;
}

static const char *choose_simd(const nz_settings *settings)
{
    const char *simd = nz_cpu_simd();
#ifdef __x86_64__
    if (simd && !__builtin_cpu_supports("fma"))
        return NULL;
#endif
    return nz_settings_number(settings, NZ_KEY_SIMD) == NZ_SIMD_NONE ? NULL : simd;
}

/* 0 if the choice is ours. */
static uint32_t threads_asked(const nz_settings *settings)
{
    double threads = nz_settings_number(settings, NZ_KEY_THREADS);
    return threads == NZ_AUTO ? 0 : (uint32_t)threads;
}

static uint32_t choose_threads(const nz_settings *settings)
{
    if (nz_settings_number(settings, NZ_KEY_SIMD) == NZ_SIMD_NONE)
        return 1;
    uint32_t threads = threads_asked(settings) ? threads_asked(settings) : nz_cpu_cores();
    return threads < NZ_MAX_THREADS ? threads : NZ_MAX_THREADS;
}

static nz_status choose_backend(nz_runner *runner, const nz_reduction *reduction,
                                const nz_settings *settings)
{
    double backend = nz_settings_number(settings, NZ_KEY_BACKEND);
    if (backend != NZ_BACKEND_CPU) {
        nz_status status = nz_gpu_open(reduction->kernels, &runner->gpu);
        runner->on_gpu = status == NZ_OK;
        if (runner->on_gpu || backend == NZ_BACKEND_CUDA)
            return status;
        (void)snprintf(runner->fallback, sizeof runner->fallback, "%s", nz_last_error());
    }
    runner->simd = choose_simd(settings);
    runner->threads = choose_threads(settings);
    return NZ_OK;
}

static nz_status make_plan(nz_runner *runner, const nz_reduction *reduction, size_t max_points,
                           const nz_settings *settings)
{
    if (max_points > INT32_MAX)
        return nz_fail(NZ_ERROR_LIMIT, "there are %zu points, but the limit is %d", max_points,
                       INT32_MAX);
    NZ_TRY(choose_backend(runner, reduction, settings));
    runner->cloud.capacity = (uint32_t)max_points;
    uint64_t point_bytes = (uint64_t)max_points * sizeof(nz_vector3);
    nz_arena_need *needs = runner->arena.needs;
    needs[NZ_RUNNER_POINTS] = (nz_arena_need){"points", NZ_MEMORY_HOST, point_bytes};
    needs[NZ_RUNNER_DEVICE_POINTS] =
        (nz_arena_need){"device points", NZ_MEMORY_DEVICE, runner->on_gpu ? point_bytes : 0};
    needs[NZ_RUNNER_THREADS] =
        (nz_arena_need){"threads", NZ_MEMORY_HOST, runner->threads * sizeof(nz_member)};
    reduction->add_needs(needs, runner->cloud.capacity, runner->on_gpu);
    runner->arena.remedy = "use fewer points";
    return nz_arena_plan(&runner->arena, settings, gpu_of(runner));
}

nz_status nz_runner_plan(const nz_reduction *reduction, size_t max_points,
                         const nz_settings *settings, nz_plan *plan)
{
    nz_runner runner = {.on_gpu = false};
    nz_status status = make_plan(&runner, reduction, max_points, settings);
    *plan = runner.arena.plan;
    nz_gpu_close(&runner.gpu);
    return status;
}

static nz_status start_threads(nz_runner *runner, const nz_settings *settings)
{
    nz_member *members = (nz_member *)runner->arena.blocks[NZ_RUNNER_THREADS].host;
    int error = nz_team_start(&runner->team, members, runner->threads);
    runner->process = getpid();
    uint32_t started = runner->team.size;
    if (error && threads_asked(settings))
        return nz_fail(NZ_ERROR_MEMORY, "thread %u of %u did not start (%s); lower threads",
                       started + 1, runner->threads, strerror(error));
    (void)snprintf(runner->backend, sizeof runner->backend, "cpu (%s, %u thread%s)",
                   runner->simd ? runner->simd : "scalar", started, started == 1 ? "" : "s");
    return NZ_OK;
}

static nz_status set_up(nz_runner *runner, const nz_reduction *reduction, size_t max_points,
                        const nz_settings *settings)
{
    NZ_TRY(make_plan(runner, reduction, max_points, settings));
    NZ_TRY(nz_arena_allocate(&runner->arena, settings, gpu_of(runner)));
    runner->cloud.points = (nz_vector3 *)runner->arena.blocks[NZ_RUNNER_POINTS].host;
    if (!runner->on_gpu)
        return start_threads(runner, settings);
    (void)snprintf(runner->backend, sizeof runner->backend, "cuda (%s)", runner->gpu.name);
    return NZ_OK;
}

nz_status nz_runner_create(const nz_reduction *reduction, size_t max_points,
                           const nz_settings *settings, nz_runner **runner)
{
    *runner = NULL;
    nz_runner *made = aligned_alloc(_Alignof(nz_runner), sizeof *made);
    if (!made)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for the reduction");
    *made = (nz_runner){.on_gpu = false};
    nz_status status = set_up(made, reduction, max_points, settings);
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
    nz_arena_free(&runner->arena, gpu_of(runner));
    nz_gpu_close(&runner->gpu);
    free(runner);
}

const char *nz_runner_fallback(const nz_runner *runner)
{
    return runner->fallback[0] ? runner->fallback : NULL;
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
    NZ_TRY(NZ_CU(cuModuleGetFunction, &kernel, runner->gpu.module, name));
    NZ_TRY(NZ_CU(
        cuMemcpyHtoDAsync, nz_address_of(runner->arena.blocks[NZ_RUNNER_DEVICE_POINTS].device),
        runner->cloud.points, runner->cloud.count * sizeof(nz_vector3), runner->gpu.stream));
    NZ_TRY(work(runner, kernel, context));
    return NZ_CU(cuStreamSynchronize, runner->gpu.stream);
}

nz_status nz_runner_use_gpu(nz_runner *runner, const char *kernel, nz_gpu_work *work, void *context)
{
    NZ_TRY(nz_gpu_enter(&runner->gpu));
    nz_status status = upload_and_work(runner, kernel, work, context);
    if (status != NZ_OK) /* copies may still be queued, to memory that the caller will free */
        nz_cu.cuStreamSynchronize(runner->gpu.stream);
    return nz_gpu_leave(status);
}

nz_status nz_meter_add(nz_meter *meter, double work)
{
    meter->done += work;
    double fraction = fmin(meter->done / meter->total, 1);
    if (meter->progress && !meter->progress(meter->user, fraction))
        return nz_fail(NZ_ERROR_CANCELLED, "cancelled at %.0f%%", 100 * fraction);
    return NZ_OK;
}
