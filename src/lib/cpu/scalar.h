/* The plain reference. It defines the answer that every other path must match. */
#pragma once

#include "lib/rule/job.h"

/* Returns how many pixels passed. */
uint32_t nz_scalar_run(const nz_job *job);
