/* Numbers as text, against the C library. tests/cli/test_outputs.py compares them with Python's. */
#include "io/write/decimal.h"

#include <float.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

/* Exactly the promised room, so that a sanitizer sees a write beyond it. */
static char room[NZIO_DECIMAL_BYTES];

static const char *text_up_to(char *end)
{
    *end = '\0';
    return room;
}

static void expect_integer(uint64_t value)
{
    char expected[NZIO_DECIMAL_BYTES];

    g_snprintf(expected, sizeof expected, "%" PRIu64, value);
    assert_string_equal(text_up_to(nzio_put_unsigned(room, value)), expected);
    g_snprintf(expected, sizeof expected, "%" PRId64, (int64_t)value);
    assert_string_equal(text_up_to(nzio_put_signed(room, (int64_t)value)), expected);
}

static void integers_equal_printf(G_GNUC_UNUSED void **state)
{
    uint64_t power = 1;

    for (uint64_t value = 0; value <= 65536; value++)
        expect_integer(value);
    for (int digits = 1; digits < 20; digits++) {
        power *= 10;
        expect_integer(power - 1);
        expect_integer(power);
        expect_integer(-power);
    }
    expect_integer(UINT64_MAX);
    expect_integer((uint64_t)INT64_MIN);
}

static void reals_are_laid_out_as_promised(G_GNUC_UNUSED void **state)
{
    assert_string_equal(text_up_to(nzio_put_float(room, 0.1F)), "0.1");
    assert_string_equal(text_up_to(nzio_put_float(room, -0.0F)), "-0.0");
    assert_string_equal(text_up_to(nzio_put_float(room, 1200)), "1200.0");
    assert_string_equal(text_up_to(nzio_put_float(room, 1e-45F)), "1e-45");
    assert_string_equal(text_up_to(nzio_put_float(room, FLT_MAX)), "3.4028235e+38");
    assert_string_equal(text_up_to(nzio_put_float(room, -NAN)), "nan");
    assert_string_equal(text_up_to(nzio_put_float(room, -INFINITY)), "-inf");
    assert_string_equal(text_up_to(nzio_put_double(room, 2.5, 3)), "2.500");
    assert_string_equal(text_up_to(nzio_put_double(room, 0.0001, 3)), "0.0001");
    assert_string_equal(text_up_to(nzio_put_double(room, 0.00001, 3)), "1e-05");
    assert_string_equal(text_up_to(nzio_put_double(room, -1e15, 9)), "-1000000000000000.000000000");
    assert_string_equal(text_up_to(nzio_put_double(room, -DBL_MIN, 3)), "-2.2250738585072014e-308");
}

static void reals_read_back_exactly(G_GNUC_UNUSED void **state)
{
    for (uint32_t bits = 0; bits < 0x7f800000; bits += 20011) {
        float value;
        memcpy(&value, &bits, sizeof value);
        assert_true(strtof(text_up_to(nzio_put_float(room, value)), NULL) == value);

        double wide = value / 3.0;
        assert_true(strtod(text_up_to(nzio_put_double(room, wide, 3)), NULL) == wide);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_equal_printf),
        cmocka_unit_test(reals_are_laid_out_as_promised),
        cmocka_unit_test(reals_read_back_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
