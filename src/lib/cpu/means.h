/* The means of reference=local, by running sums. */
#pragma once

#include "lib/cpu/stages.h"

/* So many columns, and a window more, fit a strip buffer as 32-bit sums. */
#define NZ_MEANS_BAND 1984

/* Fills a cell of the job's means, at most a band wide. `buffers` are a workspace's. */
void nz_find_means(const nz_job *job, nz_rect cell, nz_strip_buffer *buffers);
