#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[NZ_ERROR_BYTES];

void nz_set_error(const char *format, ...)
{
    char message[NZ_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

const char *nz_last_error(void)
{
    return last_error;
}

const char *nz_version(void)
{
    return NZ_VERSION;
}
