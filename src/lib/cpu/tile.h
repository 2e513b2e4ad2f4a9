/*
 * A tile is what one thread takes at a time. Its pixels are marked, a strip at a time, and then
 * written out while they are still in the cache, once the points before them have been counted.
 */
#pragma once

#include "lib/cpu/class_table.h"

/* Bytes of samples in a tile: L1-sized for one thread, and larger where threads must take turns. */
#define NZ_SOLO_TILE_BYTES 8192
#define NZ_TEAM_TILE_BYTES 65536

/* Rows shorter than this are joined end to end, so that words stay full. */
#define NZ_NARROW_PIXELS 128

/* One thread's working memory, with the tile that it last marked. */
typedef struct nz_workspace nz_workspace;

/* A multiple of 64. */
size_t nz_workspace_bytes(uint32_t tile_bytes);
/* `memory` is aligned to 64. `table` may be NULL. */
nz_workspace *nz_workspace_init(void *memory, uint32_t tile_bytes, nz_class_table *table,
                                bool has_avx512);

/* NZ_WORKSPACE_BUFFERS of them, which other work may use between tiles. */
nz_strip_buffer *nz_workspace_buffers(nz_workspace *space);

/* Brings the history up to date for pixels that cannot be kept. */
void nz_tile_remember(nz_workspace *space, const nz_job *job, nz_rect tile);

/* Tests a tile inside the roi, brings its history up to date, and returns how many pixels pass. */
uint32_t nz_tile_mark(nz_workspace *space, const nz_job *job, nz_rect tile);

/* Those of the tile that was marked last. Where rows are joined, coordinates count from 0. */
const nz_marks *nz_tile_marks(const nz_workspace *space);

/* Unmarks the pixels whose values are beyond `range`, and returns how many are left. */
uint32_t nz_tile_screen(nz_workspace *space, const nz_job *job, nz_range range);

/* Names the tile that this thread will mark next, if it is not the one that follows. */
void nz_tile_expect(nz_workspace *space, const nz_job *job, nz_rect next);

/* Writes the marked tile's points from `position` on, and nothing at or beyond `limit`. */
void nz_tile_write(const nz_workspace *space, const nz_job *job, uint32_t position, uint32_t limit);
