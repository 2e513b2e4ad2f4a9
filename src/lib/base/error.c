#include "lib/base/error.h"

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

nz_status nz_check_reserved(const uint64_t *words, size_t bytes, const char *what)
{
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        if (words[i])
            return nz_fail(NZ_ERROR_ARGUMENT,
                           "%s has reserved words that are not zero; zero what is unused",
                           what + (*what == '&'));
    return NZ_OK;
}

const char *nz_last_error(void)
{
    return last_error;
}

const char *nz_version(void)
{
    return NZ_VERSION;
}
