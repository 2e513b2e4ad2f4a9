/* Advice on settings that are valid but seldom meant. Each piece is given once. */
#pragma once

#include "lib/rule/spec.h"

#include <nonzero/hints.h>

#include <stdatomic.h>

/* A bit for each hint. Safe from any thread. */
typedef struct nz_hint_set {
    atomic_uint raised, taken;
} nz_hint_set;

static inline void nz_hint_raise(nz_hint_set *set, nz_hint hint)
{
    set->raised |= 1U << hint;
}

nz_hint nz_hint_take(nz_hint_set *set);

typedef struct nz_hints {
    nz_hint_set set;
    uint64_t telling_total; /* so many points in the current frame prompt the next */
    nz_hint hint_on_total;
} nz_hints;

/* For each frame: before it is compacted, and after. */
void nz_hints_see_rule(nz_hints *hints, const nz_spec *spec, const nz_host_rule *host_rule);
void nz_hints_see_total(nz_hints *hints, uint32_t total);
/* After the last of `frames`. */
void nz_hints_see_end(nz_hints *hints, const nz_rule *rule, uint64_t frames);
