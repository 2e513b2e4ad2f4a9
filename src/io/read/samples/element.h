/* Numbers as files store them, and their exact conversion. */
#pragma once

#include "io/read/samples/reading.h"

#include <nonzero/image.h>

typedef enum nzio_kind {
    NZIO_UNSIGNED,
    NZIO_SIGNED,
    NZIO_FLOAT
} nzio_kind;

typedef struct nzio_element {
    nzio_kind kind;
    size_t size;  /**< 1, 2, 4 or 8 bytes; a float has at least 2. */
    bool swapped; /**< Not in the machine's byte order. */
} nzio_element;

/** A format's name in the machine's byte order. */
#if G_BYTE_ORDER == G_LITTLE_ENDIAN
#define NZIO_NATIVE(format) format "_LE"
#else
#define NZIO_NATIVE(format) format "_BE"
#endif

/** The sample type that is this element's own, or else the nearest. */
nz_sample_type nzio_element_type(nzio_element element);

/** Whether the library reads such elements as they are. */
bool nzio_element_is_sample(nzio_element element);

bool nzio_fits_int32(double value);
bool nzio_fits_float32(double value);

/**
 * Converts into new memory, for g_free(), and makes `element` describe the result. A value that
 * would change is an error, unless `reading` rounds it or leaves it out.
 */
void *nzio_to_samples(const void *elements, uint64_t count, nzio_element *element,
                      const nzio_reading *reading, GError **error);
double *nzio_to_doubles(const void *elements, uint64_t count, nzio_element element, GError **error);
