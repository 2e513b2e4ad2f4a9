/* The words for damage in a .nz file or pipe. */
#pragma once

#include <nonzero/splitter.h>

/* One line for the user, to g_free(). */
char *nzio_describe_gap(const nz_gap *gap);
