/* Several samples and backgrounds, which no flag gives. */
#include "cli/support/pick.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    RED,
    CRIMSON,
    DARK_RED,
    PINK,
    ORANGE,
    PATCHES,
};

/* A bit for each patch that the class holds. `samples` and `backgrounds` have such bits too. */
static unsigned held(unsigned samples, unsigned backgrounds)
{
    static const uint8_t pixels[PATCHES][3] = {
        {250, 10, 0}, {250, 0, 90}, {210, 8, 0}, {250, 48, 40}, {250, 120, 0}};
    const nz_image image = {{"RGB", PATCHES, 1}, {pixels}};
    g_autoptr(nz_settings) settings = NULL;
    cli_channels frame = {0};
    cli_rectangle wanted[PATCHES], unwanted[PATCHES];
    size_t wanted_count = 0, unwanted_count = 0;
    nz_class picked;
    unsigned found = 0;

    for (uint32_t x = 0; x < PATCHES; x++) {
        if (samples >> x & 1)
            wanted[wanted_count++] = (cli_rectangle){x, 0, 1, 1};
        if (backgrounds >> x & 1)
            unwanted[unwanted_count++] = (cli_rectangle){x, 0, 1, 1};
    }
    assert_int_equal(nz_settings_create(&settings), NZ_OK);
    assert_true(cli_channels_read(&frame, &image, settings, NULL));
    assert_true(cli_pick(&frame, wanted, wanted_count, unwanted, unwanted_count, &picked, NULL));
    assert_int_equal(nz_settings_set(settings, "classes", cli_class_text(&picked).text), NZ_OK);
    for (uint32_t x = 0; x < PATCHES; x++)
        found |= cli_count_class(&frame, &picked, (cli_rectangle){x, 0, 1, 1}) << x;
    cli_channels_clear(&frame);
    return found;
}

static void samples_widen_a_class_by_the_shorter_way_round(G_GNUC_UNUSED void **state)
{
    assert_int_equal(held(1 << RED, 0), 1 << RED | 1 << DARK_RED | 1 << PINK);
    assert_int_equal(held(1 << RED | 1 << CRIMSON, 0), (1 << PATCHES) - 1 - (1 << ORANGE));
    assert_int_equal(held(1 << ORANGE | 1 << CRIMSON, 0), (1 << PATCHES) - 1);
}

static void backgrounds_narrow_it_and_spare_the_samples(G_GNUC_UNUSED void **state)
{
    assert_int_equal(held(1 << RED, 1 << DARK_RED), 1 << RED | 1 << PINK);
    assert_int_equal(held(1 << RED, 1 << DARK_RED | 1 << PINK | 1 << ORANGE), 1 << RED);
    assert_true(held(1 << RED, 1 << RED) & 1 << RED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_widen_a_class_by_the_shorter_way_round),
        cmocka_unit_test(backgrounds_narrow_it_and_spare_the_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
