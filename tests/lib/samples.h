/* Seeded input, and a listener, for the tests of the analyses. */
#ifndef NZ_TESTS_LIB_SAMPLES_H
#define NZ_TESTS_LIB_SAMPLES_H

#include "tests/lib/harness.h"

/* The next of a fixed sequence, from 0 up to 1. */
double uniform(void);

/* `count` numbers from `low` to `high`, to free(). */
double *uniforms(size_t count, double low, double high);

/* Objects that hold these 3-D points, on the back end under test. */
nz_pairsum *pairsum_of(const double *points, size_t count, const char *settings);
nz_lattice *lattice_of(const double *points, size_t count, const char *settings);

typedef struct listener {
    unsigned calls;
    unsigned cancel_at; /* the call that asks to stop, from 1; 0 for none */
    double fraction;
} listener;

/* An nz_progress that checks that the fraction rises. */
bool listen_to(void *user, double fraction);

#endif
