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

const char *nz_runner_fallback(const nz_runner *runner);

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
