/* Memory between pages that fault, so that a stray vector access fails without a sanitizer. */
#ifndef NZ_TESTS_LIB_CPU_GUARDED_H
#define NZ_TESTS_LIB_CPU_GUARDED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed bytes that touch the guard after them, or else the one before. */
uint8_t *guarded_bytes(size_t bytes, bool at_end);

/* The same for each of `count` rows, which lie `*stride` apart. */
uint8_t *guarded_rows(size_t bytes, size_t count, bool at_end, int64_t *stride);

void guarded_free_all(void);

#endif
