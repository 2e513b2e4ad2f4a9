/* Setting and moving the items of device arrays. */
#include "lib/base/error.h"
#include "lib/device_array/array.h"
#include "lib/device_array/array_args.h"

#include <math.h>

/* Even at eight 64-bit divisions an item, a launch stays far from the Nano's watchdog. */
#define LAUNCH_ITEMS (1 << 22)

_Static_assert(NZ_ARRAY_DIMENSIONS == NZ_MAX_DIMENSIONS, "kernels cannot include device.h");

/* Merges dimensions where both arrays allow, since each costs the kernel a division. */
static void set_walk(const nz_array_layout *to, const nz_array_layout *from, nz_array_args *args)
{
    uint32_t last = 0;
    args->shape[0] = 1;
    for (uint32_t i = to->dimensions; i-- > 0;) {
        int64_t items = (int64_t)args->shape[last];
        if (to->shape[i] == 1)
            continue;
        if (items > 1 && to->strides[i] == args->to_strides[last] * items &&
            from->strides[i] == args->from_strides[last] * items) {
            args->shape[last] *= (uint64_t)to->shape[i];
            continue;
        }
        last += items > 1;
        args->shape[last] = (uint64_t)to->shape[i];
        args->to_strides[last] = to->strides[i];
        args->from_strides[last] = from->strides[i];
    }
    args->dimensions = last + 1;
}

static nz_status launch_setter(const nz_device_array *to, nz_array_args *args, CUstream stream)
{
    CUfunction kernel;
    NZ_TRY(NZ_CU(cuModuleGetFunction, &kernel, to->gpu->module, "nz_set_items"));
    for (; args->first < to->count; args->first = args->end) {
        uint64_t left = to->count - args->first, count = left < LAUNCH_ITEMS ? left : LAUNCH_ITEMS;
        uint32_t blocks = (uint32_t)((count - 1) / (NZ_ARRAY_THREADS * NZ_ARRAY_THREAD_ITEMS) + 1);
        args->end = args->first + count;
        NZ_TRY(nz_gpu_launch(kernel, blocks, NZ_ARRAY_THREADS, args, stream));
    }
    return NZ_CU(cuStreamSynchronize, stream);
}

static nz_status set_items(nz_device_array *to, const nz_device_array *from, nz_array_args *args,
                           CUstream stream)
{
    args->size = to->type->size;
    args->to = to->pointer;
    args->from = from->pointer;
    set_walk(&to->layout, &from->layout, args);
    return NZ_IN_CONTEXT(to->gpu, launch_setter(to, args, stream));
}

static nz_status check_item(const nz_item_type *type, const char *name, double value)
{
    if (value >= type->least && value <= type->most &&
        (type->kind == NZ_ITEM_FLOAT || value == floor(value)))
        return NZ_OK;
    return nz_fail(NZ_ERROR_ARGUMENT, "%s is %.17g, which %s cannot hold", name, value, type->name);
}

nz_status nz_device_array_fill(nz_device_array *array, double value, void *stream)
{
    NZ_REQUIRE(array);
    const nz_item_type *type = array->type;
    if (type->kind != NZ_ITEM_FLOAT || isfinite(value))
        NZ_TRY(check_item(type, "the value", value));
    nz_array_args args = {.source = NZ_ITEMS_CONSTANT};
    if (type->kind != NZ_ITEM_FLOAT)
        args.constant = (uint64_t)(int64_t)value;
    else if (type->size == sizeof(float))
        memcpy(&args.constant, &(float){(float)value}, sizeof(float));
    else
        memcpy(&args.constant, &value, sizeof value);
    return set_items(array, array, &args, stream);
}

nz_status nz_device_array_randomize(nz_device_array *array, uint64_t seed, double low, double high,
                                    double density, void *stream)
{
    NZ_REQUIRE(array);
    NZ_TRY(check_item(array->type, "low", low));
    NZ_TRY(check_item(array->type, "high", high));
    if (low > high)
        return nz_fail(NZ_ERROR_ARGUMENT, "low (%g) is above high (%g); swap them", low, high);
    if (!(density >= 0 && density <= 1))
        return nz_fail(NZ_ERROR_ARGUMENT, "density is %g, but must be from 0 to 1", density);
    nz_array_args args = {.source = NZ_ITEMS_RANDOM_FLOATS,
                          .seed = seed,
                          .density = (uint64_t)ldexp(density, 32),
                          .low = low,
                          .high = high};
    if (array->type->kind != NZ_ITEM_FLOAT) {
        args.source = NZ_ITEMS_RANDOM_INTEGERS;
        args.lowest = (int64_t)low;
        args.choices = (uint64_t)(high - low + 1);
    }
    return set_items(array, array, &args, stream);
}

nz_status nz_device_array_copy(nz_device_array *to, const nz_device_array *from, void *stream)
{
    NZ_REQUIRE(to);
    NZ_REQUIRE(from);
    if (to->type != from->type)
        return nz_fail(NZ_ERROR_ARGUMENT, "cannot copy %s to %s; the types must be the same",
                       from->type->name, to->type->name);
    if (to->layout.dimensions != from->layout.dimensions ||
        memcmp(to->layout.shape, from->layout.shape, sizeof to->layout.shape) != 0)
        return nz_fail(NZ_ERROR_ARGUMENT, "cannot copy between arrays of different shapes");
    return set_items(to, from, &(nz_array_args){.source = NZ_ITEMS_COPIED}, stream);
}

static bool is_in_c_order(const nz_device_array *array)
{
    int64_t stride = array->type->size;
    for (uint32_t i = array->layout.dimensions; i-- > 0; stride *= array->layout.shape[i])
        if (array->layout.strides[i] != stride)
            return false;
    return true;
}

/* Exactly one of `to_host` and `from_host` is used; neither if `count` is 0. */
static nz_status transfer(const nz_device_array *array, void *to_host, const void *from_host,
                          size_t count, CUstream stream)
{
    NZ_REQUIRE(array);
    if (count > array->count)
        return nz_fail(NZ_ERROR_ARGUMENT, "the count is %zu, but the array has %llu items", count,
                       (unsigned long long)array->count);
    if (count && !to_host && !from_host)
        return nz_fail(NZ_ERROR_ARGUMENT, "the count is %zu, but items is NULL", count);
    if (count && !is_in_c_order(array))
        return nz_fail(NZ_ERROR_ARGUMENT, "the array is not in C order; copy it to one that is");

    size_t bytes = count * array->type->size;
    CUdeviceptr address = nz_address_of(array->pointer);
    if (bytes)
        NZ_TRY(NZ_IN_CONTEXT(
            array->gpu, to_host ? NZ_CU(cuMemcpyDtoHAsync, to_host, address, bytes, stream)
                                : NZ_CU(cuMemcpyHtoDAsync, address, from_host, bytes, stream)));
    return NZ_IN_CONTEXT(array->gpu, NZ_CU(cuStreamSynchronize, stream));
}

nz_status nz_device_array_write(nz_device_array *array, const void *items, size_t count,
                                void *stream)
{
    return transfer(array, NULL, items, count, stream);
}

nz_status nz_device_array_read(const nz_device_array *array, void *items, size_t count,
                               void *stream)
{
    return transfer(array, items, NULL, count, stream);
}
