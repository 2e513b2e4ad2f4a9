/* The inside of a compactor, shared by the files that make it up. */
#pragma once

#include "lib/base/error.h"
#include "lib/compactor/counters.h"
#include "lib/compactor/hints.h"
#include "lib/rule/backend.h"

#include <nonzero/compactor.h>

#include <pthread.h>
#include <stdatomic.h>

/* What frames and lists have in common. It comes first in both. */
typedef struct nz_slot {
    nz_compactor *owner;
    struct nz_slot *next;
    nz_block block;
    int part; /* NZ_PART_FRAMES or NZ_PART_LISTS */
    bool held, extra;
    atomic_bool in_flight;
} nz_slot;

struct nz_frame {
    nz_slot slot;
    nz_image image;
};

struct nz_list {
    nz_slot slot;
    nz_points points;
    nz_status status;             /* of the latest filling */
    char message[NZ_ERROR_BYTES]; /* why it failed, since another call may have found out */
};

struct nz_compactor {
    /* Constant once created. */
    nz_spec spec;
    nz_arena arena;
    const nz_backend *backend;
    void *running; /* the back end's own state */
    char description[160];
    char fallback[NZ_ERROR_BYTES];
    bool prefers_cpu; /* auto took it for its speed, and never tried CUDA */

    /* Held briefly, and never while taking `work`. */
    pthread_mutex_t state;
    nz_slot *slots;
    size_t holders; /* the references as one, and each held slot */
    nz_host_rule host_rule;
    bool restart;

    /* Held while a frame is started or finished, or a table replaced. */
    pthread_mutex_t work;
    nz_plane tables[NZ_TABLE_COUNT];
    unsigned history_side;
    nz_list *flying_list;
    bool flying_has_bound;
    nz_slot *flying_frame;

    atomic_uint references; /* each is owed an nz_compactor_destroy() */
    nz_hints hints;
    _Atomic uint64_t counters[NZ_COUNTER_END];
};

/* compactor.c: frees everything if this was the last holder. */
void nz_compactor_let_go(nz_compactor *compactor);

/* slots.c */
nz_status nz_slots_create(nz_compactor *compactor);
/* A planned slot borrows its block from the arena. An extra one owns it. */
nz_status nz_slot_add(nz_compactor *compactor, int part, const nz_block *block, bool extra,
                      nz_slot **added);
void nz_slots_destroy(nz_compactor *compactor);
/* The frame that holds all of `extent`, or NULL. */
nz_slot *nz_slots_find_frame(nz_compactor *compactor, nz_extent extent);
void nz_list_clear(nz_list *list);

/* compact.c */
/* Finishes the frame in flight, if any. Needs `work`. */
void nz_compactor_land(nz_compactor *compactor);
/* nz_submit(), but the back end may write `runs`, if set, and leave the coordinates for later. */
nz_status nz_submit_for_runs(nz_compactor *compactor, const nz_image *image, nz_list *list,
                             nz_run_list *runs);
void nz_list_fill_coords(nz_list *list, const nz_run_list *runs);

/* The plane that one of the plan's blocks holds, with no padding. */
static inline nz_plane nz_plane_in_block(const nz_spec *spec, const nz_block *block, unsigned type)
{
    size_t size = nz_sample_size((nz_sample_type)type);
    return (nz_plane){nz_block_address(block), (int64_t)(spec->shape.width * size), (int32_t)size,
                      (uint8_t)type};
}

/* live.c */
/* Gives a new compactor on the GPU the history of an idle one on the CPU, of the same spec. */
nz_status nz_compactor_take_history(nz_compactor *compactor, const nz_compactor *from);
/* Needs `work`, once the compactor is shared. */
nz_status nz_compactor_load_table(nz_compactor *compactor, nz_table_id id, const nz_image *image);
