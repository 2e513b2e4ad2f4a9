/* Counts the heap allocations of the whole program, by standing in front of glibc's. */
#ifndef TEST_ALLOCATIONS_H
#define TEST_ALLOCATIONS_H

#include <stdint.h>

/** The calls so far. It stays 0 under a sanitizer, which has an allocator of its own. */
uint64_t allocations_made(void);

#endif
