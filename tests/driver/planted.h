/* The argument of the kernel in planted.cu. */
#ifndef NZ_TESTS_DRIVER_PLANTED_H
#define NZ_TESTS_DRIVER_PLANTED_H

enum {
    PLANTED_THREADS = 64
};

typedef struct planted_arguments {
    /* A ticket counter, a count of blocks that had to wait, then a running sum for each block. */
    unsigned *words;
    unsigned voting_lanes;
} planted_arguments;

#endif
