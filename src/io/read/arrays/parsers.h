/* Each format's parser. It sets an array's extent, element, order and storage, as the file has
 * them. */
#pragma once

#include "io/read/arrays/array.h"

#define NZIO_NPY_MAGIC "\x93NUMPY"

/** `bytes` start with the magic. */
bool nzio_npy_parse(GBytes *bytes, nzio_array *array, GError **error);

/** The elements are float64, or with `as_samples` whichever of int32 and float32 holds them. */
bool nzio_csv_parse(GBytes *bytes, const nzio_reading *as_samples, nzio_array *array,
                    GError **error);
