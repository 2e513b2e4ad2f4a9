/*
 * The setting `order`. Each of these turns the runs' links into slots, and returns how many blobs
 * pass the filter.
 */
#pragma once

#include "lib/blobs/nodes.h"

uint32_t nz_order_by_place(nz_nodes nodes, nz_area_filter filter);

/* Only the `room` largest get a slot, and the earlier wins a tie. `scratch` has `room` words. */
uint32_t nz_order_by_area(nz_nodes nodes, nz_area_filter filter, uint64_t *scratch, uint32_t room);
