#include "io/file/error.h"

GQuark nzio_error_quark(void)
{
    return g_quark_from_static_string("nzio-error-quark");
}

void nzio_set_error(GError **error, nz_status code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(NZIO_ERROR, (int)code, format, arguments));
    va_end(arguments);
}
