/* Times each back end and kind of memory on one job, for nonzero bench and the doctor's report. */
#pragma once

#include "cli/support/report.h"

#include <nonzero/settings.h>

#define CLI_MOST_TIMED_FRAMES 1024

typedef struct cli_pace {
    double rate;     /**< Frames a second, or 0 for back to back. */
    uint64_t frames; /**< For each figure, or 0 to go on for about `seconds`. */
    double seconds;
} cli_pace;

/**
 * Appends the tables, how backend=auto did, and the fastest settings to `text`. What `settings` say
 * of back ends narrows the choice.
 */
bool cli_time_backends(const nz_shape *shape, const nz_settings *settings, cli_pace pace,
                       GString *text, GError **error);
