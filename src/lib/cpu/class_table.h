/*
 * The classes of 8-bit colours, by a table. A colour is a level and a key: Y with U and V, or G
 * with R - G and B - G modulo 256. Along the levels of one key the class seldom changes, so an
 * entry holds the longest runs. Levels outside them are unsure, and are refined by the exact
 * arithmetic.
 *
 * Entries are filled between frames, for the keys that frames have shown. So a change of classes
 * never costs the whole table at once, and threads only read it.
 */
#pragma once

#include "lib/cpu/stages.h"

#include <stdatomic.h>

#define NZ_KEYS 65536
/* Labels beyond the classes. */
#define NZ_UNSURE 14
#define NZ_UNFILLED 15
#define NZ_BATCH_PIXELS 256

/*
 * The levels form a circle, and a place on it counts from -128 at the start of the longest run.
 * That run is the first segment, and two pairs of segments follow. The arrays hold the first pair's
 * byte, and then what turns it into the second's by exclusive or.
 */
typedef struct nz_class_entry {
    uint8_t origin;      /* a level less this is its place */
    uint8_t label, last; /* of the first segment */
    uint8_t pair_last;   /* of the first pair */
    uint8_t middles[2];  /* the last place of a pair's first segment */
    uint8_t changes[2];  /* to its label from `label`, and in the high half on to the next */
} nz_class_entry;

typedef struct nz_class_table {
    _Alignas(64) nz_class_entry entries[NZ_KEYS];
    atomic_bool is_wanted[NZ_KEYS];
    atomic_bool has_wanted[NZ_KEYS / 256]; /* by a key's high byte */
    nz_rule rule;                          /* that the entries are for */
    bool gathers;                          /* with AVX-512 */
} nz_class_table;

/* `memory` is aligned to 64. Most of it stays untouched until a job has classes. */
nz_class_table *nz_class_table_init(void *memory, bool gathers);
/* Before each such job, on one thread. */
void nz_class_table_prepare(nz_class_table *table, const nz_job *job);
/* As nz_classify(), or false for a strip that is too narrow. `buffers` are three. */
bool nz_look_up_classes(nz_class_table *table, const nz_job *job, nz_rect strip,
                        nz_strip_buffer *buffers, uint8_t *labels);

/* As nz_classify(), for whole words of colours, up to a batch. */
void nz_classify_keys(const nz_job *job, const uint8_t *levels, const uint16_t *keys, size_t count,
                      uint8_t *labels);
