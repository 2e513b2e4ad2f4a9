/* What pair sums and lattice scores have in common. */
#ifndef NONZERO_REDUCTION_H
#define NONZERO_REDUCTION_H

#include <nonzero/plan.h>
#include <nonzero/points.h>

NZ_BEGIN_DECLS

/** The type of the numbers in a plain array. Its value is their size. */
typedef enum nz_real_type {
    NZ_REAL_FLOAT32 = 4,
    NZ_REAL_FLOAT64 = 8,
} nz_real_type;

/**
 * Hears of each step of a long run, on the calling thread, with `fraction` rising to 1. Returning
 * false ends the run with NZ_ERROR_CANCELLED. It must not call the object that is running.
 */
typedef bool nz_progress(void *user, double fraction);

NZ_END_DECLS

#endif
