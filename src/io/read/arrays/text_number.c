#include "io/read/arrays/text_number.h"

#include "io/read/samples/element.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Room for any float64 that is written out in full. */
#define MAX_LENGTH 400

/* Copies a number into the one spelling that g_ascii_strtod() reads. */
typedef struct scanner {
    nzio_span rest;
    char plain[MAX_LENGTH + 1];
    size_t length;
    int digits;
} scanner;

bool nzio_span_is_any(nzio_span text, const char *const *words)
{
    size_t length = (size_t)(text.end - text.start);
    for (; *words; words++)
        if (strlen(*words) == length && g_ascii_strncasecmp(text.start, *words, length) == 0)
            return true;
    return false;
}

static bool skip(scanner *scan, const char *token)
{
    const char *at = scan->rest.start;
    for (; *token; token++, at++)
        if (at == scan->rest.end || *at != *token)
            return false;
    scan->rest.start = at;
    return true;
}

static void copy_sign(scanner *scan)
{
    if (skip(scan, "-") || skip(scan, "\u2212"))
        scan->plain[scan->length++] = '-';
    else
        skip(scan, "+");
}

static size_t copy_digits(scanner *scan)
{
    size_t count = 0;
    for (; scan->rest.start < scan->rest.end && g_ascii_isdigit(*scan->rest.start); count++) {
        scan->digits += scan->digits > 0 || *scan->rest.start != '0';
        scan->plain[scan->length++] = *scan->rest.start++;
    }
    return count;
}

/* After `leading` digits, any groups of three that follow them. */
static bool copy_thousands(scanner *scan, size_t leading, char mark)
{
    const char *const separators[] = {
        mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    if (leading == 0 || leading > 3 || (size_t)scan->digits != leading)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(separators) && scan->rest.start < scan->rest.end; i++) {
        bool found = false;
        for (; skip(scan, separators[i]); found = true)
            if (copy_digits(scan) != 3)
                return false;
        if (found)
            break;
    }
    return true;
}

static bool copy_exponent(scanner *scan)
{
    int digits = scan->digits;
    scan->plain[scan->length++] = 'e';
    copy_sign(scan);
    bool copied = copy_digits(scan) > 0;
    scan->digits = digits;
    return copied;
}

static bool parse_word(const scanner *scan, nzio_text_number *number)
{
    static const struct {
        const char *spellings[3];
        double value;
    } words[] = {{{"nan"}, NAN}, {{"inf", "infinity"}, INFINITY}, {{"true"}, 1}, {{"false"}, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (nzio_span_is_any(scan->rest, words[i].spellings)) {
            double value = scan->length ? -words[i].value : words[i].value;
            *number = (nzio_text_number){value, 1, isfinite(value)};
            return true;
        }
    return false;
}

/* Most files hold small integers, which need no strtod(). */
static double plain_value(const scanner *scan, bool is_integer)
{
    if (!is_integer || scan->digits > DBL_DIG)
        return g_ascii_strtod(scan->plain, NULL);
    bool is_negative = scan->plain[0] == '-';
    double value = 0;
    for (size_t i = is_negative; i < scan->length; i++)
        value = value * 10 + (scan->plain[i] - '0');
    return is_negative ? -value : value;
}

bool nzio_text_number_parse(nzio_span text, char mark, nzio_text_number *number)
{
    if (text.end - text.start > MAX_LENGTH)
        return false;
    scanner scan; /* No initialiser, which would clear the whole buffer for every number. */
    scan.rest = text;
    scan.length = 0;
    scan.digits = 0;

    copy_sign(&scan);
    if (scan.rest.start < text.end && g_ascii_isalpha(*scan.rest.start))
        return parse_word(&scan, number);
    size_t digits = copy_digits(&scan);
    if (!copy_thousands(&scan, digits, mark))
        return false;
    bool has_fraction = skip(&scan, mark == '.' ? "." : ",");
    if (has_fraction) {
        scan.plain[scan.length++] = '.';
        digits += copy_digits(&scan);
    }
    bool has_exponent = skip(&scan, "e") || skip(&scan, "E");
    if (digits == 0 || (has_exponent && !copy_exponent(&scan)) || scan.rest.start != text.end)
        return false;

    scan.plain[scan.length] = '\0';
    number->is_integer = !has_fraction && !has_exponent;
    number->digits = scan.digits;
    number->value = plain_value(&scan, number->is_integer);
    return isfinite(number->value) && (number->value != 0 || scan.digits == 0);
}

static bool prints_as(float single, int digits, double value)
{
    char format[16];
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(format, sizeof format, "%%.%dg", digits);
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, single), NULL) == value;
}

bool nzio_text_number_is_float32(const nzio_text_number *number)
{
    double value = number->value;
    if (nzio_fits_float32(value))
        return true;
    float single = (float)value;
    if (isinf(single) || single == 0)
        return false;
    if (number->digits <= FLT_DIG && isnormal(single))
        return true;
    if (prints_as(single, MIN(number->digits, DBL_DECIMAL_DIG), value))
        return true;
    /* A short number may be padded with zeros, or with the noise of its float64. */
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++)
        if (prints_as(single, digits, value))
            return true;
    return false;
}
