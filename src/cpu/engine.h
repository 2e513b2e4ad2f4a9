/* The tuned way through a frame: a tile at a time, on one thread or on a team. */
#ifndef NZ_CPU_ENGINE_H
#define NZ_CPU_ENGINE_H

#include "core/job.h"
#include "cpu/team.h"

#include <stddef.h>

typedef struct nz_engine {
    nz_team team;
    uint8_t *workspaces; /* one for each member */
    size_t workspace_bytes;
} nz_engine;

#if defined(__x86_64__) || defined(__AARCH64EL__)
#define NZ_HAS_ENGINE 1

size_t nz_engine_bytes(uint32_t threads);
/* `memory` is aligned to 64. The team is started apart. */
void nz_engine_init(nz_engine *engine, uint8_t *memory, uint32_t threads);
/* Returns how many pixels passed. With `shares`, the team helps. */
uint32_t nz_engine_run(nz_engine *engine, const nz_job *job, bool shares);

#else /* other processors run the scalar reference, and never reach these */
#define NZ_HAS_ENGINE 0
#define nz_engine_bytes(threads) 0
#define nz_engine_init(engine, memory, threads) ((void)0)
#define nz_engine_run(engine, job, shares) ((void)(shares), 0U)
#endif

#endif
