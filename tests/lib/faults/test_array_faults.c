/* Each allocation and driver call that device arrays make fails in turn. */
#include "driver/stand_in.h"
#include "scarce.h"
#include "stream.h"

#include "lib/base/error.h"
#include "lib/gpu/driver.h"

#include <string.h>

#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>

typedef struct arrays {
    nz_device_array *made, *wrapped, *imported, *copy;
    DLManagedTensor *tensor;
    int releases; /* of the wrapped array's owner */
    int32_t items[4];
} arrays;

static void count_release(void *owner)
{
    ((arrays *)owner)->releases++;
}

static nz_status make_arrays(arrays *self)
{
    static const int64_t whole[] = {8}, half[] = {4}, every_other[] = {8};
    NZ_TRY(nz_device_array_create("int32", 1, whole, &self->made));
    NZ_TRY(nz_device_array_create("int32", 1, half, &self->copy));
    NZ_TRY(nz_device_array_wrap(nz_device_array_pointer(self->made), "int32", 1, half, every_other,
                                count_release, self, &self->wrapped));
    NZ_TRY(nz_device_array_to_dlpack(self->wrapped, &self->tensor));
    NZ_TRY(nz_device_array_from_dlpack(self->tensor, &self->imported));
    self->tensor = NULL;
    return NZ_OK;
}

static nz_status use_arrays(arrays *self)
{
    static const int32_t first[] = {1, 2, 3};
    NZ_TRY(make_arrays(self));
    NZ_TRY(nz_device_array_randomize(self->copy, 1, 0, 9, 1, NULL));
    NZ_TRY(nz_device_array_fill(self->made, 7, NULL));
    NZ_TRY(nz_device_array_write(self->made, first, COUNT(first), NULL));
    NZ_TRY(nz_device_array_copy(self->copy, self->imported, NULL));
    return nz_device_array_read(self->copy, self->items, COUNT(self->items), NULL);
}

static void close_with_no_leak(arrays *self, nz_status status)
{
    static const int32_t expected[] = {1, 3, 7, 7};
    if (status == NZ_OK)
        assert_memory_equal(self->items, expected, sizeof expected);
    const int releases = self->wrapped != NULL;
    if (self->tensor)
        self->tensor->deleter(self->tensor);
    nz_device_array_release(self->imported);
    assert_int_equal(self->releases, 0);
    nz_device_array_release(self->wrapped);
    assert_int_equal(self->releases, releases);
    nz_device_array_release(self->copy);
    nz_device_array_release(self->made);
    assert_int_equal(stand_in_live(), 0);
    stand_in_reset();
}

static bool use_with_driver_failing(long nth, int code, const char *name)
{
    arrays self = {NULL};
    stand_in_fail(NULL, nth, code, false);
    nz_status status = use_arrays(&self);
    const char *call = stand_in_failed_call();
    assert_int_equal(status != NZ_OK, call != NULL);
    if (!call)
        stand_in_reset();
    else if (HAVE_KERNELS || strcmp(call, "cuModuleLoadData") != 0)
        expect_words(nz_last_error(), name);
    close_with_no_leak(&self, status);
    return call != NULL;
}

static void each_driver_failure_is_named_and_leaks_nothing(void **state)
{
    (void)state;
    long nth = 1;
    while (use_with_driver_failing(nth, CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY") &&
           use_with_driver_failing(nth, CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS"))
        nth++;
    assert_true(nth > 40);
}

static bool use_with_host_refusing(long nth)
{
    arrays self = {NULL};
    scarce_refuse(nth);
    nz_status status = use_arrays(&self);
    const bool was_refused = scarce_refused() != NULL;
    scarce_refuse(0);
    assert_int_equal(status, was_refused ? NZ_ERROR_MEMORY : NZ_OK);
    if (was_refused)
        expect_words(nz_last_error(), "memory");
    close_with_no_leak(&self, status);
    return was_refused;
}

static void each_host_refusal_is_named_and_leaks_nothing(void **state)
{
    (void)state;
    long nth = 1;
    while (use_with_host_refusing(nth))
        nth++;
    assert_true(nth > 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_driver_failure_is_named_and_leaks_nothing),
        cmocka_unit_test(each_host_refusal_is_named_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int main(void)
{
    return 77;
}
#endif
