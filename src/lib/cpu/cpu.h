/* The CPU back end. */
#pragma once

#include "lib/rule/backend.h"

typedef struct nz_cpu nz_cpu;

typedef struct nz_cpu_options {
    uint32_t width, height;
    uint32_t threads; /* 0 chooses */
    bool scalar;      /* run the reference, on one thread */
    bool has_class_table;
    uint32_t avx512;    /* at most nz_cpu_avx512() */
    uint32_t strongest; /* the most capacity of a job that must choose its strongest points */
    uint32_t type;      /* of those points */
} nz_cpu_options;

/* "avx2" or "neon", if this processor has what the tuned path needs; otherwise NULL. */
const char *nz_cpu_simd(void);
/* The level in avx512.h that this processor and this build have. */
uint32_t nz_cpu_avx512(void);
/* How many cores the calling thread may run on. */
uint32_t nz_cpu_cores(void);
/* How many threads the back end would start. */
uint32_t nz_cpu_threads(const nz_spec *spec);

/* The working memory that nz_cpu_create() needs. */
size_t nz_cpu_scratch_bytes(const nz_cpu_options *options);

/* Starts the workers. `scratch` is aligned to 64 bytes, and outlives `cpu`. */
nz_status nz_cpu_create(const nz_cpu_options *options, void *scratch, nz_cpu **cpu);
void nz_cpu_destroy(nz_cpu *cpu);

/* What lies in the list between its points and its capacity is undefined. */
nz_outcome nz_cpu_run(nz_cpu *cpu, const nz_job *job);
