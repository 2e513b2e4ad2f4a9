#include "allocations.h"

#include <errno.h>
#include <stddef.h>

static _Atomic uint64_t count;

uint64_t allocations_made(void)
{
    return count;
}

#if CAN_COUNT_ALLOCATIONS

#define COUNTED(name, parameters, ...)                                                             \
    void *__libc_##name parameters;                                                                \
    __attribute__((visibility("default"))) void *name parameters;                                  \
    void *name parameters                                                                          \
    {                                                                                              \
        count++;                                                                                   \
        return __libc_##name(__VA_ARGS__);                                                         \
    }

COUNTED(malloc, (size_t size), size)
COUNTED(calloc, (size_t items, size_t size), items, size)
COUNTED(realloc, (void *old, size_t size), old, size)
COUNTED(memalign, (size_t alignment, size_t size), alignment, size)

__attribute__((visibility("default"))) void *aligned_alloc(size_t alignment, size_t size);
void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

__attribute__((visibility("default"))) int posix_memalign(void **out, size_t alignment,
                                                          size_t size);
int posix_memalign(void **out, size_t alignment, size_t size)
{
    *out = memalign(alignment, size);
    return *out ? 0 : ENOMEM;
}

#endif
