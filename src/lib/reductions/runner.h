/* What a reduction runs on: a back end, its arena, and the points. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/team.h"
#include "lib/memory/arena.h"
#include "lib/reductions/cloud.h"

#include <sys/types.h>

#if defined(__x86_64__) || defined(__AARCH64EL__)
#define NZ_HAS_SIMD_TILES 1
#else
#define NZ_HAS_SIMD_TILES 0
#endif

/* The parts of the arena that every reduction has. Its own start at NZ_RUNNER_PARTS. */
enum {
    NZ_RUNNER_POINTS,
    NZ_RUNNER_DEVICE_POINTS,
    NZ_RUNNER_THREADS,
    NZ_RUNNER_PARTS
};

typedef struct nz_reduction {
    const unsigned char *kernels;
    /* Fills in the parts from NZ_RUNNER_PARTS on. */
    void (*add_parts)(nz_part *parts, uint32_t max_points, bool on_gpu);
} nz_reduction;

typedef struct nz_runner {
    nz_team team;
    const nz_reduction *reduction;
    size_t max_points;
    pid_t process; /* that has the workers; a child of fork() runs without them */
    uint32_t threads;
    const char *simd; /* NULL for the plain reference */
    bool on_gpu;
    nz_arena arena;
    nz_cloud cloud;
    char backend[128];
    char fallback[NZ_ERROR_BYTES];
} nz_runner;

nz_status nz_runner_plan(const nz_reduction *reduction, size_t max_points,
                         const nz_settings *settings, nz_plan *plan);
nz_status nz_runner_create(const nz_reduction *reduction, size_t max_points,
                           const nz_settings *settings, nz_runner **runner);
/* Accepts NULL. */
void nz_runner_destroy(nz_runner *runner);

/* Defines nz_pairsum or nz_lattice, and each of its public calls but the one that runs it. */
// NOLINTBEGIN(bugprone-macro-parentheses): `kind` is part of names
#define NZ_DEFINE_REDUCTION(kind, reduction)                                                       \
    struct nz_##kind {                                                                             \
        nz_runner runner;                                                                          \
    };                                                                                             \
    nz_status nz_plan_##kind(size_t max_points, const nz_settings *settings, nz_plan *plan)        \
    {                                                                                              \
        return nz_runner_plan(reduction, max_points, settings, plan);                              \
    }                                                                                              \
    nz_status nz_##kind##_create(size_t max_points, const nz_settings *settings, nz_##kind **kind) \
    {                                                                                              \
        NZ_REQUIRE(kind);                                                                          \
        nz_runner *runner;                                                                         \
        nz_status status = nz_runner_create(reduction, max_points, settings, &runner);             \
        *kind = (nz_##kind *)runner;                                                               \
        return status;                                                                             \
    }                                                                                              \
    void nz_##kind##_destroy(nz_##kind *kind)                                                      \
    {                                                                                              \
        nz_runner_destroy((nz_runner *)kind);                                                      \
    }                                                                                              \
    nz_status nz_##kind##_set_points(nz_##kind *kind, const void *points, nz_real_type type,       \
                                     size_t count, uint32_t dimensions, ptrdiff_t stride)          \
    {                                                                                              \
        NZ_REQUIRE(kind);                                                                          \
        return nz_cloud_set_points(&kind->runner.cloud, points, type, count, dimensions, stride);  \
    }                                                                                              \
    nz_status nz_##kind##_set_list(nz_##kind *kind, const nz_points *list)                         \
    {                                                                                              \
        NZ_REQUIRE(kind);                                                                          \
        return nz_cloud_set_list(&kind->runner.cloud, list);                                       \
    }                                                                                              \
    const nz_plan *nz_##kind##_plan(const nz_##kind *kind)                                         \
    {                                                                                              \
        return &kind->runner.arena.plan;                                                           \
    }                                                                                              \
    const char *nz_##kind##_backend(const nz_##kind *kind)                                         \
    {                                                                                              \
        return kind->runner.backend;                                                               \
    }                                                                                              \
    const char *nz_##kind##_fallback(const nz_##kind *kind)                                        \
    {                                                                                              \
        return kind->runner.fallback[0] ? kind->runner.fallback : NULL;                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* Runs the pieces on the CPU's threads, in no order. */
void nz_runner_share(nz_runner *runner, nz_task *task, void *context, uint32_t piece_count);

/*
 * Queues the points' upload, calls `work` with the context and the named kernel, and leaves the
 * stream idle whatever happens.
 */
typedef nz_status nz_gpu_work(nz_runner *runner, CUfunction kernel, void *context);
nz_status nz_runner_use_gpu(nz_runner *runner, const char *kernel, nz_gpu_work *work,
                            void *context);

/* The progress of one run, in any unit of work. */
typedef struct nz_meter {
    nz_progress *progress;
    void *user;
    double done;
} nz_meter;

/* Returns NZ_ERROR_CANCELLED if the caller wants to stop. */
nz_status nz_meter_add(nz_meter *meter, double work, double total);
