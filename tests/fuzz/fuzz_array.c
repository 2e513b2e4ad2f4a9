/* .npy and CSV, which differ only in their seeds. Both readings of a file must agree. */
#include "fuzz/fuzz.h"
#include "io/read/arrays/array.h"

#include <math.h>

static double sample_at(const nzio_array *array, uint64_t index)
{
    const nz_image *image = &array->image;
    uint64_t offset = index * nz_sample_size(array->type);
    if (image->step)
        offset = index / image->shape.width * (uint64_t)image->strides[0] +
                 index % image->shape.width * (uint64_t)image->step;
    const void *at = (const uint8_t *)image->planes[0] + offset;
    switch (array->type) {
    case NZ_SAMPLE_UINT8:
        return *(const uint8_t *)at;
    case NZ_SAMPLE_UINT16:
        return *(const uint16_t *)at;
    case NZ_SAMPLE_INT32:
        return *(const int32_t *)at;
    default:
        return *(const float *)at;
    }
}

static void compare(const nzio_array *array, const nzio_numbers *numbers)
{
    uint64_t count = array->extent.count;
    g_assert_true(numbers->extent.count == count);
    g_assert_true(array->image.shape.width * array->image.shape.height == count);
    for (uint64_t i = 0; i < count; i++) {
        double sample = sample_at(array, i);
        double number = numbers->values[i];
        g_assert_true(sample == number || sample == (float)number ||
                      (isnan(sample) && isnan(number)));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(nzio_array) array = nzio_array_parse(bytes, "input", NULL, &error);
    g_autoptr(nzio_numbers) numbers = nzio_numbers_parse(bytes, "input", NULL);
    if (array) {
        g_assert_true(numbers && !error);
        compare(array, numbers);
    } else {
        check_message(error->message);
    }
    return 0;
}
