/* Arrays of any shape from .npy and CSV files, told apart by content. Errors name the file. */
#pragma once

#include "io/file/source.h"
#include "io/read/samples/element.h"

/** NumPy's own limit. */
#define NZIO_MAX_AXES 64

typedef struct nzio_extent {
    size_t axes; /**< 0 for a single number. A CSV file has two: rows, columns. */
    uint64_t lengths[NZIO_MAX_AXES];
    uint64_t count; /**< The product of the lengths. */
} nzio_extent;

typedef struct nzio_array {
    nzio_extent extent;
    nzio_element element;
    bool fortran_order;
    GBytes *storage; /**< Part of the source, or a converted copy. */

    nz_sample_type type;
    /**
     * The samples, flagged NZ_SHAPE_ARRAY. The last axis is the width and the others make up the
     * height, so a point's index is its place in C order. An empty array has a side of 0.
     */
    nz_image image;

    /** NULL, or the headings to look for in a CSV file, ending with NULL. */
    const char *const *headings;
    unsigned found; /**< A bit for each that it has. */
} nzio_array;

/** Converts other types as nzio_to_samples() does. `reading` may be NULL. */
nzio_array *nzio_array_parse(nzio_source *source, const nzio_reading *reading, GError **error);
/** The same for a path, or "-". */
nzio_array *nzio_array_read(const char *path, const nzio_reading *reading, GError **error);

/**
 * Reads the same files for arithmetic: in C order, as float32 if the file has that and otherwise as
 * float64, with no `type` or `image`. If a CSV file has the first two of `headings`, which may be
 * NULL, only the columns that they name are read, in their order.
 */
nzio_array *nzio_array_parse_reals(nzio_source *source, const char *const *headings,
                                   GError **error);

/** Accepts NULL. */
void nzio_array_free(nzio_array *array);

/** The shape as NumPy prints it, such as "(4, 3)", for messages. Free it with g_free(). */
char *nzio_extent_text(const nzio_extent *extent);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(nzio_array, nzio_array_free)
