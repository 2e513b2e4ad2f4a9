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
/* A test of colour on 8-bit YUV whose pixels share chroma in pairs, in any layout. */
nz_job paired_yuv_job(uint32_t width, uint32_t height);
/* Gives the job one of the real matrices, and any bounds on hue, saturation and a channel. */
void choose_yuv_rule(nz_job *job);

/* A back end for the job's size. guarded_free_all() takes its memory. */
nz_cpu *start_cpu(const nz_job *job, uint32_t threads);

/* Whether the list and the history equal the reference's, at a random capacity. */
bool matches_reference(nz_cpu *cpu, nz_job job);

#endif
