/* Making, describing and freeing device arrays. */
#include "lib/device_array/array.h"

#include "lib/base/error.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MOST_BYTES ((int64_t)1 << 48) /* beyond any address space */

extern const unsigned char nz_array_kernels[];

/* All arrays share one hold on the GPU, since taking one loads a module. */
static struct {
    pthread_mutex_t lock;
    size_t users;
    nz_gpu gpu;
} shared = {PTHREAD_MUTEX_INITIALIZER};

static nz_status hold_gpu(const nz_gpu **gpu)
{
    pthread_mutex_lock(&shared.lock);
    nz_status status = shared.users ? NZ_OK : nz_gpu_open(nz_array_kernels, &shared.gpu);
    if (status == NZ_OK) {
        shared.users++;
        *gpu = &shared.gpu;
    }
    pthread_mutex_unlock(&shared.lock);
    return status;
}

static void let_gpu_go(void)
{
    pthread_mutex_lock(&shared.lock);
    if (--shared.users == 0)
        nz_gpu_close(&shared.gpu);
    pthread_mutex_unlock(&shared.lock);
}

const nz_item_type *nz_item_type_at(size_t index)
{
    static const nz_item_type types[] = {
        {"bool", NZ_ITEM_BOOL, 1, 0, 1},
        {"uint8", NZ_ITEM_UNSIGNED, 1, 0, UINT8_MAX},
        {"uint16", NZ_ITEM_UNSIGNED, 2, 0, UINT16_MAX},
        {"int32", NZ_ITEM_SIGNED, 4, INT32_MIN, INT32_MAX},
        {"uint32", NZ_ITEM_UNSIGNED, 4, 0, UINT32_MAX},
        {"float32", NZ_ITEM_FLOAT, 4, -0x1.fffffep127, 0x1.fffffep127},
        {"float64", NZ_ITEM_FLOAT, 8, -0x1.fffffffffffffp1023, 0x1.fffffffffffffp1023},
    };
    return index < sizeof types / sizeof types[0] ? &types[index] : NULL;
}

static nz_status take_type(const char *name, nz_device_array *array)
{
    for (size_t i = 0; (array->type = nz_item_type_at(i)); i++)
        if (strcmp(array->type->name, name) == 0)
            return NZ_OK;
    return nz_fail(NZ_ERROR_ARGUMENT,
                   "the type is '%.40s', but a device array is bool, uint8, uint16, int32, uint32, "
                   "float32 or float64",
                   name);
}

static nz_status take_layout(uint32_t dimensions, const int64_t *shape, const int64_t *strides,
                             nz_device_array *array)
{
    if (dimensions > NZ_MAX_DIMENSIONS)
        return nz_fail(NZ_ERROR_LIMIT,
                       "the array has %u dimensions, but the limit is %d; reshape it", dimensions,
                       NZ_MAX_DIMENSIONS);
    if (dimensions)
        NZ_REQUIRE(shape);
    nz_array_layout *layout = &array->layout;
    *layout = (nz_array_layout){array->type->name, dimensions};
    array->count = 1;
    int64_t size = array->type->size, packed = size;
    for (uint32_t i = dimensions; i-- > 0;) {
        int64_t stride = strides && shape[i] > 1 ? strides[i] : packed;
        int64_t most = MOST_BYTES / (shape[i] > 1 ? shape[i] : 1);
        if (shape[i] < 0 || packed > most || stride > most || stride < -most)
            return nz_fail(NZ_ERROR_LIMIT,
                           "dimension %u has length %lld and stride %lld, which no "
                           "memory could hold",
                           i, (long long)shape[i], (long long)stride);
        if (stride % size)
            return nz_fail(NZ_ERROR_ARGUMENT,
                           "a stride is %lld bytes, but must be a multiple of %u",
                           (long long)stride, array->type->size);
        layout->shape[i] = shape[i];
        layout->strides[i] = stride;
        packed *= shape[i] ? shape[i] : 1;
        array->count *= (uint64_t)shape[i];
    }
    return NZ_OK;
}

static nz_status describe_array(const char *type, uint32_t dimensions, const int64_t *shape,
                                const int64_t *strides, nz_device_array **array)
{
    *array = calloc(1, sizeof **array);
    if (!*array)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for an array's description");
    (*array)->references = 1;
    NZ_REQUIRE(type);
    NZ_TRY(take_type(type, *array));
    NZ_TRY(take_layout(dimensions, shape, strides, *array));
    return hold_gpu(&(*array)->gpu);
}

static nz_status allocate_items(nz_device_array *array)
{
    if (array->count)
        NZ_TRY(nz_block_allocate(array->gpu, NZ_MEMORY_DEVICE, array->count * array->type->size,
                                 "an array", &array->block));
    array->pointer = array->block.device;
    return NZ_OK;
}

static nz_status adopt(void *pointer, nz_device_array *array)
{
    array->pointer = pointer;
    if (array->count == 0)
        return NZ_OK;
    if ((uintptr_t)pointer % array->type->size)
        return nz_fail(NZ_ERROR_ARGUMENT, "the array at %p is not aligned to its %u-byte items",
                       pointer, array->type->size);
    CUdeviceptr lowest = nz_address_of(pointer), highest = lowest + array->type->size - 1;
    for (uint32_t i = 0; i < array->layout.dimensions; i++) {
        int64_t reach = array->layout.strides[i] * (array->layout.shape[i] - 1);
        *(reach < 0 ? &lowest : &highest) += (CUdeviceptr)reach;
    }
    return nz_gpu_check_span(array->gpu, nz_pointer_to(lowest), nz_pointer_to(highest),
                             "the array");
}

static nz_status keep_if_ok(nz_status status, nz_device_array **array)
{
    if (status != NZ_OK) {
        nz_device_array_release(*array);
        *array = NULL;
    }
    return status;
}

nz_status nz_device_array_create(const char *type, uint32_t dimensions, const int64_t *shape,
                                 nz_device_array **array)
{
    NZ_REQUIRE(array);
    NZ_TRY(keep_if_ok(describe_array(type, dimensions, shape, NULL, array), array));
    return keep_if_ok(allocate_items(*array), array);
}

nz_status nz_device_array_wrap(void *pointer, const char *type, uint32_t dimensions,
                               const int64_t *shape, const int64_t *strides,
                               void (*release)(void *owner), void *owner, nz_device_array **array)
{
    NZ_REQUIRE(array);
    NZ_TRY(keep_if_ok(describe_array(type, dimensions, shape, strides, array), array));
    NZ_TRY(keep_if_ok(adopt(pointer, *array), array));
    (*array)->release = release;
    (*array)->owner = owner;
    return NZ_OK;
}

nz_device_array *nz_device_array_retain(nz_device_array *array)
{
    array->references++;
    return array;
}

void nz_device_array_release(nz_device_array *array)
{
    if (!array || --array->references > 0)
        return;
    if (array->release)
        array->release(array->owner);
    if (array->gpu) {
        nz_block_free(array->gpu, &array->block);
        let_gpu_go();
    }
    free(array);
}

void *nz_device_array_pointer(const nz_device_array *array)
{
    return array->pointer;
}

const nz_array_layout *nz_device_array_layout(const nz_device_array *array)
{
    return &array->layout;
}
