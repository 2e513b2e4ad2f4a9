#include "io/file/error.h"

G_DEFINE_QUARK(nzio_error_quark, nzio_error)

void nzio_set_error(GError **error, nz_status code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(NZIO_ERROR, (int)code, format, arguments));
    va_end(arguments);
}
