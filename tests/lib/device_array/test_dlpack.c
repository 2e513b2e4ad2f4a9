/* DLPack, through its own header, since the library restates the layout. */
#include "tests/lib/harness.h"

#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>

TEST(a_tensor_shares_the_memory_and_keeps_it_alive)
{
    nz_device_array *array;
    assert_ok(nz_device_array_create("uint16", 2, (int64_t[]){2, 3}, &array));
    assert_ok(nz_device_array_write(array, (uint16_t[]){0, 1, 2, 3, 0, 5}, 6, NULL));
    DLManagedTensor *managed;
    assert_ok(nz_device_array_to_dlpack(array, &managed));
    DLTensor *tensor = &managed->dl_tensor;
    assert_ptr_equal(tensor->data, nz_device_array_pointer(array));
    nz_device_array_release(array);

    assert_int_equal(tensor->device.device_type, kDLCUDA);
    assert_int_equal(tensor->dtype.code, kDLUInt);
    assert_int_equal(tensor->dtype.bits, 16);
    assert_int_equal(tensor->ndim, 2);
    assert_memory_equal(tensor->shape, ((int64_t[]){2, 3}), 2 * sizeof(int64_t));
    assert_memory_equal(tensor->strides, ((int64_t[]){3, 1}), 2 * sizeof(int64_t));

    tensor->dtype.code = kDLFloat;
    assert_refused(nz_device_array_from_dlpack(managed, &array), NZ_ERROR_ARGUMENT, "float16");
    tensor->dtype.code = kDLUInt;
    tensor->device.device_type = kDLCPU;
    assert_refused(nz_device_array_from_dlpack(managed, &array), NZ_ERROR_ARGUMENT,
                   "CUDA device 0");
    tensor->device.device_type = kDLCUDA;

    tensor->byte_offset = sizeof(uint16_t);
    tensor->shape[1] = 2;
    assert_ok(nz_device_array_from_dlpack(managed, &array));
    const nz_array_layout *layout = nz_device_array_layout(array);
    nz_image image = {{layout->type, layout->shape[1], layout->shape[0], NZ_SHAPE_ON_DEVICE},
                      {nz_device_array_pointer(array)},
                      {layout->strides[0]}};
    assert_compacts(image, "coords=xy", "(0,0,1) (1,0,2) (1,1,5)");
    nz_device_array_release(array);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tensor_shares_the_memory_and_keeps_it_alive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int main(void)
{
    print_message("skipped: DLPack's header is not installed\n");
    return 77;
}
#endif
