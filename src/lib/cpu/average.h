#pragma once

#include "lib/cpu/segment.h"

/*
 * Brings the averages from pixel `index` on up to date. Returns the part of the segment whose
 * signals it has not written, and puts that part's references in `references`.
 */
nz_segment nz_follow_average(const nz_job *job, nz_segment r, size_t index, uint8_t *references);
