/* The counts from which sigma finds a frame's noise. */
#pragma once

#include "lib/cpu/stages.h"
#include "lib/rule/measure.h"

/*
 * Adds every probe to one of NZ_BINS + 1 `bins`. `buffers` are a workspace's, and must be left
 * alone between the passes for one number.
 */
void nz_count_probes(const nz_job *job, const nz_gauge *gauge, nz_pass pass,
                     nz_strip_buffer *buffers, uint32_t *bins);
