/* Loads the files that `mask`, `min-map` and `reference-image` name. */
#pragma once

#include "io/read/arrays/array.h"

#include <nonzero/settings.h>

/** Keeps the tables' pixels alive, by the names of their settings. */
typedef GHashTable nzio_tables;

/**
 * Reads each table that `settings` names by a path (an image, .npy or CSV), and gives its pixels
 * to nz_settings_set_table(). Keep the result for as long as `settings`, or a copy of them, may
 * make a plan or a compactor. It is NULL only on failure, which leaves no table in `settings`.
 */
nzio_tables *nzio_tables_load(nz_settings *settings, GError **error);

/**
 * The same, with a choice of reading. Given an `array`, each table must have its shape, leaving
 * aside axes of length 1.
 */
nzio_tables *nzio_tables_load_as(nz_settings *settings, const nzio_reading *reading,
                                 const nzio_array *array, GError **error);

/** The pixels of the table of that setting; NULL if none were loaded. */
const nz_image *nzio_tables_find(const nzio_tables *tables, const char *name);

/** Accepts NULL. */
void nzio_tables_free(nzio_tables *tables);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nzio_tables, nzio_tables_free)
