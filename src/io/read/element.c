#include "io/read/element.h"

#include "io/file/source.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

nz_sample_type nzio_element_type(nzio_element element)
{
    if (element.kind == NZIO_FLOAT)
        return NZ_SAMPLE_FLOAT32;
    if (element.kind == NZIO_SIGNED || element.size > 2)
        return NZ_SAMPLE_INT32;
    return element.size == 1 ? NZ_SAMPLE_UINT8 : NZ_SAMPLE_UINT16;
}

bool nzio_element_is_sample(nzio_element element)
{
    if (element.swapped)
        return false;
    return element.kind == NZIO_UNSIGNED ? element.size <= 2 : element.size == 4;
}

const char *nzio_sample_format(nz_sample_type type)
{
    static const char *const formats[] = {
        [NZ_SAMPLE_UINT8] = "uint8",
        [NZ_SAMPLE_UINT16] = "uint16",
        [NZ_SAMPLE_INT32] = "int32",
        [NZ_SAMPLE_FLOAT32] = "float32",
    };
    return formats[type];
}

bool nzio_fits_int32(double value)
{
    return value >= INT32_MIN && value <= INT32_MAX && (double)(int32_t)value == value;
}

bool nzio_fits_float32(double value)
{
    return !isfinite(value) || (fabs(value) <= FLT_MAX && (double)(float)value == value);
}

static uint64_t load_bits(const void *elements, uint64_t index, nzio_element element)
{
    const uint8_t *at = (const uint8_t *)elements + index * element.size;
    uint16_t two;
    uint32_t four;
    uint64_t eight;
    switch (element.size) {
    case 1:
        return *at;
    case 2:
        memcpy(&two, at, sizeof two);
        return element.swapped ? __builtin_bswap16(two) : two;
    case 4:
        memcpy(&four, at, sizeof four);
        return element.swapped ? __builtin_bswap32(four) : four;
    default:
        memcpy(&eight, at, sizeof eight);
        return element.swapped ? __builtin_bswap64(eight) : eight;
    }
}

static int64_t signed_value(uint64_t bits, size_t size)
{
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (int64_t)((bits ^ sign) - sign);
}

static double half_value(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        magnitude = fraction != 0 ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static double float_value(uint64_t bits, size_t size)
{
    if (size == 2)
        return half_value(bits);
    if (size == 4) {
        uint32_t four = (uint32_t)bits;
        float single;
        memcpy(&single, &four, sizeof single);
        return single;
    }
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* False for a 64-bit integer that float64 would round. */
static bool exact_value(uint64_t bits, nzio_element element, double *value)
{
    if (element.kind == NZIO_FLOAT) {
        *value = float_value(bits, element.size);
        return true;
    }
    if (element.kind == NZIO_UNSIGNED) {
        *value = (double)bits;
        return *value < 0x1p64 && (uint64_t)*value == bits;
    }
    int64_t integer = signed_value(bits, element.size);
    *value = (double)integer;
    return *value < 0x1p63 && (int64_t)*value == integer;
}

static bool store_sample(double value, nz_sample_type type, void *samples, uint64_t index)
{
    if (type == NZ_SAMPLE_FLOAT32 ? !nzio_fits_float32(value) : !nzio_fits_int32(value))
        return false;
    if (type == NZ_SAMPLE_FLOAT32)
        ((float *)samples)[index] = (float)value;
    else if (type == NZ_SAMPLE_INT32)
        ((int32_t *)samples)[index] = (int32_t)value;
    else if (type == NZ_SAMPLE_UINT16)
        ((uint16_t *)samples)[index] = (uint16_t)value;
    else
        ((uint8_t *)samples)[index] = (uint8_t)value;
    return true;
}

static void refuse(uint64_t bits, uint64_t index, nzio_element element, const char *target,
                   GError **error)
{
    static const char *const kinds[] = {"uint", "int", "float"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (element.kind == NZIO_FLOAT)
        g_ascii_dtostr(text, sizeof text, float_value(bits, element.size));
    else if (element.kind == NZIO_SIGNED)
        g_snprintf(text, sizeof text, "%" PRId64, signed_value(bits, element.size));
    else
        g_snprintf(text, sizeof text, "%" PRIu64, bits);
    nzio_set_error(error, NZ_ERROR_DATA,
                   "the %s%zu value %s at index %" PRIu64
                   " would change as %s; convert it yourself, as with astype('%s')",
                   kinds[element.kind], 8 * element.size, text, index, target, target);
}

void *nzio_to_samples(const void *elements, uint64_t count, nzio_element element,
                      nz_sample_type type, GError **error)
{
    g_autofree void *samples = nzio_allocate(count, nz_sample_size(type), error);
    for (uint64_t i = 0; samples && i < count; i++) {
        uint64_t bits = load_bits(elements, i, element);
        double value;
        if (!exact_value(bits, element, &value) || !store_sample(value, type, samples, i)) {
            refuse(bits, i, element, nzio_sample_format(type), error);
            return NULL;
        }
    }
    return g_steal_pointer(&samples);
}

double *nzio_to_doubles(const void *elements, uint64_t count, nzio_element element, GError **error)
{
    g_autofree double *values = nzio_allocate(count, sizeof *values, error);
    for (uint64_t i = 0; values && i < count; i++) {
        uint64_t bits = load_bits(elements, i, element);
        if (!exact_value(bits, element, &values[i])) {
            refuse(bits, i, element, "float64", error);
            return NULL;
        }
    }
    return g_steal_pointer(&values);
}
