#include "lib/cpu/cpu.h"

#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/cpu/avx512.h"
#include "lib/cpu/governor.h"
#include "lib/cpu/grid.h"
#include "lib/cpu/passes.h"
#include "lib/cpu/routes.h"
#include "lib/cpu/tiler.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>
#if NZ_HAS_AVX512
#include <cpuid.h>
#endif

/* `auto` takes a thread for each so many pixels, up to where memory is the limit anyway. */
#define AUTO_PIXELS_PER_THREAD (128 * 1024)
#define AUTO_MOST_THREADS 4
/* A smaller frame takes less time by arithmetic than clearing the class table does. */
#define LEAST_PIXELS_FOR_TABLE 16384

/* The scratch holds this, the team's members, the shortlist, the workspaces and the class table. */
struct nz_cpu {
    nz_tiler tiler;
    nz_governor governor;
    bool is_scalar, is_governed;
    pid_t process;      /* that has the workers; a child of fork() runs without them */
    nz_outcome outcome; /* of the latest job */
    char description[32];
};

const char *nz_cpu_simd(void)
{
#if !NZ_HAS_TILER
    return NULL;
#elif defined(__x86_64__)
    __builtin_cpu_init();
    bool has_all = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                   __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
    return has_all ? "avx2" : NULL;
#else
    return "neon";
#endif
}

uint32_t nz_cpu_avx512(void)
{
#if NZ_HAS_AVX512
    if (nz_cpu_simd() && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2")) {
        /* Microcode slows the gathers of Intel's cores from before AVX512-FP16. */
        unsigned unused, features = 0;
        __get_cpuid_count(7, 0, &unused, &unused, &unused, &features);
        bool has_fp16 = features >> 23 & 1;
        return has_fp16 ? NZ_AVX512_GATHERS : NZ_AVX512_COMPRESSES;
    }
#endif
    return NZ_AVX512_NONE;
}

static bool runs_scalar(const nz_cpu_options *options)
{
    return options->scalar || !nz_cpu_simd();
}

uint32_t nz_cpu_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return AUTO_MOST_THREADS; /* it fails where there are more cores than the set holds */
    return (uint32_t)CPU_COUNT(&allowed);
}

/* The threads that the scratch has room for. It must not change between the plan and its use. */
static uint32_t most_threads(const nz_cpu_options *options)
{
    if (runs_scalar(options))
        return 1;
    if (options->threads)
        return nz_least(options->threads, NZ_MAX_THREADS);
    uint64_t shares = (uint64_t)options->width * options->height / AUTO_PIXELS_PER_THREAD;
    return shares ? nz_least((uint32_t)shares, AUTO_MOST_THREADS) : 1;
}

static uint32_t wanted_threads(const nz_cpu_options *options)
{
    uint32_t threads = most_threads(options);
    return options->threads ? threads : nz_least(threads, nz_cpu_cores());
}

static size_t members_bytes(uint32_t threads)
{
    return (threads * sizeof(nz_member) + 63) / 64 * 64;
}

/* The shortlist holds twice this, and so never much more than the frame. */
static uint32_t planned_capacity(const nz_cpu_options *options)
{
    return nz_least(options->strongest, options->width * options->height / 2 + 1);
}

static size_t shortlist_bytes(const nz_cpu_options *options)
{
    return options->strongest ? nz_shortlist_bytes(planned_capacity(options), options->type) : 0;
}

size_t nz_cpu_scratch_bytes(const nz_cpu_options *options)
{
    uint32_t threads = most_threads(options);
    size_t workspaces =
        runs_scalar(options)
            ? 0
            : shortlist_bytes(options) + nz_tiler_bytes(threads, options->has_class_table);
    return sizeof(nz_cpu) + members_bytes(threads) + workspaces;
}

nz_status nz_cpu_create(const nz_cpu_options *options, void *scratch, nz_cpu **cpu)
{
    uint32_t threads = wanted_threads(options);
    nz_cpu *made = scratch;
    *made = (nz_cpu){
        .is_scalar = runs_scalar(options),
        .is_governed = options->threads == 0,
        .process = getpid(),
    };
    uint8_t *memory = (uint8_t *)(made + 1) + members_bytes(threads);
    if (!made->is_scalar)
        nz_tiler_init(&made->tiler, memory + shortlist_bytes(options), threads,
                      options->has_class_table, options->avx512);
    if (!made->is_scalar && options->strongest)
        made->tiler.shortlist = nz_shortlist_init(memory, planned_capacity(options));

    int error = nz_team_start(&made->tiler.team, (nz_member *)(made + 1), threads);
    uint32_t started = made->tiler.team.size;
    if (error && options->threads) {
        nz_team_stop(&made->tiler.team);
        return nz_fail(NZ_ERROR_MEMORY,
                       "only %u of %u threads could be started (%s); lower threads, or raise the "
                       "limit on processes",
                       started, threads, strerror(error));
    }
    const char *simd = options->avx512 ? "avx512" : nz_cpu_simd();
    (void)snprintf(made->description, sizeof made->description, "%s, %u thread%s",
                   made->is_scalar ? "scalar" : simd, started, started == 1 ? "" : "s");
    *cpu = made;
    return NZ_OK;
}

void nz_cpu_destroy(nz_cpu *cpu)
{
    if (cpu && cpu->process == getpid())
        nz_team_stop(&cpu->tiler.team);
}

static bool has_workers(const nz_cpu *cpu)
{
    return cpu->tiler.team.size > 1 && cpu->process == getpid();
}

nz_outcome nz_cpu_run(nz_cpu *cpu, const nz_job *job)
{
    if (cpu->is_scalar || !nz_has_features(NZ_REFINED_ROUTE_HAS, nz_features_of(job)))
        return nz_passes_run(&nz_scalar_passes, NULL, job);
    if (!cpu->is_governed || cpu->tiler.team.size == 1)
        return nz_tiler_run(&cpu->tiler, job, has_workers(cpu));

    bool shares = nz_governor_wants_team(&cpu->governor) && has_workers(cpu);
    uint64_t start_ns = nz_clock_ns();
    nz_outcome outcome = nz_tiler_run(&cpu->tiler, job, shares);
    nz_governor_record(&cpu->governor, shares, nz_clock_ns() - start_ns);
    return outcome;
}

static nz_cpu_options options_of(const nz_spec *spec)
{
    const nz_rule *rule = &spec->host_rule.rule;
    /* Colours are live, so any frame that may come to have them tested is planned a table. */
    bool has_table = spec->format->family != NZ_FAMILY_GREY && rule->type == NZ_U8 &&
                     rule->width * rule->height >= LEAST_PIXELS_FOR_TABLE;
    return (nz_cpu_options){rule->width,
                            rule->height,
                            spec->threads,
                            spec->scalar,
                            has_table,
                            nz_cpu_avx512(),
                            rule->keeps_strongest ? spec->capacity : 0,
                            rule->type};
}

uint32_t nz_cpu_threads(const nz_spec *spec)
{
    nz_cpu_options options = options_of(spec);
    return wanted_threads(&options);
}

static nz_status plan_on_cpu(const nz_spec *spec, nz_arena *arena)
{
    nz_cpu_options options = options_of(spec);
    arena->parts[NZ_PART_SCRATCH] =
        (nz_part){"scratch", NZ_MEMORY_HOST, 1, nz_cpu_scratch_bytes(&options)};
    arena->parts[NZ_PART_MEANS].bytes += nz_local_probes_bytes(&spec->host_rule.rule);
    /* A frame that overflows may be tested again, against the old history. */
    if (spec->host_rule.rule.keeps_strongest)
        arena->parts[NZ_PART_HISTORY].count *= 2;
    return NZ_OK;
}

static nz_status start_cpu(const nz_spec *spec, const nz_arena *arena, void **self)
{
    nz_cpu_options options = options_of(spec);
    nz_cpu *cpu;
    NZ_TRY(nz_cpu_create(&options, arena->parts[NZ_PART_SCRATCH].blocks->host, &cpu));
    *self = cpu;
    return NZ_OK;
}

static void stop_cpu(void *self)
{
    nz_cpu_destroy(self);
}

static const char *describe_cpu(const void *self)
{
    return ((const nz_cpu *)self)->description;
}

static nz_status refuse_device_view(NZ_UNUSED const void *self, NZ_UNUSED const nz_image *image,
                                    NZ_UNUSED const nz_view *view, const char *what)
{
    return nz_fail(NZ_ERROR_ARGUMENT,
                   "%s is in device memory, but the back end is the CPU; create the compactor "
                   "with NZ_SHAPE_ON_DEVICE",
                   what);
}

static nz_status import_in_place(NZ_UNUSED void *self, nz_job_buffers *buffers)
{
    buffers->list_address = buffers->list->host;
    return NZ_OK;
}

static nz_status run_at_once(void *self, const nz_job *job, nz_job_buffers *buffers)
{
    nz_cpu *cpu = self;
    cpu->tiler.edges.runs = buffers->runs;
    cpu->outcome = nz_cpu_run(cpu, job);
    buffers->is_done = true;
    return NZ_OK;
}

static nz_status give_outcome(void *self, nz_outcome *outcome)
{
    *outcome = ((nz_cpu *)self)->outcome;
    return NZ_OK;
}

const nz_backend nz_cpu_backend = {
    .name = "cpu",
    .plan = plan_on_cpu,
    .start = start_cpu,
    .stop = stop_cpu,
    .describe = describe_cpu,
    .check_device_view = refuse_device_view,
    .import = import_in_place,
    .submit = run_at_once,
    .finish = give_outcome,
};
