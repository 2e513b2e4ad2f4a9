/* Works out how a row kernel loads a job's pixels, and which of its stages it takes. */
#pragma once

#include "lib/cuda/compact_args.h"

/* False if no row kernel can. `rows` comes with the screen's memory, and keeps it only to use it.
 */
bool nz_row_stages_choose(const nz_job *job, nz_row_args *rows);

/* The rule from which such a job's screen is made. */
nz_rule nz_screen_rule(const nz_job *job);

bool nz_screens_are_alike(const nz_rule *a, const nz_rule *b);
