/* The places in space of each record's items, in memory that is kept from frame to frame. */
#pragma once

#include "io/write/columns.h"

#include <glib.h>

/* Start it zeroed. */
typedef struct nzio_locator {
    nz_geometry *geometry;
    nz_xyz *xyz;
    size_t room;
} nzio_locator;

/* Fills in the entry's `units` and `xyz`, which last until the next call. */
gboolean nzio_locate(nzio_locator *locator, nzio_entry *entry, GError **error);

/* Frees the geometry too. */
void nzio_locator_clear(nzio_locator *locator);
