/* Arrays in CUDA memory, with no mirror on the host. */
#ifndef NONZERO_DEVICE_H
#define NONZERO_DEVICE_H

#include <nonzero/image.h>

NZ_BEGIN_DECLS

/**
 * A counted reference to memory on device 0, in the primary context. Safe from any thread.
 *
 * Calls that take a `stream` (a CUstream or cudaStream_t) work behind what is queued on it, and
 * return when they are done.
 */
typedef struct nz_device_array nz_device_array;

#define NZ_MAX_DIMENSIONS 8

/** The items of an array, and where they lie. */
typedef struct nz_array_layout {
    /** "bool", "uint8", "uint16", "int32", "uint32", "float32" or "float64". */
    const char *type;
    uint32_t dimensions;
    int64_t shape[NZ_MAX_DIMENSIONS];
    int64_t strides[NZ_MAX_DIMENSIONS]; /**< In bytes, of either sign. */
} nz_array_layout;

/** Allocates an array in C order, and leaves its items unset. */
NZ_API nz_status nz_device_array_create(const char *type, uint32_t dimensions, const int64_t *shape,
                                        nz_device_array **array);

/**
 * Uses the caller's memory in place. `strides` may be NULL for C order. If this succeeds,
 * `release(owner)` is called when the last reference goes; it may be NULL.
 */
NZ_API nz_status nz_device_array_wrap(void *pointer, const char *type, uint32_t dimensions,
                                      const int64_t *shape, const int64_t *strides,
                                      void (*release)(void *owner), void *owner,
                                      nz_device_array **array);

/** Adds a reference, and returns `array`. */
NZ_API nz_device_array *nz_device_array_retain(nz_device_array *array);
/** Drops a reference. Accepts NULL. */
NZ_API void nz_device_array_release(nz_device_array *array);

/** The first item's address on the device. NULL if a created array has no items. */
NZ_API void *nz_device_array_pointer(const nz_device_array *array);
/** The library owns it, and later releases may append fields. */
NZ_API const nz_array_layout *nz_device_array_layout(const nz_device_array *array);

/** Sets every item to `value`, which an integer type must be able to hold. */
NZ_API nz_status nz_device_array_fill(nz_device_array *array, double value, void *stream);

/**
 * Sets about `density` of the items to uniform values from `low` to `high`, inclusive, and the
 * rest to zero. A seed gives the same items on every GPU.
 */
NZ_API nz_status nz_device_array_randomize(nz_device_array *array, uint64_t seed, double low,
                                           double high, double density, void *stream);

/** Copies between arrays of one type and shape, with any strides. They must not overlap. */
NZ_API nz_status nz_device_array_copy(nz_device_array *to, const nz_device_array *from,
                                      void *stream);

/** Move the first `count` items of an array in C order from, or to, the host. */
NZ_API nz_status nz_device_array_write(nz_device_array *array, const void *items, size_t count,
                                       void *stream);
NZ_API nz_status nz_device_array_read(const nz_device_array *array, void *items, size_t count,
                                      void *stream);

/** DLPack's, from <dlpack/dlpack.h>. */
struct DLManagedTensor;

/** Shares the memory. The tensor holds a reference until its deleter is called. */
NZ_API nz_status nz_device_array_to_dlpack(nz_device_array *array, struct DLManagedTensor **tensor);

/** Takes over a CUDA tensor, with no copy. After a failure it is still the caller's. */
NZ_API nz_status nz_device_array_from_dlpack(struct DLManagedTensor *tensor,
                                             nz_device_array **array);

NZ_END_DECLS

#endif
