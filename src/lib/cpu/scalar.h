/* The plain reference. It defines the answer that every other path must match. */
#ifndef NZ_CPU_SCALAR_H
#define NZ_CPU_SCALAR_H

#include "lib/rule/job.h"

/* Returns how many pixels passed. */
uint32_t nz_scalar_run(const nz_job *job);

#endif
