/* An array as its file has it, before any conversion, and the parsers that find one. */
#pragma once

#include "io/read/arrays/array.h"
#include "io/read/samples/element.h"

typedef struct nzio_stored_array {
    nzio_extent extent;
    nzio_element element;
    bool fortran_order;
    GBytes *elements; /**< The caller's to release, after a failure too. */
} nzio_stored_array;

#define NZIO_NPY_MAGIC "\x93NUMPY"

/** `bytes` start with the magic. */
bool nzio_npy_parse(GBytes *bytes, nzio_stored_array *array, GError **error);

/** The elements are float64, or with `as_samples` whichever of int32 and float32 holds them. */
bool nzio_csv_parse(GBytes *bytes, const nzio_reading *as_samples, nzio_stored_array *array,
                    GError **error);
