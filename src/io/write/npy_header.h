/* The start of a .npy file. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* `descr` is a type such as "<u4", or a list of fields such as "[('x', '<u2')]". */
GString *nzio_npy_header(const char *descr, const uint64_t *shape, size_t rank);
