#include "scarce.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

static _Atomic long requests;
static long request_to_refuse;
static const char *refused;

void scarce_refuse(long nth)
{
    requests = 0;
    request_to_refuse = nth;
    refused = NULL;
}

long scarce_requests(void)
{
    return requests;
}

const char *scarce_refused(void)
{
    return refused;
}

static bool refuses(const char *function)
{
    if (++requests != request_to_refuse)
        return false;
    refused = function;
    errno = ENOMEM;
    return true;
}

/* CMakeLists.txt reads these names. */
#define WRAP(name, type, refusal, parameters, arguments)                                           \
    type __real_##name parameters;                                                                 \
    __attribute__((visibility("default"))) type __wrap_##name parameters;                          \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return refuses(#name) ? (refusal) : __real_##name arguments;                               \
    }

WRAP(malloc, void *, NULL, (size_t size), (size))
WRAP(calloc, void *, NULL, (size_t count, size_t size), (count, size))
WRAP(realloc, void *, NULL, (void *old, size_t size), (old, size))
WRAP(aligned_alloc, void *, NULL, (size_t align, size_t size), (align, size))
WRAP(posix_memalign, int, ENOMEM, (void **out, size_t align, size_t size), (out, align, size))
WRAP(strdup, char *, NULL, (const char *text), (text))
WRAP(strndup, char *, NULL, (const char *text, size_t size), (text, size))
WRAP(fopen, FILE *, NULL, (const char *path, const char *mode), (path, mode))
WRAP(pthread_create, int, EAGAIN,
     (pthread_t * thread, const pthread_attr_t *options, void *(*run)(void *), void *argument),
     (thread, options, run, argument))
