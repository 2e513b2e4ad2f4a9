/* Counts the heap allocations of the whole program, by standing in front of glibc's. */
#ifndef TEST_ALLOCATIONS_H
#define TEST_ALLOCATIONS_H

#include <stdint.h>

/* A sanitizer has an allocator of its own. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define CAN_COUNT_ALLOCATIONS 0
#else
#define CAN_COUNT_ALLOCATIONS 1
#endif

/** The calls so far, on every thread. */
uint64_t allocations_made(void);

#endif
