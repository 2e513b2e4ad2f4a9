/* The settings table, and the text of values. */
#include "tests/lib/harness.h"

static nz_status try_set(const char *name, const char *text)
{
    nz_settings *settings = settings_from("");
    nz_status status = nz_settings_set(settings, name, text);
    nz_settings_destroy(settings);
    return status;
}

static void assert_reads_as(const char *name, const char *text, double expected)
{
    nz_settings *settings = settings_from("");
    assert_ok(nz_settings_set(settings, name, text));
    assert_true(nz_settings_get_number(settings, name) == expected);
    nz_settings_destroy(settings);
}

TEST(every_setting_is_described_and_takes_its_own_default)
{
    size_t count = 0;
    for (const nz_setting *setting; (setting = nz_setting_at(count)); count++) {
        assert_true(strlen(setting->help) > 10 && strlen(setting->placeholder) > 0);
        assert_ok(try_set(setting->name, setting->default_text));
        assert_ptr_equal(nz_settings_get(NULL, setting->name), setting->default_text);
    }
    assert_true(count > 20);
}

TEST(numbers_are_read_as_people_write_them)
{
    assert_reads_as("min", " -1.5e1 ", -15);
    assert_reads_as("adapt-rate", "1/32", 0.03125);
    assert_reads_as("memory-limit", "64M", 64 << 20);
    assert_reads_as("memory-limit", "1.5 GiB", 1536 << 20);
    assert_reads_as("capacity", "1e3", 1000);
    assert_reads_as("threads", "Auto", NZ_AUTO);
    assert_reads_as("invert", "Yes", 1);
    assert_reads_as("polarity", "DARKER", 2);
}

TEST(bad_values_say_what_would_do)
{
    const char *const cases[][3] = {
        {"min", "1,5", "such as 20, 0.5"},     {"min", "nan", "must be a number"},
        {"min", "", "must be a number"},       {"min", "1/0", "must be a number"},
        {"capacity", "2.5", "whole number"},   {"capacity", "-2", "from 0 to 2147483647"},
        {"capacity", "inf", "from 0 to"},      {"shift", "auto", "whole number"},
        {"adapt-rate", "0", "to 1"},           {"invert", "maybe", "true or false"},
        {"backend", "gpu", "auto, cuda, cpu"}, {"roi", "1,2,3", "X,Y,W,H"},
        {"roi", "1,2,3,4,5", "X,Y,W,H"},       {"roi", "0,0,0,5", "above 0"},
        {"hue", "10:200", "from 0 to 180"},    {"hue", "10-20", "LO:HI"},
        {"saturation", "9:1", "low end"},      {"mask", "", "name a file"},
        {"capasity", "1", "mean 'capacity'"},  {"colourfulness", "1", "no setting"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_refused(try_set(cases[i][0], cases[i][1]), NZ_ERROR_ARGUMENT, cases[i][2]);
}

TEST(values_survive_a_failure_and_a_copy)
{
    nz_settings *settings = settings_from("roi=1,2,3,4"), *copy;
    assert_ok(nz_settings_set_number(settings, "min", 0.1 + 0.2));
    assert_ok(nz_settings_set_number(settings, "coords", 2));
    assert_refused(nz_settings_set(settings, "roi", "x"), NZ_ERROR_ARGUMENT, "roi");
    assert_ok(nz_settings_copy(settings, &copy));
    nz_settings_destroy(settings);

    assert_string_equal(nz_settings_get(copy, "roi"), "1,2,3,4");
    assert_string_equal(nz_settings_get(copy, "coords"), "index");
    assert_true(nz_settings_get_number(copy, "min") == 0.1 + 0.2);
    assert_true(isnan(nz_settings_get_number(copy, "roi")));
    assert_ok(nz_settings_set(copy, "roi", NULL));
    assert_null(nz_settings_get(copy, "roi"));
    nz_settings_destroy(copy);
}

TEST(texts_stay_whole_as_others_come_and_go)
{
    static const char *const names[] = {"mask", "min-map", "reference-image"};
    static char texts[3][4096], too_long[30000];
    nz_settings *settings = settings_from("roi=1,2,3,4");
    for (uint32_t turn = 0, seed = 1; turn < 300; turn++) {
        seed = seed * 1664525 + 1013904223;
        size_t which = (seed >> 8) % 3, length = seed >> 30 ? (seed >> 12) % 4096 : 0;
        memset(texts[which], 'a' + (int)(turn % 26), length);
        texts[which][length] = '\0';
        assert_ok(nz_settings_set(settings, names[which], length ? texts[which] : NULL));
        assert_ok(nz_settings_set(settings, "roi", nz_settings_get(settings, "roi")));
        for (size_t i = 0; i < 3; i++) {
            const char *text = nz_settings_get(settings, names[i]);
            assert_string_equal(text ? text : "", texts[i]);
        }
    }
    memset(too_long, 'x', sizeof too_long - 1);
    assert_refused(nz_settings_set(settings, "mask", too_long), NZ_ERROR_LIMIT, "30000 bytes");
    assert_string_equal(nz_settings_get(settings, "roi"), "1,2,3,4");
    nz_settings_destroy(settings);
}

TEST(settings_that_do_not_suit_the_frame_are_refused)
{
    const char *const cases[][3] = {
        {"GRAY8", "min=9 max=3", "min (9) is above max (3)"},
        {"GRAY8", "roi=4,0,5,8", "inside the 8x8 frame"},
        {"GRAY8", "shift=8", "at most 7"},
        {"float32", "shift=1", "at most 0"},
        {"GRAY8", "hue=0:9", "needs colour"},
        {"rggb", "saturation=0:9", "needs colour"},
        {"GRAY8", "channel=red", "no such channel"},
        {"RGBx", "channel=alpha", "no such channel"},
        {"GREY", "", "'GREY' is unknown"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_refused(try_create((nz_shape){cases[i][0], 8, 8}, cases[i][1]), NZ_ERROR_ARGUMENT,
                       cases[i][2]);
}

TEST(a_refused_update_changes_nothing)
{
    nz_image image = image_of("GRAY8", 2, 1, (uint8_t[]){3, 9});
    rig r = rig_for(image.shape, "min=5");
    nz_settings *bad = settings_from("min=1 roi=0,0,3,1");
    assert_refused(nz_compactor_update(r.compactor, bad), NZ_ERROR_ARGUMENT, "roi");
    assert_points(rig_run(r, &image), "(1,0,9)");
    nz_settings_destroy(bad);
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_setting_is_described_and_takes_its_own_default),
        cmocka_unit_test(numbers_are_read_as_people_write_them),
        cmocka_unit_test(bad_values_say_what_would_do),
        cmocka_unit_test(values_survive_a_failure_and_a_copy),
        cmocka_unit_test(texts_stay_whole_as_others_come_and_go),
        cmocka_unit_test(settings_that_do_not_suit_the_frame_are_refused),
        cmocka_unit_test(a_refused_update_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
