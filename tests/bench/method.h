/* A way to compact a frame, ours or a peer's, as the benchmark's Python sees it. */
#ifndef NZ_TESTS_BENCH_METHOD_H
#define NZ_TESTS_BENCH_METHOD_H

#include <nonzero/nonzero.h>

NZ_BEGIN_DECLS

/* The first member of each method's own state. */
typedef struct bench_method {
    bool (*run)(struct bench_method *method, const void *frame);
    /* The latest run's answer, outside the timing. NULL for a method that has none. */
    const nz_points *(*points)(struct bench_method *method);
    void (*close)(struct bench_method *method);
} bench_method;

/* Each returns NULL on failure. */

/* Reads `rows` of `row_bytes`, `stride` apart. With `remembers`, also swaps them with a copy. */
NZ_API bench_method *bench_open_plain(size_t row_bytes, size_t rows, size_t stride, bool remembers);
/* `settings` holds names and values in turn, then NULL. `table` is for those whose value is "". */
NZ_API bench_method *bench_open_library(const nz_shape *shape, size_t stride,
                                        const char *const *settings, const void *table);
NZ_API bench_method *bench_open_element(const char *description, const char *caps, size_t bytes);
NZ_API bench_method *bench_open_opencv(const nz_shape *shape, size_t sample_size);
NZ_API const char *bench_opencv_version(void);

/* Runs each frame in turn, and stops at a failure. */
NZ_API bool bench_time(bench_method *method, const void *const *frames, size_t count,
                       double *microseconds);
NZ_API const nz_points *bench_points(bench_method *method);
NZ_API void bench_close(bench_method *method);

NZ_END_DECLS

#endif
