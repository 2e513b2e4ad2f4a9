/* What nonzero pairsum and nonzero lattice share. */
#pragma once

#include "cli/support/command.h"
#include "cli/support/reals.h"

/* The only settings that a reduction reads, so the only ones that it offers. */
// clang-format off
#define CLI_REDUCTION_OPTIONS                                                                      \
    {"backend", "NAME", "auto, cuda or cpu; a named back end that is missing is an error"},        \
    {"threads", "N", "Threads for the CPU back end; by default, one for each core"},               \
    {"simd", "LEVEL", "none makes the CPU back end run its plain float64 reference"},              \
    {"memory-limit", "BYTES", "Refuse a plan above this; K, M and G multiply by 1024s"}
// clang-format on

/** Moves those options into `args->settings`. */
bool cli_take_reduction_options(const cli_args *args, GError **error);

/** Where a call's own progress lies in that of the whole command. */
typedef struct cli_stretch {
    double start, length;
} cli_stretch;

/** An nz_progress for a cli_stretch: shows the bar, and stops on an interrupt. */
bool cli_follow_stretch(void *stretch, double fraction);

/** As cli_check(), with the name of the file at fault before the message. */
bool cli_check_file(const char *path, nz_status status, GError **error);

/** Ends a summary with the time since g_get_monotonic_time() gave `start_us`, and says it. */
void cli_say_reduced(const char *work, gint64 start_us, const char *backend, const char *fallback,
                     const nz_plan *plan);
