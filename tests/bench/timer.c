#include "method.h"

#include "lib/base/clock.h"

bool bench_time(bench_method *method, const void *const *frames, size_t count, double *microseconds)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t start_ns = nz_clock_ns();
        if (!method->run(method, frames[i]))
            return false;
        microseconds[i] = (double)(nz_clock_ns() - start_ns) / 1000;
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
