/* .npy and CSV, which differ only in their seeds. Both readings of a file must agree. */
#include "fuzz/fuzz.h"
#include "fuzz/fuzz_source.h"
#include "io/read/arrays/array.h"

#include <math.h>
#include <string.h>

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

static void compare(const nzio_array *array, const nzio_array *numbers)
{
    uint64_t count = array->extent.count;
    g_assert_true(numbers->extent.count == count);
    g_assert_true(array->image.shape.width * array->image.shape.height == count);
    const uint8_t *reals = g_bytes_get_data(numbers->storage, NULL);
    size_t size = numbers->element.size;
    for (uint64_t i = 0; i < count; i++) {
        double sample = sample_at(array, i);
        union {
            float single;
            double whole;
        } real;
        memcpy(&real, reals + i * size, size);
        double number = size == sizeof(float) ? real.single : real.whole;
        g_assert_true(sample == number || sample == (float)number ||
                      (isnan(sample) && isnan(number)));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(nzio_source) source = source_of(data, size);
    g_autoptr(nzio_array) array = nzio_array_parse(source, NULL, &error);
    g_autoptr(nzio_array) numbers = nzio_array_parse_reals(source, NULL, NULL);
    static const char *const headings[] = {"x", "y", "z", "frame", NULL};
    nzio_array_free(nzio_array_parse_reals(source, headings, NULL));
    if (array) {
        g_assert_true(numbers && !error);
        compare(array, numbers);
    } else {
        check_message(error->message);
    }
    return 0;
}
