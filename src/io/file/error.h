/* Errors of the file readers and writers. */
#pragma once

#include <glib.h>
#include <nonzero/status.h>

/** The domain's codes are those of nz_status. */
#define NZIO_ERROR (nzio_error_quark())
GQuark nzio_error_quark(void);

/** Sets `error`, which may be NULL. */
void nzio_set_error(GError **error, nz_status code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/** nzio_set_error() as an expression that is false, to be returned. */
#define NZIO_FAIL(...) (nzio_set_error(__VA_ARGS__), false)
