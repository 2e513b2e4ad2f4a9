/* The memory a job takes, known before any of it is allocated. */
#ifndef NONZERO_PLAN_H
#define NONZERO_PLAN_H

#include <nonzero/settings.h>

NZ_BEGIN_DECLS

typedef struct nz_plan_item {
    const char *name;   /**< Such as "list slots". Static, as all text in a plan is. */
    const char *memory; /**< "host", "managed", "pinned", "device", or "caller" for none of ours. */
    uint64_t count;
    uint64_t bytes_each;
} nz_plan_item;

#define NZ_MAX_PLAN_ITEMS 32

typedef struct nz_plan {
    const char *backend;  /**< "cpu" or "cuda". */
    const char *memory;   /**< The slots' kind: "host", "managed", "pinned" or "device". */
    uint64_t total_bytes; /**< Of every item but the caller's. */
    size_t item_count;
    nz_plan_item items[NZ_MAX_PLAN_ITEMS];
} nz_plan;

/**
 * Itemises what nz_compactor_create() would take, and takes none of it. `settings` may be NULL.
 * A plan above a `memory-limit` that was set is filled in, and refused with NZ_ERROR_LIMIT.
 */
NZ_API nz_status nz_plan_compactor(const nz_shape *shape, const nz_settings *settings,
                                   nz_plan *plan);

NZ_END_DECLS

#endif
