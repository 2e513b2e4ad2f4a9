/* Advice on settings that are valid but seldom meant. Each piece is given once. */
#pragma once

#include "lib/rule/spec.h"

#include <stdatomic.h>

typedef struct nz_hints {
    atomic_uint raised, taken; /* a bit for each hint */
    uint64_t telling_total;    /* so many points in the current frame prompt the next */
    unsigned hint_on_total;
} nz_hints;

/* For each frame: before it is compacted, and after. */
void nz_hints_see_rule(nz_hints *hints, const nz_spec *spec, const nz_host_rule *host_rule);
void nz_hints_see_total(nz_hints *hints, uint32_t total);
/* After the last of `frames`. */
void nz_hints_see_end(nz_hints *hints, const nz_rule *rule, uint64_t frames);

/* Static text, or NULL. Safe from any thread. */
const char *nz_hints_take(nz_hints *hints);
