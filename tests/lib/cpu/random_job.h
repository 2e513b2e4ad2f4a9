/* Seeded random jobs in guarded memory, and their check against the scalar reference. */
#ifndef NZ_TESTS_LIB_CPU_RANDOM_JOB_H
#define NZ_TESTS_LIB_CPU_RANDOM_JOB_H

#include "lib/cpu/cpu.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

void seed_random(uint64_t seed);
uint32_t random_below(uint32_t limit);

/* Non-zero on random unpadded samples, of which `per_mille` pass. It has no list yet. */
nz_job plain_job(uint32_t width, uint32_t height, uint8_t type, uint32_t per_mille);
/* Any layout and any rule. */
nz_job random_job(uint32_t width, uint32_t height);

/* Plain samples and tables. Each of the 32 variants has its own type, tables and so on. */
nz_job table_job(uint32_t width, uint32_t height, uint32_t variant);
/* Classes, or a test of colour, on a frame of an 8-bit format. */
nz_job color_job(const nz_format *format, uint32_t width, uint32_t height);
/* One channel of a format of bytes, with no test of colour. */
nz_job channel_job(const nz_format *format, uint32_t width, uint32_t height);
nz_job local_job(uint32_t width, uint32_t height);
/* Gives a job with 8-bit colours one of the real matrices, and any such rule. */
void choose_color_rule(nz_job *job, bool is_yuv);

/* A back end for the job's size. guarded_free_all() takes its memory. */
nz_cpu *start_cpu(const nz_job *job, uint32_t threads, uint32_t avx512);

/* Whether the list and the history equal the reference's, at a random capacity if it has none. */
bool matches_reference(nz_cpu *cpu, nz_job job);

#endif
