/*
 * Controls of the stand-in CUDA driver, for tests that link it. NZ_STAND_IN_DEVICE and
 * NZ_STAND_IN_FAIL=FUNCTION:N[+]:CODE do the same from the environment. A broken rule of the
 * driver API prints "stand-in: [KIND] ..." and aborts.
 */
#ifndef NZ_TESTS_STAND_IN_H
#define NZ_TESTS_STAND_IN_H

#include <nonzero/status.h>

/* Acts as "nano", "orin", "thor" or "discrete", or as an "old", "broken" or "absent" one. */
NZ_API void stand_in_pretend(const char *device);

/*
 * Makes the `nth` call from now (the next is 1) of `function`, or of any function if that is
 * NULL, return `error`; with `repeat`, later ones too. Errors that stick on hardware stick.
 */
NZ_API void stand_in_fail(const char *function, long nth, int error, bool repeat);

/* The function that was last made to fail, or NULL if none has been since stand_in_fail(). */
NZ_API const char *stand_in_failed_call(void);

/* Forgets failures, sticky ones too, and counts of calls. */
NZ_API void stand_in_reset(void);

/* Calls of `function`, named with no suffix, or of all if it is NULL. */
NZ_API long stand_in_calls(const char *function);

/* Allocations, streams, events, modules, and context references beyond the first, still held. */
NZ_API long stand_in_live(void);

/* What a Jetson would charge for, since stand_in_reset(). */
typedef struct stand_in_costs {
    long attached_bytes; /* handed to the GPU */
    long pinned_bytes;   /* allocated; a Nano's CPU reads them uncached */
    long spinning_waits; /* for a launch or a copy, other than by a blocking event */
} stand_in_costs;

NZ_API stand_in_costs stand_in_cost(void);

#endif
