/* The setting `order=largest`. */
#pragma once

#include "lib/blobs/nodes.h"

/*
 * Ranks the `room` largest blobs within the limits on area, from 0; the earlier wins a tie. Every
 * other run gets the rank NZ_LEFT_OUT. `scratch` has `room` words.
 */
void nz_rank_by_area(nz_node *nodes, uint32_t node_count, uint32_t min_area, uint32_t max_area,
                     uint64_t *scratch, uint32_t room);
