/* Numbers as text, whatever the locale, and much faster than printf. Each function writes at most
 * NZIO_DECIMAL_BYTES, adds no terminator, and returns the end of the number. */
#pragma once

#include <stdint.h>
#include <string.h>

#define NZIO_DECIMAL_BYTES 32

extern const char nzio_digit_pairs[201];

char *nzio_put_large(char *out, uint64_t value);

/* Coordinates and samples are nearly always short, and of unpredictable length: so no branches. */
static inline char *nzio_put_unsigned(char *out, uint64_t value)
{
    if (value >= 10000)
        return nzio_put_large(out, value);

    uint16_t high;
    uint16_t low;
    memcpy(&high, nzio_digit_pairs + 2 * (value / 100), 2);
    memcpy(&low, nzio_digit_pairs + 2 * (value % 100), 2);

    int zeros = (value < 10) + (value < 100) + (value < 1000);
    uint32_t digits = (high | (uint32_t)low << 16) >> (8 * zeros);
    memcpy(out, &digits, 4);
    return out + 4 - zeros;
}

char *nzio_put_signed(char *out, int64_t value);

/* The fewest digits that read back as `value`, laid out as Python does: 1.0, 1e-05, nan, -inf. */
char *nzio_put_float(char *out, float value);

/* The same, padded with zeros to at least `decimals`, from 1 to 9, unless it has an exponent. */
char *nzio_put_double(char *out, double value, int decimals);
