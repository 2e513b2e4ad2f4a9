/* Works out how a span kernel loads a job's pixels, and which of its stages it takes. */
#pragma once

#include "lib/cuda/compact_args.h"

/* Both are false if spans cannot read the job's planes. */
bool nz_span_load_choose(const nz_job *job, nz_span_load *load);
bool nz_span_stages_choose(const nz_job *job, bool classifies, nz_span_args *spans);
