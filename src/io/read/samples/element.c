#include "io/read/samples/element.h"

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
    uint64_t bits = *at;
    if (element.size == sizeof two)
        bits = *(uint16_t *)memcpy(&two, at, sizeof two);
    else if (element.size == sizeof four)
        bits = *(uint32_t *)memcpy(&four, at, sizeof four);
    else if (element.size == sizeof bits)
        memcpy(&bits, at, sizeof bits);
    return element.swapped ? __builtin_bswap64(bits) >> (64 - 8 * element.size) : bits;
}

static int64_t signed_value(uint64_t bits, size_t size)
{
    return size == 1   ? (int8_t)bits
           : size == 2 ? (int16_t)bits
           : size == 4 ? (int32_t)bits
                       : (int64_t)bits;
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
    union {
        uint32_t four;
        float value;
    } single = {(uint32_t)bits};
    double value;
    memcpy(&value, &bits, sizeof value);
    return size == 2 ? half_value(bits) : size == 4 ? single.value : value;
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

static double nearest_sample(double value, nz_sample_type type)
{
    if (type != NZ_SAMPLE_FLOAT32)
        return isnan(value) ? 0 : round(CLAMP(value, INT32_MIN, INT32_MAX));
    return isfinite(value) ? (float)CLAMP(value, -FLT_MAX, FLT_MAX) : value;
}

static void store_sample(double value, nz_sample_type type, void *samples, uint64_t index)
{
    if (type == NZ_SAMPLE_FLOAT32)
        ((float *)samples)[index] = (float)value;
    else if (type == NZ_SAMPLE_INT32)
        ((int32_t *)samples)[index] = (int32_t)value;
    else if (type == NZ_SAMPLE_UINT16)
        ((uint16_t *)samples)[index] = (uint16_t)value;
    else
        ((uint8_t *)samples)[index] = (uint8_t)value;
}

static void refuse(uint64_t bits, uint64_t index, nzio_element element, const char *target,
                   const char *remedy, GError **error)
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
                   " would change as %s; %sconvert it yourself, as with astype('%s')",
                   kinds[element.kind], 8 * element.size, text, index, target, remedy, target);
}

/* Returns the index of the first value that stands in the way, or else `count`. */
static uint64_t convert(const void *elements, uint64_t count, nzio_element element,
                        const nzio_reading *reading, bool rounds, nz_sample_type type,
                        void *samples)
{
    for (uint64_t i = 0; i < count; i++) {
        double value;
        if (!exact_value(load_bits(elements, i, element), element, &value) ||
            !(type == NZ_SAMPLE_FLOAT32 ? nzio_fits_float32(value) : nzio_fits_int32(value))) {
            double nearest = nearest_sample(value, type);
            if (!(rounds && fabs(value) <= FLT_MAX) &&
                !(reading->leaves_out && reading->leaves_out(reading, i, value, nearest)))
                return i;
            value = nearest;
        }
        store_sample(value, type, samples, i);
    }
    return count;
}

void *nzio_to_samples(const void *elements, uint64_t count, nzio_element *element,
                      const nzio_reading *reading, GError **error)
{
    const nz_sample_type nearest = nzio_element_type(*element);
    g_autofree void *samples = nzio_allocate(count, nz_sample_size(nearest), error);
    if (!samples)
        return NULL;

    nz_sample_type type = nearest;
    uint64_t misfit = convert(elements, count, *element, reading, false, type, samples);
    bool fits = misfit == count;
    if (!fits && nearest == NZ_SAMPLE_FLOAT32) {
        /* Whole numbers above 2^24 still fit the other wide type. */
        type = NZ_SAMPLE_INT32;
        fits =
            convert(elements, count, *element, &(nzio_reading){0}, false, type, samples) == count;
    }
    if (!fits && reading->rounds) {
        type = NZ_SAMPLE_FLOAT32;
        misfit = convert(elements, count, *element, reading, true, type, samples);
        fits = misfit == count;
    }
    if (!fits) {
        refuse(load_bits(elements, misfit, *element), misfit, *element, nz_sample_name(nearest),
               reading->rounds ? "" : "give the command --round to round to float32, or ", error);
        return NULL;
    }
    nzio_kind whole = type == NZ_SAMPLE_INT32 ? NZIO_SIGNED : NZIO_UNSIGNED;
    *element = (nzio_element){type == NZ_SAMPLE_FLOAT32 ? NZIO_FLOAT : whole, nz_sample_size(type)};
    return g_steal_pointer(&samples);
}

double *nzio_to_doubles(const void *elements, uint64_t count, nzio_element element, GError **error)
{
    g_autofree double *values = nzio_allocate(count, sizeof *values, error);
    for (uint64_t i = 0; values && i < count; i++) {
        uint64_t bits = load_bits(elements, i, element);
        if (!exact_value(bits, element, &values[i])) {
            refuse(bits, i, element, "float64", "", error);
            return NULL;
        }
    }
    return g_steal_pointer(&values);
}
