/* Runs a kernel's threads on the CPU. The kernels reach it through cuda_shim.hpp. */
#ifndef NZ_TESTS_DRIVER_GRID_H
#define NZ_TESTS_DRIVER_GRID_H

#include <nonzero/status.h>

NZ_BEGIN_DECLS

#define WARP_LANES 32U

typedef struct CUfunc_st {
    const char *name;
    void (*run)(const void *arguments);
    size_t argument_bytes;
    unsigned max_threads;
    struct CUfunc_st *next;
} kernel_entry;

void register_kernel(kernel_entry *kernel);

/* One grid at a time. Returns when it has finished. */
void run_grid(const kernel_entry *kernel, const void *arguments, unsigned blocks, unsigned threads);

typedef struct dim3 {
    unsigned x, y, z;
} dim3;

/* Only one thread of a grid runs at any moment, so these are plain variables. */
extern dim3 threadIdx, blockIdx, blockDim, gridDim;

typedef struct warp_values {
    uint64_t of_lane[WARP_LANES];
    unsigned ballot; /* The lanes whose value is not 0. */
} warp_values;

/* Waits for the whole warp. The result lasts until the caller's next wait. */
const warp_values *warp_exchange(unsigned mask, uint64_t value);

void block_barrier(void);

NZ_END_DECLS

#endif
