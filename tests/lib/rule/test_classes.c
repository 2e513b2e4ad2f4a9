/* Classes, hue and colorimetry, on frames small enough to work out by hand. */
#include "tests/lib/harness.h"

#define RED_BLUE "classes=red=170:10/99:255/99:255,110:130/99:255/99:255"
#define ANY "0:180/0:255/0:255"

/* Red, blue, grey and dark red. */
static nz_image four_colours(void)
{
    static const uint8_t pixels[] = {240, 0, 20, 0, 0, 240, 128, 128, 128, 60, 0, 0};
    return image_of("RGB", 4, 1, pixels);
}

/* Red, blue and grey. */
static nz_image three_yuv_colours(void)
{
    static const uint8_t pixels[] = {81, 90, 240, 41, 240, 110, 126, 128, 128};
    return image_of("v308", 3, 1, pixels);
}

TEST(a_sample_is_the_first_class_that_holds_the_colour)
{
    assert_compacts(four_colours(), RED_BLUE, "(0,0,1) (1,0,2)");
    assert_compacts(three_yuv_colours(), RED_BLUE, "(0,0,1) (1,0,2)");
    assert_compacts(four_colours(), "coords=none classes=0:9/0:255/0:99," ANY, "2 2 2 1");
    assert_compacts(four_colours(), "coords=none classes=" ANY ",0:9/0:255/0:99", "1 1 1 1");
    assert_compacts(four_colours(), "classes=120:120/255:255/240:240", "(1,0,1)");
}

TEST(deep_colours_go_by_their_top_8_bits)
{
    nz_image image = image_of("RGBA64_LE", 2, 1, U16(0, 0, 0x63ff, 0, 0, 0, 0x6400, 0));
    assert_compacts(image, "classes=120:120/255:255/100:255," ANY, "(0,0,2) (1,0,1)");
}

TEST(the_rest_of_the_rule_acts_on_the_class_number)
{
    nz_image image = four_colours();
    assert_compacts(image, RED_BLUE " min=2", "(1,0,2)");
    assert_compacts(image, RED_BLUE " min=1 max=1", "(0,0,1)");
    assert_compacts(image, RED_BLUE " invert=true", "(2,0,0) (3,0,0)");
    assert_compacts(image, RED_BLUE " roi=1,0,3,1", "(1,0,2)");
    assert_compacts(image, RED_BLUE " capacity=1", "(0,0,1)");
    assert_compacts(image, RED_BLUE " capacity=1 overflow=strongest", "(1,0,2)");
}

TEST(classes_are_live_and_flag_their_lists)
{
    nz_image image = three_yuv_colours();
    rig r = rig_for(image.shape, "coords=none");
    const struct {
        const char *settings, *points;
        uint32_t flags;
    } steps[] = {
        {"", "81 41 126", 0},
        {RED_BLUE, "1 2", NZ_POINTS_CLASSES},
        {"classes=110:130/99:255/99:255", "1", NZ_POINTS_CLASSES},
        {"hue=110:130", "255", 0},
        {"saturation=0:9", "128", 0},
        {"", "81 41 126", 0},
    };
    for (size_t i = 0; i < LENGTH(steps); i++) {
        rig_update(r, steps[i].settings);
        const nz_points *points = rig_run(r, &image);
        assert_points(points, steps[i].points);
        assert_int_equal(points->flags, steps[i].flags);
    }
    rig_close(r);
}

TEST(beside_hue_the_automatic_channel_is_v_on_every_format)
{
    assert_compacts(three_yuv_colours(), "hue=170:10 saturation=9:255 min=100", "(0,0,254)");
    assert_compacts(three_yuv_colours(), "hue=170:10 saturation=9:255 channel=luma", "(0,0,81)");
}

static void assert_update_refused(const char *format, const char *fixed, const char *live,
                                  const char *words)
{
    rig r = rig_for((nz_shape){format, 4, 2}, fixed);
    nz_settings *settings = settings_from(live);
    assert_refused(nz_compactor_update(r.compactor, settings), NZ_ERROR_ARGUMENT, words);
    nz_settings_destroy(settings);
    rig_close(r);
}

TEST(what_cannot_have_classes_is_refused_by_its_cause)
{
    const char *cases[][3] = {
        {"GRAY8", RED_BLUE, "classes needs colour, but the format is GRAY8, which is grey"},
        {"bggr10le", RED_BLUE, "a Bayer mosaic"},
        {"NV12", RED_BLUE " reference=previous", "classes and reference"},
        {"NV12", RED_BLUE " shift=1", "classes and shift"},
        {"NV12", RED_BLUE " channel=red", "classes and channel"},
        {"NV12", RED_BLUE " saturation=1:2", "classes and saturation"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_refused(try_create((nz_shape){cases[i][0], 4, 2}, cases[i][1]), NZ_ERROR_ARGUMENT,
                       cases[i][2]);
    assert_update_refused("GRAY8", "", "hue=1:2", "hue needs colour");
    assert_update_refused("RGB", "reference=average", RED_BLUE, "classes and reference");
    assert_update_refused("NV12", "reference=average", "hue=1:2", "from luma to V");
    assert_update_refused("NV12", "reference=average hue=1:2", "", "from luma to V");
}

TEST(names_and_ranges_read_back)
{
    nz_settings *settings = settings_from("");
    nz_class classes[NZ_MAX_CLASSES];
    assert_int_equal(nz_settings_get_classes(settings, classes), 0);
    assert_ok(nz_settings_set(settings, "classes", " Ball-2_a = 170 : 8/1:2/ 3:4 , " ANY "," ANY));
    assert_int_equal(nz_settings_get_classes(settings, classes), 3);
    const nz_class expected[] = {{"Ball-2_a", {170, 8}, {1, 2}, {3, 4}},
                                 {"", {0, 180}, {0, 255}, {0, 255}}};
    assert_memory_equal(classes, expected, sizeof expected);
    nz_settings_destroy(settings);
}

TEST(bad_text_is_refused_by_its_class_and_cause)
{
    const char *cases[][2] = {
        {"", "class 1 is '', but it must be whole numbers as [NAME=]H:H/S:S/V:V"},
        {ANY ",", "class 2 is ''"},
        {"0:9/0:255", "H:H/S:S/V:V"},
        {"0:9/0:255/0:", "H:H/S:S/V:V"},
        {"0: /0:255/0:9", "H:H/S:S/V:V"},
        {ANY "/0:9", "H:H/S:S/V:V"},
        {"-1:9/0:9/0:9", "whole numbers"},
        {"0.5:9/0:9/0:9", "whole numbers"},
        {"0:181/0:9/0:9", "hue must be from 0 to 180"},
        {"0:9/0:256/0:9", "saturation must be from 0 to 255"},
        {"0:9/0:9/0:18446744073709551617", "value must be from 0 to 255"},
        {"0:9/9:0/0:9", "low end of its saturation"},
        {"0:9/0:9/9:0", "low end of its value"},
        {"=" ANY, "a name must"},
        {"2=" ANY, "a name must"},
        {"a b=" ANY, "a name must"},
        {"a2345678901234567890123456789012=" ANY, "at most 31"},
        {"a=" ANY ",b=" ANY ",a=" ANY, "class 1 has that name too"},
        {ANY "," ANY "," ANY "," ANY "," ANY "," ANY "," ANY "," ANY "," ANY, "at most 8 classes"},
    };
    nz_settings *settings = settings_from("");
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_refused(nz_settings_set(settings, "classes", cases[i][0]), NZ_ERROR_ARGUMENT,
                       cases[i][1]);
    assert_null(nz_settings_get(settings, "classes"));
    nz_settings_destroy(settings);
}

TEST(colorimetry_overrides_what_the_shape_says)
{
    const char *cases[][2] = {
        {"channel=red colorimetry=auto", "(0,0,182)"},
        {"channel=red colorimetry=bt601", "(0,0,181)"},
        {"channel=red colorimetry=bt601-full", "(0,0,173)"},
        {"channel=red colorimetry=bt709", "(0,0,191)"},
        {"channel=red colorimetry=bt709-full", "(0,0,182)"},
        {"channel=red colorimetry=bt2020", "(0,0,185)"},
        {"channel=red colorimetry=bt2020-full", "(0,0,177)"},
    };
    nz_image image = image_of("v308", 1, 1, U8(100, 128, 180));
    image.shape.flags = NZ_SHAPE_BT709 | NZ_SHAPE_FULL_RANGE;
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_compacts(image, cases[i][0], cases[i][1]);
}

TEST(colorimetry_holds_for_a_background_that_is_one_of_the_frames)
{
    nz_image image = three_yuv_colours();
    nz_settings *settings = settings_from("reference=image colorimetry=bt709-full");
    assert_ok(nz_settings_set_table(settings, "reference-image", &image));
    rig r = rig_with(image.shape, settings);
    assert_points(rig_run(r, &image), "");
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_is_the_first_class_that_holds_the_colour),
        cmocka_unit_test(deep_colours_go_by_their_top_8_bits),
        cmocka_unit_test(the_rest_of_the_rule_acts_on_the_class_number),
        cmocka_unit_test(classes_are_live_and_flag_their_lists),
        cmocka_unit_test(beside_hue_the_automatic_channel_is_v_on_every_format),
        cmocka_unit_test(what_cannot_have_classes_is_refused_by_its_cause),
        cmocka_unit_test(names_and_ranges_read_back),
        cmocka_unit_test(bad_text_is_refused_by_its_class_and_cause),
        cmocka_unit_test(colorimetry_overrides_what_the_shape_says),
        cmocka_unit_test(colorimetry_holds_for_a_background_that_is_one_of_the_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
