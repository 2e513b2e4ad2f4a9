#include "method.h"

#include <time.h>

bool bench_time(bench_method *method, const void *const *frames, size_t count, int clock,
                double *microseconds)
{
    for (size_t i = 0; i < count; i++) {
        struct timespec start, end;
        if (clock_gettime(clock, &start) != 0 || !method->run(method, frames[i]) ||
            clock_gettime(clock, &end) != 0)
            return false;
        microseconds[i] =
            (double)(end.tv_sec - start.tv_sec) * 1e6 + (double)(end.tv_nsec - start.tv_nsec) / 1e3;
    }
    return true;
}

const nz_points *bench_points(bench_method *method)
{
    return method->points ? method->points(method) : NULL;
}

void bench_close(bench_method *method)
{
    method->close(method);
}
