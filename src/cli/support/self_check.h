/* Checks a back end, on this machine, against the plain reference. */
#pragma once

#include "cli/support/report.h"

/** `settings` is such as "backend=cuda". Gives the number of points that it compared. */
bool cli_self_check(const char *settings, uint64_t *points, GError **error);
