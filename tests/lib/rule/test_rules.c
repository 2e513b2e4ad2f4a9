/* Small images whose answers were worked out from the manual, not from the code. */
#include "tests/lib/harness.h"

#include <stdio.h>

TEST(arrays_give_values_alone)
{
    nz_image image = image_of("int32", 5, 3, I32(0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 3));
    image.shape.flags = NZ_SHAPE_ARRAY;
    assert_compacts(image, "", "1 2 3");
    assert_compacts(image, "coords=index", "(2,1) (6,2) (14,3)");
    assert_compacts(image, "coords=xy roi=1,1,4,2", "(1,1,2) (4,2,3)");
}

TEST(bounds_are_inclusive_and_admit_zero)
{
    nz_image image = image_of("GRAY8", 3, 1, U8(0, 5, 20));
    assert_compacts(image, "max=10", "(0,0,0) (1,0,5)");
    assert_compacts(image, "min=1 max=10", "(1,0,5)");
    assert_compacts(image, "min=4.5 max=19.5", "(1,0,5)");
    assert_compacts(image, "min=-7 max=300 coords=none", "0 5 20");
    assert_compacts(image, "min=256", "");
    assert_compacts(image, "max=-1 invert=true coords=none", "0 5 20");
    assert_compacts(image, "min=5.2 max=5.8", "");
    assert_compacts(image, "invert=true", "(0,0,0)");
    assert_compacts(image_of("int32", 8, 1, I32(4, 4, 7, 0, 3, 3, 0, 7)),
                    "min=3 max=3 invert=true coords=none", "4 4 7 0 0 7");
    assert_compacts(image_of("int32", 4, 1, I32(INT32_MIN, -5, 0, INT32_MAX)), "max=-5 coords=none",
                    "-2147483648 -5");
}

TEST(a_full_list_keeps_the_first_and_counts_all)
{
    nz_image image = image_of("GRAY8", 5, 1, U8(1, 0, 2, 3, 4));
    rig r = rig_for(image.shape, "capacity=2");
    const nz_points *points = rig_run(r, &image);
    assert_points(points, "(0,0,1) (2,0,2)");
    assert_int_equal(points->total, 4);
    assert_int_equal(points->flags, NZ_POINTS_TRUNCATED);
    assert_int_equal(rig_counter(r, "truncated"), 1);
    rig_close(r);

    r = rig_for(image.shape, "capacity=4");
    assert_int_equal(rig_run(r, &image)->flags, 0);
    rig_close(r);
    r = rig_for(image.shape, "capacity=0");
    assert_int_equal(rig_run(r, &image)->total, 4);
    rig_close(r);
}

TEST(strides_and_steps_are_honoured)
{
    const uint8_t padded[] = {0, 0, 1, 255, 2, 0, 0};
    nz_image image = image_of("GRAY8", 3, 2, padded);
    image.strides[0] = 4;
    assert_compacts(image, "", "(2,0,1) (0,1,2)");
    assert_compacts(image_of("GRAY8", 3, 2, U8(0, 0, 1, 2, 0, 0)), "", "(2,0,1) (0,1,2)");

    nz_image flipped = {image.shape, {padded + 6}, {-4}, -1};
    assert_compacts(flipped, "", "(2,0,2) (0,1,1)");
    nz_image transposed = {{"uint8", 2, 3}, {padded}, {1}, 4};
    assert_compacts(transposed, "", "(1,0,2) (0,2,1)");
}

TEST(byte_order_and_shift_come_before_the_test)
{
    assert_compacts(image_of("GRAY16_BE", 2, 1, U8(1, 0, 0, 1)), "min=256", "(0,0,256)");
    assert_compacts(image_of("GRAY16_LE", 2, 1, U8(1, 0, 0, 1)), "min=256", "(1,0,256)");
    nz_image raw = image_of("rggb10le", 3, 1, U16(63, 64, 65535));
    assert_compacts(raw, "shift=6", "(1,0,1) (2,0,1023)");
    assert_compacts(raw, "shift=6 min=1024", "");
    assert_compacts(image_of("int32", 3, 1, I32(-1, 3, -5)), "shift=2 coords=none", "-1 -2");
}

TEST(floats_follow_the_rules_for_zero_and_nan)
{
    float repeated[67];
    for (int x = 0; x < 67; x++)
        repeated[x] = F32(0.0F, -0.0F, 1.0F, 1e-45F)[x % 4];
    nz_image image = image_of("float32", 67, 1, repeated);
    rig r = rig_for(image.shape, "coords=index");
    const nz_points *points = rig_run(r, &image);
    assert_int_equal(points->count, 33);
    for (uint32_t i = 0; i < points->count; i++)
        assert_int_equal(((const uint32_t *)points->coords)[i], i / 2 * 4 + 2 + i % 2);
    rig_close(r);

    image = image_of("float32", 6, 1, F32(NAN, INFINITY, -INFINITY, 0, 1.5F, -0.0F));
    assert_compacts(image, "", "(0,0,nan) (1,0,inf) (2,0,-inf) (4,0,1.5)");
    assert_compacts(image, "min=0.1 max=10", "(4,0,1.5)");
    assert_compacts(image, "min=0", "(1,0,inf) (3,0,0) (4,0,1.5) (5,0,-0)");
    assert_compacts(image, "max=-0", "(2,0,-inf) (3,0,0) (5,0,-0)");
    assert_compacts(image_of("float32", 1, 1, F32(0.1F)), "max=0.1", "(0,0,0.1000000015)");
}

TEST(channels_of_rgb)
{
    assert_compacts(image_of("RGB", 2, 1, U8(0, 0, 0, 0, 0, 1)), "", "(1,0,1)");
    nz_image image = image_of("BGRA", 1, 1, U8(10, 200, 100, 7));
    assert_compacts(image, "channel=red", "(0,0,100)");
    assert_compacts(image, "channel=green", "(0,0,200)");
    assert_compacts(image, "channel=blue", "(0,0,10)");
    assert_compacts(image, "channel=alpha", "(0,0,7)");
    assert_compacts(image, "channel=luma", "(0,0,148)");
}

TEST(yuv_converts_by_its_matrix_and_range)
{
    /* The 75% colour bars' yellow is 191, 191, 0 in either standard. */
    nz_image sd = image_of("AYUV", 1, 1, U8(255, 162, 44, 142));
    nz_image hd = image_of("AYUV", 1, 1, U8(255, 168, 44, 136));
    hd.shape.flags = NZ_SHAPE_BT709;
    assert_compacts(sd, "channel=red", "(0,0,192)");
    assert_compacts(hd, "channel=red", "(0,0,191)");
    assert_compacts(hd, "channel=green", "(0,0,191)");
    assert_compacts(hd, "channel=blue", "");
    assert_compacts(hd, "hue=30:30 saturation=255:255", "(0,0,191)");
    nz_image grey = image_of("AYUV64", 1, 1, U16(0, 235 << 8, 32768, 32768));
    assert_compacts(grey, "channel=max", "(0,0,65535)");
    grey.shape.flags = NZ_SHAPE_FULL_RANGE;
    assert_compacts(grey, "channel=max", "(0,0,60160)");
}

TEST(hue_may_wrap)
{
    /* Hues 170, 5 and 90; the last is pale. */
    nz_image image = image_of("RGB", 3, 1, U8(240, 0, 80, 240, 40, 0, 120, 240, 240));
    assert_compacts(image, "hue=165:15", "(0,0,240) (1,0,240)");
    assert_compacts(image, "hue=5:90", "(1,0,240) (2,0,240)");
    assert_compacts(image, "hue=165:15 invert=true", "(2,0,240)");
    assert_compacts(image, "saturation=0:128", "(2,0,240)");
}

TEST(limited_range_black_prompts_one_hint)
{
    nz_image image = image_of("I420", 4, 1, U8(16, 16, 17, 235));
    rig r = rig_for(image.shape, "min=17");
    assert_points(rig_run(r, &image), "(2,0,17) (3,0,235)");
    assert_null(nz_hint_text(nz_compactor_take_hint(r.compactor)));
    rig_update(r, "");
    assert_int_equal(rig_run(r, &image)->count, 4);
    assert_non_null(strstr(nz_hint_text(nz_compactor_take_hint(r.compactor)), "set min"));
    rig_run(r, &image);
    assert_null(nz_hint_text(nz_compactor_take_hint(r.compactor)));
    rig_close(r);
}

TEST(settings_that_cannot_do_anything_prompt_a_hint)
{
    const char *const cases[][2] = {
        {"min=65536", "between min and max"},
        {"shift=4 min=4096", "between min and max"},
        {"min=1.2 max=1.8", "between min and max"},
        {"polarity=darker", "without a reference"},
        {"shift=4 min=4095", NULL},
        {"polarity=darker reference=previous", NULL},
    };
    nz_image image = image_of("uint16", 1, 1, U16(7));
    for (size_t i = 0; i < LENGTH(cases); i++) {
        rig r = rig_for(image.shape, cases[i][0]);
        rig_run(r, &image);
        if (cases[i][1])
            assert_non_null(strstr(nz_hint_text(nz_compactor_take_hint(r.compactor)), cases[i][1]));
        assert_null(nz_hint_text(nz_compactor_take_hint(r.compactor)));
        rig_close(r);
    }
}

TEST(the_previous_frame_starts_empty_and_restarts)
{
    static uint8_t pixels[64 * 48];
    nz_image image = image_of("GRAY8", 64, 48, pixels);
    rig r = rig_for(image.shape, "reference=previous min=26 capacity=100");
    const uint32_t levels[] = {20, 200, 200, 20}, totals[] = {0, 3072, 0, 0};
    for (int i = 0; i < 4; i++) {
        if (i == 3)
            nz_compactor_restart(r.compactor);
        memset(pixels, (int)levels[i], sizeof pixels);
        const nz_points *points = rig_run(r, &image);
        assert_int_equal(points->total, totals[i]);
        assert_int_equal(points->flags, totals[i] ? NZ_POINTS_TRUNCATED : 0);
    }
    rig_close(r);
}

static void assert_second_frame(const char *format, const void *first, const void *second,
                                const char *settings, const char *expected)
{
    nz_image before = image_of(format, 3, 1, first), after = image_of(format, 3, 1, second);
    rig r = rig_for(before.shape, settings);
    assert_points(rig_run(r, &before), "");
    assert_points(rig_run(r, &after), expected);
    rig_close(r);
}

TEST(differences_clamp_and_never_wrap)
{
    const uint8_t *first = U8(10, 250, 7), *second = U8(250, 20, 7);
    assert_second_frame("uint8", first, second, "reference=previous", "(0,0,250) (1,0,20)");
    assert_second_frame("uint8", first, second, "reference=previous value=signal",
                        "(0,0,240) (1,0,230)");
    assert_second_frame("uint8", first, second, "reference=previous polarity=brighter",
                        "(0,0,250)");
    assert_second_frame("uint8", first, second, "reference=previous polarity=darker", "(1,0,20)");
    assert_second_frame("int32", I32(INT32_MIN, -3, 0), I32(INT32_MAX, -7, 0),
                        "reference=previous value=signal", "(0,0,2147483647) (1,0,4)");
    assert_second_frame("float32", F32(-3e38F, NAN, 1), F32(3e38F, 1, 0.5F),
                        "reference=previous value=signal",
                        "(0,0,3.402823466e+38) (1,0,nan) (2,0,0.5)");
}

TEST(the_average_is_updated_after_the_test)
{
    const char *const formats[] = {"uint16", "int32", "float32"};
    const void *const starts[] = {U16(0), I32(0), F32(0)};
    const void *const steps[] = {U16(6400), I32(6400), F32(6400)};
    for (int i = 0; i < 3; i++) {
        nz_image start = image_of(formats[i], 1, 1, starts[i]);
        nz_image step = image_of(formats[i], 1, 1, steps[i]);
        rig r = rig_for(start.shape, "reference=average adapt-rate=1/4 value=signal coords=none");
        assert_points(rig_run(r, &start), "");
        assert_points(rig_run(r, &step), "6400");
        assert_points(rig_run(r, &step), "4800");
        assert_points(rig_run(r, &step), "3600");
        rig_close(r);
    }
}

/* Noise over the type's whole range, with its ends often, beside averages that are kept whole. */
static void assert_averages(const char *format, size_t size, int64_t least, int64_t rate)
{
    enum {
        WIDTH = 131,
        HEIGHT = 3,
        FRAMES = 16
    };
    int32_t frame[WIDTH * HEIGHT];
    int64_t averages[WIDTH * HEIGHT], expected[WIDTH * HEIGHT];
    const int64_t span = ((int64_t)1 << 8 * size) - 1;
    char settings[128];
    (void)snprintf(settings, sizeof settings,
                   "reference=average adapt-rate=%d/65536 value=signal min=0", (int)rate);
    nz_image image = image_of(format, WIDTH, HEIGHT, frame);
    rig r = rig_for(image.shape, settings);
    uint64_t random = (uint64_t)rate;
    for (int number = 0; number < FRAMES; number++) {
        for (size_t i = 0; i < LENGTH(frame); i++) {
            random = random * 6364136223846793005U + 1;
            int64_t noise = (int64_t)(random >> 24) & span;
            int64_t sample = least + (random >> 63 ? noise : noise % 2 * span);
            memcpy((char *)frame + i * size, &sample, size);
            averages[i] = number ? averages[i] : sample * 65536;
            expected[i] = llabs(sample - ((averages[i] + 32768) >> 16));
            int64_t gap = sample * 65536 - averages[i];
            averages[i] += (gap >> 16) * rate + (((gap & 0xffff) * rate + 32768) >> 16);
        }
        const nz_points *points = rig_run(r, &image);
        assert_int_equal(points->count, number ? LENGTH(frame) : 0);
        for (uint32_t i = 0; i < points->count; i++)
            assert_int_equal(value_at(points, i),
                             expected[i] < INT32_MAX ? expected[i] : INT32_MAX);
    }
    rig_close(r);
}

TEST(an_integer_average_has_16_fraction_bits)
{
    const int64_t rates[] = {3277, 65536, 1, 32768, 32769};
    for (size_t i = 0; i < (under_gpusim() ? 2 : LENGTH(rates)); i++) {
        assert_averages("uint8", 1, 0, rates[i]);
        assert_averages("uint16", 2, 0, rates[i]);
        assert_averages("int32", 4, INT32_MIN, rates[i]);
    }
}

TEST(a_nan_does_not_spoil_the_average)
{
    float pixel = NAN;
    nz_image image = image_of("float32", 1, 1, &pixel);
    rig r = rig_for(image.shape, "reference=average value=signal coords=none");
    const float frames[] = {NAN, 8, INFINITY, 10};
    for (size_t i = 0; i < LENGTH(frames); i++) {
        pixel = frames[i];
        rig_run(r, &image);
    }
    assert_points(nz_list_points(r.list), "2");
    rig_close(r);
}

TEST(a_moved_roi_finds_the_reference_up_to_date)
{
    uint8_t pixels[] = {1, 1};
    nz_image image = image_of("GRAY8", 2, 1, pixels);
    rig r = rig_for(image.shape, "reference=previous roi=0,0,1,1 value=signal");
    rig_run(r, &image);
    pixels[1] = 50;
    assert_points(rig_run(r, &image), "");
    rig_update(r, "roi=1,0,1,1");
    pixels[1] = 53;
    assert_points(rig_run(r, &image), "(1,0,3)");
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_give_values_alone),
        cmocka_unit_test(bounds_are_inclusive_and_admit_zero),
        cmocka_unit_test(a_full_list_keeps_the_first_and_counts_all),
        cmocka_unit_test(strides_and_steps_are_honoured),
        cmocka_unit_test(byte_order_and_shift_come_before_the_test),
        cmocka_unit_test(floats_follow_the_rules_for_zero_and_nan),
        cmocka_unit_test(channels_of_rgb),
        cmocka_unit_test(yuv_converts_by_its_matrix_and_range),
        cmocka_unit_test(hue_may_wrap),
        cmocka_unit_test(limited_range_black_prompts_one_hint),
        cmocka_unit_test(settings_that_cannot_do_anything_prompt_a_hint),
        cmocka_unit_test(the_previous_frame_starts_empty_and_restarts),
        cmocka_unit_test(differences_clamp_and_never_wrap),
        cmocka_unit_test(the_average_is_updated_after_the_test),
        cmocka_unit_test(an_integer_average_has_16_fraction_bits),
        cmocka_unit_test(a_nan_does_not_spoil_the_average),
        cmocka_unit_test(a_moved_roi_finds_the_reference_up_to_date),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
