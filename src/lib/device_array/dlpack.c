/* Exchanging device arrays by DLPack. */
#include "lib/base/error.h"
#include "lib/device_array/array.h"

#include <stdlib.h>

/* DLPack's stable ABI, restated because the Nano's Ubuntu has no package for its header. */
struct DLManagedTensor {
    void *data;
    int32_t device_type, device_id;
    int32_t dimensions;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    int64_t *shape;
    int64_t *strides; /* in items; NULL for C order */
    uint64_t byte_offset;
    void *manager;
    void (*deleter)(struct DLManagedTensor *self);
};

enum {
    DEVICE_CUDA = 2,
    DEVICE_CUDA_MANAGED = 13,
};

typedef struct exported {
    struct DLManagedTensor tensor;
    int64_t shape[NZ_MAX_DIMENSIONS], strides[NZ_MAX_DIMENSIONS];
} exported;

static void delete_exported(struct DLManagedTensor *tensor)
{
    nz_device_array_release(tensor->manager);
    free(tensor);
}

nz_status nz_device_array_to_dlpack(nz_device_array *array, struct DLManagedTensor **tensor)
{
    NZ_REQUIRE(array);
    NZ_REQUIRE(tensor);
    exported *made = calloc(1, sizeof *made);
    if (!made)
        return nz_fail(NZ_ERROR_MEMORY, "out of memory for a DLPack tensor");
    for (uint32_t i = 0; i < array->layout.dimensions; i++) {
        made->shape[i] = array->layout.shape[i];
        made->strides[i] = array->layout.strides[i] / (int64_t)array->type->size;
    }
    made->tensor = (struct DLManagedTensor){
        .data = array->pointer,
        .device_type = DEVICE_CUDA,
        .dimensions = (int32_t)array->layout.dimensions,
        .type_code = (uint8_t)array->type->kind,
        .type_bits = (uint8_t)(8 * array->type->size),
        .type_lanes = 1,
        .shape = made->shape,
        .strides = made->strides,
        .manager = nz_device_array_retain(array),
        .deleter = delete_exported,
    };
    *tensor = &made->tensor;
    return NZ_OK;
}

static void delete_imported(void *owner)
{
    struct DLManagedTensor *tensor = owner;
    if (tensor->deleter)
        tensor->deleter(tensor);
}

static nz_status find_type(const struct DLManagedTensor *tensor, const nz_item_type **type)
{
    for (size_t i = 0; tensor->type_lanes == 1 && (*type = nz_item_type_at(i)); i++)
        if ((*type)->kind == tensor->type_code && (*type)->size * 8 == tensor->type_bits)
            return NZ_OK;
    static const char *const kinds[] = {"int", "uint", "float", "handle", "bfloat", "complex"};
    return nz_fail(NZ_ERROR_ARGUMENT,
                   "the tensor is %s%u%s; convert it to uint8, uint16, int32 or float32",
                   tensor->type_code < 6 ? kinds[tensor->type_code] : "of an unknown type",
                   tensor->type_bits, tensor->type_lanes == 1 ? "" : " vectors");
}

nz_status nz_device_array_from_dlpack(struct DLManagedTensor *tensor, nz_device_array **array)
{
    NZ_REQUIRE(tensor);
    if ((tensor->device_type != DEVICE_CUDA && tensor->device_type != DEVICE_CUDA_MANAGED) ||
        tensor->device_id != 0)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "the tensor is on device %d of DLPack type %d, but must be on CUDA device 0",
                       tensor->device_id, tensor->device_type);
    const nz_item_type *type;
    NZ_TRY(find_type(tensor, &type));
    int64_t strides[NZ_MAX_DIMENSIONS] = {0};
    for (int32_t i = 0; tensor->strides && i < tensor->dimensions && i < NZ_MAX_DIMENSIONS; i++)
        if (__builtin_mul_overflow(tensor->strides[i], type->size, &strides[i]))
            strides[i] = INT64_MAX; /* refused below, if it matters */
    return nz_device_array_wrap(nz_pointer_to(nz_address_of(tensor->data) + tensor->byte_offset),
                                type->name, (uint32_t)tensor->dimensions, tensor->shape,
                                tensor->strides ? strides : NULL, delete_imported, tensor, array);
}
