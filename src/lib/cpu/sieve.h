/* Marks 8-bit YUV by colour: the screen names candidates, and only those are converted and tested.
 */
#pragma once

#include "lib/cpu/stages.h"

/* Whether the job is a test of colour on YUV whose pixels share chroma in pairs, and little more.
 */
bool nz_can_sieve(const nz_job *job);

/*
 * As nz_select(), for a strip at least a word wide. Of `values`, which has the strip's shape, it
 * sets those that are kept. `buffers` are a workspace's.
 */
nz_word *nz_sieve(const nz_job *job, nz_rect strip, uint8_t *values, nz_strip_buffer *buffers,
                  nz_word *words);
