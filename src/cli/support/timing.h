/* Times each back end and kind of memory on one job, for nonzero bench and the doctor's report. */
#pragma once

#include "cli/support/report.h"

#include <nonzero/settings.h>

#define CLI_MOST_TIMED_FRAMES 1024

/**
 * Appends the tables, and the fastest settings, to `text`. What `settings` say of back ends narrows
 * the choice. With 0 for `frames`, each cell takes about a quarter of a second.
 */
bool cli_time_backends(const nz_shape *shape, const nz_settings *settings, unsigned frames,
                       GString *text, GError **error);
