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

/* What a plain pass touches beside the frame, with a byte for each of the frame's. */
typedef enum bench_beside {
    BENCH_NOTHING,
    BENCH_TABLE,
    BENCH_HISTORY
} bench_beside;

/* Each returns NULL on failure. */

/* Reads `rows` of `row_bytes`, `stride` apart. It reads a table too, and rewrites a history. */
NZ_API bench_method *bench_open_plain(size_t row_bytes, size_t rows, size_t stride,
                                      bench_beside beside);
/*
 * `settings` holds names and values in turn, then NULL. `table` is for those whose value is "".
 * A second plane follows the first. With `finds_blobs`, the answer is a processor's blobs.
 */
NZ_API bench_method *bench_open_library(const nz_shape *shape, size_t stride,
                                        const char *const *settings, const void *table,
                                        bool finds_blobs);
NZ_API nz_status bench_update_library(bench_method *method, const char *const *settings);
NZ_API bench_method *bench_open_element(const char *description, const char *caps, size_t bytes);
/* For GRAY8 without padding. */
NZ_API bench_method *bench_open_highway(const nz_shape *shape);
NZ_API const char *bench_highway_version(void);

/* Runs each frame in turn, and stops at a failure. `clock` is a clockid_t. */
NZ_API bool bench_time(bench_method *method, const void *const *frames, size_t count, int clock,
                       double *microseconds);
NZ_API const nz_points *bench_points(bench_method *method);
NZ_API void bench_close(bench_method *method);

NZ_END_DECLS

#endif
