/* Arrays of any shape from .npy and CSV files, told apart by content. Errors name the file. */
#pragma once

#include "io/read/samples/reading.h"

#include <nonzero/image.h>

/** NumPy's own limit. */
#define NZIO_MAX_AXES 64

typedef struct nzio_extent {
    size_t axes; /**< 0 for a single number. A CSV file has two: rows, columns. */
    uint64_t lengths[NZIO_MAX_AXES];
    uint64_t count; /**< The product of the lengths. */
} nzio_extent;

/** An array in one of the library's sample types. */
typedef struct nzio_array {
    nzio_extent extent;
    nz_sample_type type;
    /**
     * The samples, flagged NZ_SHAPE_ARRAY. The last axis is the width and the others make up the
     * height, so a point's index is its place in C order. An empty array has a side of 0.
     */
    nz_image image;
    GBytes *storage; /**< The mapped file, or a converted copy. */
} nzio_array;

/** An array as float64 in C order. */
typedef struct nzio_numbers {
    nzio_extent extent;
    double *values;
} nzio_numbers;

/** Converts other types as nzio_to_samples() does. "-" is standard input. `reading` may be NULL. */
nzio_array *nzio_array_read(const char *path, const nzio_reading *reading, GError **error);
/** Reads from memory, to which it may keep a reference. `name` is for messages. */
nzio_array *nzio_array_parse(GBytes *bytes, const char *name, const nzio_reading *reading,
                             GError **error);
/** Accepts NULL. */
void nzio_array_free(nzio_array *array);

/** Parses the same files as float64, for arithmetic. */
nzio_numbers *nzio_numbers_parse(GBytes *bytes, const char *name, GError **error);
/** Accepts NULL. */
void nzio_numbers_free(nzio_numbers *numbers);

/** The shape as NumPy prints it, such as "(4, 3)", for messages. Free it with g_free(). */
char *nzio_extent_text(const nzio_extent *extent);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nzio_array, nzio_array_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(nzio_numbers, nzio_numbers_free)
