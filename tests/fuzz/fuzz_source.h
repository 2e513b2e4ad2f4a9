/* A fuzzer's input as a reader's source. */
#pragma once

#include "io/file/source.h"

/* A copy of just that size, so that a sanitizer sees any read beyond it. */
static inline nzio_source *source_of(const uint8_t *data, size_t size)
{
    nzio_source *source = g_new(nzio_source, 1);
    *source = (nzio_source){g_strdup("input"), -1, .has_end = true, .size = size,
                            .whole = g_bytes_new(data, size)};
    source->window = (uint8_t *)g_bytes_get_data(source->whole, &source->filled);
    return source;
}
