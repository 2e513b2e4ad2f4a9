/* Counts calls, makes them fail, and chooses the device. */
#include "stand_in.h"
#include "state.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const device_model models[] = {
    {"nano", "stand-in for a Jetson Nano", 10020, 5, 3, 1, true, false},
    {"orin", "stand-in for a Jetson Orin", 12060, 8, 7, 4, true, false},
    {"thor", "stand-in for a Jetson Thor", 13000, 11, 0, 20, true, true},
    {"discrete", "stand-in for a discrete GPU", 13000, 9, 0, 132, false, true},
    {"old", "stand-in for an old GPU", 9000, 3, 0, 1, false, false, 0, NO_BINARY_FOR_GPU},
    {"broken", "", 10020, .init_result = UNKNOWN},
    {"absent", "", 10020, .init_result = NO_DEVICE},
};

const device_model *model = models;
long live_objects;
stand_in_costs costs;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct counter {
    const char *function;
    long calls;
} counters[] = {
#define COUNTER(name, suffix, parameters) {#name},
    NZ_DRIVER_FUNCTIONS(COUNTER) NZ_EGL_FUNCTIONS(COUNTER)
#undef COUNTER
};

static struct failure {
    const struct counter *function; /* NULL for any */
    long calls_left;
    CUresult error, stuck;
    bool repeat;
    const char *failed_call;
} failure;

void finding(const char *kind, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fprintf(stderr, "stand-in: [%s] ", kind);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    abort();
}

static struct counter *counter_of(const char *function)
{
    for (size_t i = 0; i < COUNT(counters); i++)
        if (strcmp(counters[i].function, function) == 0)
            return &counters[i];
    finding("usage", "no driver function is called %s", function);
}

static bool is_sticky(CUresult error)
{
    return error == CUDA_ERROR_ILLEGAL_ADDRESS || error == CUDA_ERROR_LAUNCH_TIMEOUT ||
           (error >= CUDA_ERROR_HARDWARE_STACK_ERROR && error <= CUDA_ERROR_LAUNCH_FAILED);
}

static CUresult planned_failure(const struct counter *counter)
{
    if (!failure.error || (failure.function && failure.function != counter))
        return CUDA_SUCCESS;
    failure.calls_left--;
    if (failure.calls_left > 0 || (failure.calls_left < 0 && !failure.repeat))
        return CUDA_SUCCESS;
    failure.failed_call = counter->function;
    if (is_sticky(failure.error))
        failure.stuck = failure.error;
    return failure.error;
}

CUresult begin_call(const char *function, call_kind kind)
{
    pthread_mutex_lock(&lock);
    struct counter *counter = counter_of(function);
    counter->calls++;
    if (kind == NEEDS_NOTHING)
        return planned_failure(counter);
    if (!context_is_current())
        finding("context", "%s was called with no current context", function);
    return failure.stuck ? failure.stuck : planned_failure(counter);
}

void end_call(const CUresult *result)
{
    (void)result;
    pthread_mutex_unlock(&lock);
}

void stand_in_pretend(const char *device)
{
    for (model = models; model < models + COUNT(models); model++)
        if (strcmp(model->key, device) == 0)
            return;
    finding("usage", "no device is called %s", device);
}

void stand_in_fail(const char *function, long nth, int error, bool repeat)
{
    pthread_mutex_lock(&lock);
    failure = (struct failure){function ? counter_of(function) : NULL, nth, error, 0, repeat};
    pthread_mutex_unlock(&lock);
}

const char *stand_in_failed_call(void)
{
    return failure.failed_call;
}

void stand_in_reset(void)
{
    stand_in_fail(NULL, 0, CUDA_SUCCESS, false);
    for (size_t i = 0; i < COUNT(counters); i++)
        counters[i].calls = 0;
    costs = (stand_in_costs){0};
}

stand_in_costs stand_in_cost(void)
{
    return costs;
}

long stand_in_calls(const char *function)
{
    if (function)
        return counter_of(function)->calls;
    long calls = 0;
    for (size_t i = 0; i < COUNT(counters); i++)
        calls += counters[i].calls;
    return calls;
}

long stand_in_live(void)
{
    return live_objects;
}

__attribute__((constructor)) static void read_environment(void)
{
    const char *device = getenv("NZ_STAND_IN_DEVICE"), *fail = getenv("NZ_STAND_IN_FAIL");
    if (device)
        stand_in_pretend(device);
    if (!fail)
        return;
    char function[64], nth[16], error[16];
    if (sscanf(fail, "%63[^:]:%15[0-9+]:%15[0-9]", function, nth, error) != 3)
        finding("usage", "NZ_STAND_IN_FAIL is %s, not FUNCTION:N[+]:CODE", fail);
    stand_in_fail(function, strtol(nth, NULL, 10), (int)strtol(error, NULL, 10),
                  strchr(nth, '+') != NULL);
}
