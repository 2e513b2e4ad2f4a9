#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * Saves one C-ordered array as .npy. `descr` is NumPy's name for the type, such as "<u4" or "<f8",
 * and `shape` has `rank` sizes.
 */
gboolean nzio_npy_save(const char *path, const char *const *inputs, const char *descr,
                       const uint64_t *shape, size_t rank, const void *data, GError **error);
