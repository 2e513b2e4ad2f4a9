/* The floor: touching the bytes that a job must touch, with the widest loads, and nothing else. */
#include "method.h"

#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#define WIDEST __attribute__((target_clones("avx2", "default")))
typedef uint64_t vector __attribute__((vector_size(32)));
#else
#define WIDEST
typedef uint64_t vector __attribute__((vector_size(16)));
#endif

typedef struct plain {
    bench_method method;
    size_t row_bytes, rows, stride;
    uint8_t *copy;
    bool rewrites;
    volatile uint64_t sink;
} plain;

/* Bytes after the last whole pair of vectors are left out, which only lowers the floor. */
WIDEST static uint64_t fold_row(const uint8_t *row, uint8_t *copy, bool rewrites, size_t bytes)
{
    vector folds[2] = {{0}, {0}};
    for (size_t at = 0; at + sizeof folds <= bytes; at += sizeof folds) {
        for (size_t i = 0; i < 2; i++) {
            vector fresh, old = {0};
            memcpy(&fresh, row + at + i * sizeof fresh, sizeof fresh);
            if (copy) {
                memcpy(&old, copy + at + i * sizeof old, sizeof old);
                if (rewrites)
                    memcpy(copy + at + i * sizeof fresh, &fresh, sizeof fresh);
            }
            folds[i] |= fresh ^ old;
        }
    }
    vector both = folds[0] | folds[1];
    uint64_t fold = 0;
    for (size_t lane = 0; lane < sizeof both / 8; lane++)
        fold |= both[lane];
    return fold;
}

static bool run_plain(bench_method *method, const void *frame)
{
    plain *p = (plain *)method;
    for (size_t y = 0; y < p->rows; y++)
        p->sink = fold_row((const uint8_t *)frame + y * p->stride,
                           p->copy ? p->copy + y * p->row_bytes : NULL, p->rewrites, p->row_bytes);
    return true;
}

static void close_plain(bench_method *method)
{
    free(((plain *)method)->copy);
    free(method);
}

bench_method *bench_open_plain(size_t row_bytes, size_t rows, size_t stride, bench_beside beside)
{
    if (stride == row_bytes) {
        row_bytes *= rows;
        rows = 1;
    }
    plain *p = calloc(1, sizeof *p);
    void *copy = NULL;
    if (!p || (beside != BENCH_NOTHING && posix_memalign(&copy, 4096, row_bytes * rows) != 0)) {
        free(p);
        return NULL;
    }
    if (copy) /* not zeros, whose pages a host may share */
        memset(copy, 1, row_bytes * rows);
    *p = (plain){{run_plain, NULL, close_plain}, row_bytes, rows, stride, copy,
                 beside == BENCH_HISTORY,        0};
    return &p->method;
}
