/* Checks a back end, on this machine, against the plain reference. */
#pragma once

#include "cli/support/report.h"

/** `backend` is "cpu" or "cuda". Gives the number of points that it compared. */
bool cli_self_check(const char *backend, uint64_t *points, GError **error);
