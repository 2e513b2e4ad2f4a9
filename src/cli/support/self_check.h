/* Checks a back end, on this machine, against the plain reference. */
#pragma once

#include "cli/support/processing.h"

/** Plans for `shape`, with settings given as "name=value name=value". NULL on failure. */
nz_processor *cli_start_processor(const nz_shape *shape, const char *settings, GError **error);

/** `settings` is such as "backend=cuda". Gives the number of points that it compared. */
bool cli_self_check(const char *settings, uint64_t *points, GError **error);
