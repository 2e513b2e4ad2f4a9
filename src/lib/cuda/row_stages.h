/* Works out how a row kernel loads a job's pixels, and which of its stages it takes. */
#pragma once

#include "lib/cuda/compact_args.h"

/* Sets only the planes and phases from which samples come. False if no row kernel can load them. */
bool nz_row_load_choose(const nz_job *job, nz_row_args *rows);

/* False if no row kernel can. `rows` comes with the screen's memory, and keeps it only to use it.
 */
bool nz_row_stages_choose(const nz_job *job, nz_row_args *rows);

/* The rule from which such a job's screen is made. */
nz_rule nz_screen_rule(const nz_job *job);

bool nz_screens_are_alike(const nz_rule *a, const nz_rule *b);
