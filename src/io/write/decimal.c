#include "io/write/decimal.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

__extension__ typedef unsigned __int128 uint128;

/* digits * 10^exponent */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

/* mantissa * 2^exponent */
typedef struct binary {
    uint64_t mantissa;
    int exponent;
    bool starts_binade; /* The next number down is half as far away as the next one up. */
} binary;

#define PAIRS(t) t "0" t "1" t "2" t "3" t "4" t "5" t "6" t "7" t "8" t "9"
const char nzio_digit_pairs[201] = PAIRS("0") PAIRS("1") PAIRS("2") PAIRS("3") PAIRS("4") PAIRS("5")
    PAIRS("6") PAIRS("7") PAIRS("8") PAIRS("9");

char *nzio_put_large(char *out, uint64_t value)
{
    uint64_t groups[4];
    int count = 0;

    for (; value >= 10000; value /= 10000)
        groups[count++] = value % 10000;
    for (uint64_t unit = 1000; unit > 0; unit /= 10)
        if (value >= unit || unit == 1)
            *out++ = (char)('0' + value / unit % 10);
    for (; count > 0; count--, out += 4) {
        memcpy(out, nzio_digit_pairs + 2 * (groups[count - 1] / 100), 2);
        memcpy(out + 2, nzio_digit_pairs + 2 * (groups[count - 1] % 100), 2);
    }
    return out;
}

char *nzio_put_signed(char *out, int64_t value)
{
    if (value >= 0)
        return nzio_put_unsigned(out, (uint64_t)value);
    *out = '-';
    return nzio_put_unsigned(out + 1, -(uint64_t)value);
}

/* Splits the IEEE 754 bits of a positive, finite number. */
static binary split(uint64_t bits, int precision, int min_exponent)
{
    uint64_t hidden = UINT64_C(1) << (precision - 1);
    uint64_t fraction = bits & (hidden - 1);
    int biased = (int)(bits >> (precision - 1));

    if (biased == 0)
        return (binary){fraction, min_exponent - precision, false};
    return (binary){hidden | fraction, min_exponent - precision + biased - 1,
                    fraction == 0 && biased > 1};
}

/* n * 2^twos, times `fives` or over it. The lowest bit is set if a remainder was dropped, so the
 * result compares with even numbers as the exact quotient would. */
static uint64_t scale(uint64_t n, int twos, uint128 fives, bool divide)
{
    if (divide) {
        uint128 whole = (uint128)n << twos;
        return (uint64_t)(whole / fives) | (whole % fives != 0);
    }
    uint128 product = n * fives;
    if (twos >= 0)
        return (uint64_t)(product << twos);
    return (uint64_t)(product >> -twos) | (product << (128 + twos) != 0);
}

/* Giulietti's Schubfach method, in exact arithmetic instead of with tables. In units of the largest
 * power of ten that fits the rounding interval, the answer is a neighbouring multiple of ten or
 * else a neighbouring integer. Returns false if 128 bits are too few. */
static bool shortest_exactly(binary number, decimal *result)
{
    const double log10_of_2 = 0.30102999566398120;
    const double log10_of_three_quarters = -0.12493873660829995;
    int unit = (int)floor(number.exponent * log10_of_2 +
                          (number.starts_binade ? log10_of_three_quarters : 0));
    int twos = number.exponent - unit;
    uint64_t quarters = 4 * number.mantissa;
    int spare_bits = 64 + __builtin_clzll(quarters + 2);

    if ((unit > 0 ? twos : -unit * 7 / 3 + 1) > spare_bits || twos <= -128)
        return false;

    uint128 fives = 1;
    for (int i = 0; i < abs(unit); i++)
        fives *= 5;
    uint64_t open = number.mantissa & 1; /* Ties round away from an odd mantissa. */
    uint64_t low = scale(quarters - (number.starts_binade ? 1 : 2), twos, fives, unit > 0) + open;
    uint64_t high = scale(quarters + 2, twos, fives, unit > 0) - open;
    uint64_t exact = scale(quarters, twos, fives, unit > 0);
    uint64_t below = exact / 4;
    uint64_t tens = below / 10 * 10;
    bool nearer_below = exact % 4 < 2 || (exact % 4 == 2 && below % 2 == 0);

    result->exponent = unit;
    if (4 * tens >= low)
        result->digits = tens;
    else if (4 * (tens + 10) <= high)
        result->digits = tens + 10;
    else if (4 * below >= low && (nearer_below || 4 * (below + 1) > high))
        result->digits = below;
    else
        result->digits = below + 1;
    return true;
}

/* For the extremes of the range: tries each precision until the number reads back. */
static decimal shortest_by_trial(double value, bool single)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    int decimals = 0;

    for (;; decimals++) {
        char format[16];
        g_snprintf(format, sizeof format, "%%.%de", decimals);
        double back = g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, value), NULL);
        if ((single ? (float)back : back) == value)
            break;
    }

    decimal result = {0};
    const char *next = text;
    for (; *next != 'e'; next++)
        if (*next != '.')
            result.digits = result.digits * 10 + (uint64_t)(*next - '0');
    result.exponent = (int)g_ascii_strtoll(next + 1, NULL, 10) - decimals;
    return result;
}

static decimal shortest(double value, bool single)
{
    float narrow = single ? (float)value : 0;
    uint32_t narrow_bits;
    uint64_t bits;
    decimal result;

    if (value == 0)
        return (decimal){0};
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    memcpy(&bits, &value, sizeof value);
    if (!shortest_exactly(single ? split(narrow_bits, FLT_MANT_DIG, FLT_MIN_EXP)
                                 : split(bits, DBL_MANT_DIG, DBL_MIN_EXP),
                          &result))
        result = shortest_by_trial(value, single);
    for (; result.digits % 10 == 0; result.digits /= 10)
        result.exponent++;
    return result;
}

static char *put_with_exponent(char *out, const char *digits, int length, int exponent)
{
    *out++ = digits[0];
    if (length > 1) {
        *out++ = '.';
        out = mempcpy(out, digits + 1, (size_t)length - 1);
    }
    out = mempcpy(out, exponent < 0 ? "e-0" : "e+0", abs(exponent) < 10 ? 3 : 2);
    return nzio_put_unsigned(out, (uint64_t)abs(exponent));
}

static char *put_real(char *out, double value, bool single, int decimals)
{
    if (isnan(value))
        return mempcpy(out, "nan", 3);
    if (signbit(value))
        *out++ = '-';
    if (isinf(value))
        return mempcpy(out, "inf", 3);

    decimal number = shortest(fabs(value), single);
    char digits[NZIO_DECIMAL_BYTES];
    int length = (int)(nzio_put_unsigned(digits, number.digits) - digits);
    int point = length + number.exponent; /* How many digits come before it. */

    if (point < -3 || point > 16)
        return put_with_exponent(out, digits, length, point - 1);
    for (int i = MIN(0, point - 1); i < MAX(length, point + decimals); i++) {
        if (i == point)
            *out++ = '.';
        *out++ = (char)(i >= 0 && i < length ? digits[i] : '0');
    }
    return out;
}

char *nzio_put_float(char *out, float value)
{
    return put_real(out, value, true, 1);
}

char *nzio_put_double(char *out, double value, int decimals)
{
    return put_real(out, value, false, decimals);
}
