/* The tuned way through a frame: a tile at a time, on one thread or on a team. */
#pragma once

#include "lib/base/team.h"
#include "lib/cpu/edges.h"
#include "lib/cpu/shortlist.h"

#include <stddef.h>

typedef struct nz_tiler {
    nz_team team;
    uint8_t *workspaces; /* one for each member */
    size_t workspace_bytes;
    struct nz_class_table *table; /* NULL if there is none */
    nz_shortlist shortlist;       /* if jobs keep the strongest points */
    nz_edges edges;               /* if the current job may give runs */
    bool shares;                  /* the current job with the team */
} nz_tiler;

#if defined(__x86_64__) || defined(__AARCH64EL__)
#define NZ_HAS_TILER 1

size_t nz_tiler_bytes(uint32_t threads, bool has_table);
/* `memory` is aligned to 64. The team is started apart. */
void nz_tiler_init(nz_tiler *tiler, uint8_t *memory, uint32_t threads, bool has_table,
                   uint32_t avx512);
/* With `shares`, the team helps. */
nz_outcome nz_tiler_run(nz_tiler *tiler, const nz_job *job, bool shares);

#else /* other processors run the scalar reference, and never reach these */
#define NZ_HAS_TILER 0
#define nz_tiler_bytes(threads, has_table) 0
#define nz_tiler_init(tiler, memory, threads, has_table, avx512) ((void)0)
#define nz_shortlist_bytes(capacity, type) 0
#define nz_shortlist_init(memory, capacity) ((nz_shortlist){0})
#define nz_tiler_run(tiler, job, shares) ((void)(shares), (nz_outcome){0})
#endif
