/* Advice on settings that are valid but seldom meant. Each piece is given once. */
#pragma once

#include "lib/rule/rule.h"

#include <stdatomic.h>

typedef struct nz_hints {
    atomic_uint raised, taken; /* a bit for each hint */
    uint64_t telling_total;    /* so many points in the current frame prompt the one on black */
} nz_hints;

/* For each frame: before it is compacted, and after. */
void nz_hints_see_rule(nz_hints *hints, const nz_shape *shape, const nz_selection *selection);
void nz_hints_see_total(nz_hints *hints, uint32_t total);

/* Static text, or NULL. Safe from any thread. */
const char *nz_hints_take(nz_hints *hints);
