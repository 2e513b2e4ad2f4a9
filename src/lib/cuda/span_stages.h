/* Works out how a span kernel loads a job's pixels, and which of its stages it takes. */
#pragma once

#include "lib/cuda/compact_args.h"

/* Sets only the planes and phases from which samples come. False if spans cannot load them. */
bool nz_span_load_choose(const nz_job *job, nz_span_args *spans);

/* False if the kernel cannot read the job's planes. */
bool nz_span_stages_choose(const nz_job *job, bool screens, nz_span_args *spans);

/* The rule from which such a job's screen is made. */
nz_rule nz_screen_rule(const nz_job *job);

bool nz_screens_are_alike(const nz_rule *a, const nz_rule *b);
